"""Distilling DINOv2: the backbone learns to predict what a far larger network sees in each patch.

A few thousand fire scenes are soon learned by heart. The teacher's description of every patch,
in box-free pictures too, keeps the backbone's features general. It looks at each picture once,
and its features then follow the picture through the augmentation.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
import timm
import torch
from safetensors.torch import load_file, save_file
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, cosine_similarity, normalize

from emberwatch.detections import Pixels
from emberwatch.nets.hub import timm_weights
from emberwatch.nets.layers import Conv, upsample
from emberwatch.nets.network import as_images

TEACHER = "vit_small_patch14_reg4_dinov2.lvd142m"
GRID = 18
CHANNELS = 64
_SIDE = 14 * GRID
_CHUNK = 8
_PICTURES_FOR_AXES = 320


class Teacher:
    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        model: Any = timm.create_model(TEACHER, img_size=_SIDE)
        model.load_state_dict(checkpoint_filter_fn(timm_weights(TEACHER, "--no-distil"), model))
        self._mean, self._std = (
            torch.tensor(model.pretrained_cfg[key], device=device).view(3, 1, 1)
            for key in ("mean", "std")
        )
        self._model, self._dtype = model.eval().to(device, dtype), dtype

    @torch.no_grad()
    def __call__(self, pictures: Sequence[Pixels]) -> Tensor:
        """(pictures, GRID * GRID, the teacher's own width)."""
        squares = [cv2.resize(p, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for p in pictures]
        images = as_images(torch.from_numpy(np.stack(squares)).to(self._mean.device))
        tokens = self._model.forward_features(((images - self._mean) / self._std).to(self._dtype))
        return tokens[:, -GRID * GRID :].float().cpu()


def describe(
    teacher: Callable[[Sequence[Pixels]], Tensor],
    picture: Callable[[int], Pixels],
    weights: Sequence[float],
    progress: Callable[[range], Iterable[int]],
) -> Tensor:
    """(pictures, GRID, GRID, CHANNELS): unit vectors along the main axes of the features.

    `weights` are cumulative, and say how much each picture counts in finding those axes.
    """

    def look(numbers: Sequence[int], start: int) -> Tensor:
        return teacher([picture(number) for number in numbers[start : start + _CHUNK]])

    everything = range(len(weights))
    some = sorted(set(Random(0).choices(everything, cum_weights=weights, k=_PICTURES_FOR_AXES)))
    patches = torch.cat([look(some, start) for start in range(0, len(some), _CHUNK)]).flatten(0, 1)
    mean, (variances, axes) = patches.mean(0), torch.linalg.eigh(patches.T.cov())
    # Half-way to whitening, so that the first few axes do not drown the rest.
    axes = axes[:, -CHANNELS:] / variances[-CHANNELS:] ** 0.25
    features = torch.empty(len(weights), GRID * GRID, CHANNELS, dtype=torch.bfloat16)
    for start in progress(everything[::_CHUNK]):
        projected = (look(everything, start) - mean) @ axes
        features[start : start + _CHUNK] = normalize(projected, dim=2)
    return features.unflatten(1, (GRID, GRID))


def remembered(path: Path, compute: Callable[[], Tensor]) -> Tensor:
    """The features in `path`, so that a resumed run need not ask the teacher again."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        save_file({"features": compute()}, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    return load_file(path)["features"]


def hints(features: Tensor, origins: Tensor) -> Tensor:
    """The features under a batch's `origins`, at stride 16, and zero where there is no picture."""
    numbers, places = origins[..., 0].long(), origins[..., 1:]
    inside = ((places >= 0) & (places < 1)).all(-1, keepdim=True)
    columns, rows = (places * GRID).long().clamp(0, GRID - 1).unbind(-1)
    patches = ((numbers * GRID + rows) * GRID + columns).flatten()
    under = features.view(-1, CHANNELS).index_select(0, patches).view(*numbers.shape, CHANNELS)
    return avg_pool2d((under * inside).permute(0, 3, 1, 2), 2)


class Imitation(nn.Module):
    """Predicts the hints from a backbone's two deepest levels. It is dropped after training."""

    def __init__(self, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.layers = nn.Sequential(Conv(sum(channels[-2:]), 192), nn.Conv2d(192, CHANNELS, 1))

    def forward(self, levels: list[Tensor], hints: Tensor) -> Tensor:
        guesses = self.layers(torch.cat([levels[-2], upsample(levels[-1])], dim=1)).float()
        weights = hints.float().norm(dim=1)
        misses = 1 - cosine_similarity(guesses, hints.float())
        return (misses * weights).sum() / weights.sum().clamp(min=1)
