"""What every detector network has in common: backbone, neck, head, and one kind of output."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

STRIDES = (8, 16, 32)


class Prediction(NamedTuple):
    """One candidate for each of the A anchor points, in input pixels."""

    logits: Tensor  # (batch, A, classes)
    boxes: Tensor  # (batch, A, 4)
    points: Tensor  # (A, 2)


class Backbone(nn.Module):
    """RGB in 0..1 to feature maps at `STRIDES`, with `channels` channels."""

    channels: tuple[int, ...]

    def load_pretrained(self) -> None:
        """Start from published weights, where there are any."""

    def early_layers(self) -> list[nn.Module]:
        """Layers whose pretrained weights are general enough to leave untrained."""
        return []


class Network(nn.Module):
    def __init__(self, backbone: Backbone, neck: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.backbone = backbone
        self.neck = neck
        self.head = head

    def forward(self, images: Tensor) -> Prediction:
        """`images` is (batch, 3, height, width), RGB in 0..1, with sides that divide by 32."""
        return self.head(self.neck(self.backbone(images)))


def as_images(pixels: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """uint8 (batch, height, width, 3) as a network's input, which stays channels-last."""
    return pixels.permute(0, 3, 1, 2).to(dtype) / 255


def cells(feature_map: Tensor) -> Tensor:
    """(batch, channels, height, width) as float (batch, height * width, channels)."""
    return feature_map.permute(0, 2, 3, 1).flatten(1, 2).float()


def anchor_points(feature_map: Tensor, stride: int) -> Tensor:
    """The centre (x, y) of each cell, in the order of `cells`."""
    ys, xs = (
        (torch.arange(side, device=feature_map.device).float() + 0.5) * stride
        for side in feature_map.shape[2:]
    )
    y, x = torch.meshgrid(ys, xs, indexing="ij")
    return torch.stack([x, y], dim=-1).flatten(0, 1)


def boxes_around(points: Tensor, distances: Tensor) -> Tensor:
    """Boxes from the distances (left, top, right, bottom) of their sides to `points`."""
    signs = torch.tensor([-1.0, -1.0, 1.0, 1.0], device=points.device)
    return torch.cat([points, points], dim=-1) + distances * signs
