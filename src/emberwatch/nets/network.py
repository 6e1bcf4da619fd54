"""What every detector network has in common: backbone, neck, head, and one kind of output."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

STRIDES = (8, 16, 32)
BACKGROUND_LOGIT = -6.0
"""Where class outputs start: nearly every cell is background."""


class Prediction(NamedTuple):
    """One candidate for each of the A anchor points."""

    logits: Tensor  # (batch, A, classes)
    sides: Tensor  # (batch, A, any): the box, in the head's own encoding
    points: Tensor  # (A, 2), in input pixels
    strides: Tensor  # (A, 1)


class Backbone(nn.Module):
    """RGB in 0..1 to feature maps at stride 4 and at `STRIDES`, with `channels` channels."""

    channels: tuple[int, ...]
    has_pretrained = False

    def __init__(self, stem: nn.Module, *stages: nn.Module) -> None:
        super().__init__()
        self.stem = stem
        self.stages = nn.ModuleList(stages)

    def load_pretrained(self) -> None:
        """Start from published weights, if `has_pretrained`."""

    def forward(self, images: Tensor) -> list[Tensor]:
        levels = [self.stem(images)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels


class Neck(nn.Module):
    """A backbone's four levels to feature maps at `STRIDES`, with `channels` channels."""

    channels: tuple[int, ...]


class Head(nn.Module):
    gains: dict[str, float]
    """The weight of each loss term."""

    def predict(self, level: int, x: Tensor) -> tuple[Tensor, Tensor]:
        """One level's `logits` and `sides`."""
        raise NotImplementedError

    def distances(self, sides: Tensor) -> Tensor:
        """From each anchor point to its box's left, top, right and bottom, in cells."""
        raise NotImplementedError

    def side_losses(self, sides: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """Loss terms on the encoding itself, for each of n rows of `sides` and true distances."""
        return {}

    def boxes(self, prediction: Prediction) -> Tensor:
        """In input pixels. This is a step of its own, as training needs few boxes' gradients."""
        _, sides, points, strides = prediction
        signs = torch.tensor([-1.0, -1.0, 1.0, 1.0], device=points.device)
        return torch.cat([points, points], dim=-1) + self.distances(sides) * (strides * signs)

    def forward(self, levels: list[Tensor]) -> Prediction:
        logits, sides = zip(*(self.predict(*pair) for pair in enumerate(levels)), strict=True)
        grid = torch.cat([anchor_grid(*pair) for pair in zip(levels, STRIDES, strict=True)])
        return Prediction(
            torch.cat(logits, 1).float(), torch.cat(sides, 1), grid[:, :2], grid[:, 2:]
        )


class Network(nn.Module):
    def __init__(self, backbone: Backbone, neck: Neck, head: Head) -> None:
        super().__init__()
        self.backbone = backbone
        self.neck = neck
        self.head = head

    def forward(self, images: Tensor) -> Prediction:
        """`images` is (batch, 3, height, width), RGB in 0..1, with sides that divide by 32."""
        return self.head(self.neck(self.backbone(images)))

    def candidates(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes and scores for uint8 (batch, height, width, 3): what a model file computes."""
        # TensorRT lets a uint8 input feed nothing but a Cast.
        prediction = self(as_images(pixels.float()))
        return self.head.boxes(prediction), prediction.logits.sigmoid()


def as_images(pixels: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """uint8 (batch, height, width, 3) as a network's input, which stays channels-last."""
    return pixels.permute(0, 3, 1, 2).to(dtype) / 255


def cells(feature_map: Tensor) -> Tensor:
    """(batch, channels, height, width) as (batch, height * width, channels)."""
    return feature_map.permute(0, 2, 3, 1).flatten(1, 2)


def anchor_grid(feature_map: Tensor, stride: int) -> Tensor:
    """The centre x, centre y and stride of each cell, in the order of `cells`."""
    ys, xs = (
        (torch.arange(side, device=feature_map.device).float() + 0.5) * stride
        for side in feature_map.shape[2:]
    )
    y, x = torch.meshgrid(ys, xs, indexing="ij")
    return torch.stack([x, y, torch.full_like(x, stride)], dim=-1).flatten(0, 1)
