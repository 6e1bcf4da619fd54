"""How far predicted boxes are from their targets, pair by pair. Boxes are (n, 4) in pixels."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

_EPSILON = 1e-7


def _sides(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def _centre_distance_squared(a: Tensor, b: Tensor) -> Tensor:
    shift = a - b
    return ((shift[..., :2] + shift[..., 2:]) / 2).square().sum(-1)


def _hull_diagonal_squared(a: Tensor, b: Tensor) -> Tensor:
    hull = torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])
    return hull.square().sum(-1) + _EPSILON


def iou(a: Tensor, b: Tensor) -> Tensor:
    low, high = torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])
    shared, area_a, area_b = (
        sides[..., 0] * sides[..., 1] for sides in ((high - low).clamp(min=0), _sides(a), _sides(b))
    )
    return shared / (area_a + area_b - shared + _EPSILON)


class CompleteIoU(nn.Module):
    """1 - IoU, plus penalties for the centres' distance and the shapes' mismatch."""

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        miss = 1 - iou(predicted, target)
        distance = _centre_distance_squared(predicted, target)
        angles = [torch.atan2(*(_sides(b) + _EPSILON).unbind(-1)) for b in (predicted, target)]
        shape = (2 / math.pi * (angles[0] - angles[1])).square()
        shape_weight = (shape / (miss + shape + _EPSILON)).detach()
        return miss + distance / _hull_diagonal_squared(predicted, target) + shape_weight * shape


class WiseIoU(nn.Module):
    """Version 3: most weight goes to boxes of ordinary quality, and little to outliers."""

    ALPHA, DELTA, MOMENTUM = 1.9, 3.0, 0.01
    running_mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("running_mean", torch.tensor(1.0))

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        miss = 1 - iou(predicted, target)
        hull = _hull_diagonal_squared(predicted, target).detach()
        version1 = miss * (_centre_distance_squared(predicted, target) / hull).exp()
        beta = miss.detach() / self.running_mean
        if self.training and len(miss):
            self.running_mean.lerp_(miss.detach().mean(), self.MOMENTUM)
        return version1 * beta / (self.DELTA * self.ALPHA ** (beta - self.DELTA))


class NormalisedWasserstein(nn.Module):
    """1 - NWD, with boxes seen as Gaussians. `iou_share` of the loss is CIoU instead."""

    def __init__(self, constant_pixels: float, iou_share: float = 0) -> None:
        super().__init__()
        self.constant_pixels = constant_pixels
        self.iou_share = iou_share
        self.iou_loss = CompleteIoU()

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        sizes = (_sides(predicted) - _sides(target)).square().sum(-1) / 4
        # The root's gradient is infinite at zero.
        distance = (_centre_distance_squared(predicted, target) + sizes + _EPSILON).sqrt()
        loss = 1 - (-distance / self.constant_pixels).exp()
        return loss.lerp(self.iou_loss(predicted, target), self.iou_share)


BOX_LOSSES: dict[str, Callable[[float], nn.Module]] = {
    "ciou": lambda _: CompleteIoU(),
    "wiou": lambda _: WiseIoU(),
    "nwd": NormalisedWasserstein,
    "nwd-ciou": lambda constant: NormalisedWasserstein(constant, iou_share=0.5),
}
"""Each is built from the size, in pixels, of a typical box."""
