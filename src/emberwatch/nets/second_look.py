"""The second look's network: frozen DINOv2-small, and a small head on what it sees."""

from typing import Any

import timm
import torch
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn

from emberwatch.nets.network import as_images
from emberwatch.nets.pretrained import download_weights

PRETRAINED = "vit_small_patch14_dinov2.lvd142m"
_PATCH = 14
_HIDDEN, _DROPOUT = 256, 0.3


class CropFeatures(nn.Module):
    """uint8 (1, side, side, 3) to its class token and the means of its middle 4 and 16 patches."""

    def __init__(self, side: int, pretrained: bool = True) -> None:
        super().__init__()
        vit: Any = timm.create_model(PRETRAINED, img_size=side)
        if pretrained:
            vit.load_state_dict(checkpoint_filter_fn(download_weights(PRETRAINED), vit))
        self.vit: Any = vit
        self._across = side // _PATCH
        self.mean, self.std = (
            torch.tensor(vit.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std")
        )

    def forward(self, crop: Tensor) -> Tensor:
        across = self._across
        tokens = self.vit.forward_features((as_images(crop) - self.mean) / self.std)
        patches = tokens[:, 1:].reshape(1, across, across, -1)
        middles = (slice(across // 2 - reach, across // 2 + reach) for reach in (1, 2))
        return torch.cat([tokens[:, 0], *(patches[:, m, m].mean((1, 2)) for m in middles)], dim=1)


def crop_head(features: int, classes: int) -> nn.Module:
    """From features to logits."""
    return nn.Sequential(
        nn.BatchNorm1d(features, affine=False),
        nn.Dropout(_DROPOUT),
        nn.Linear(features, _HIDDEN),
        nn.GELU(),
        nn.Dropout(_DROPOUT),
        nn.Linear(_HIDDEN, classes),
    )
