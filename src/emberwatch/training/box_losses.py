"""How far predicted boxes are from their targets, pair by pair. Boxes are (..., 4) in pixels."""

import math

import torch
from torch import Tensor

_EPSILON = 1e-7


def _sides(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def iou(a: Tensor, b: Tensor) -> Tensor:
    low, high = torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])
    shared, area_a, area_b = (
        sides[..., 0] * sides[..., 1] for sides in ((high - low).clamp(min=0), _sides(a), _sides(b))
    )
    return shared / (area_a + area_b - shared + _EPSILON)


def ciou_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """Complete IoU: 1 - IoU, plus penalties for the centres' distance and the shapes' mismatch."""
    miss = 1 - iou(predicted, target)
    hull = torch.maximum(predicted[..., 2:], target[..., 2:]) - torch.minimum(
        predicted[..., :2], target[..., :2]
    )
    shift = predicted - target
    distance = ((shift[..., :2] + shift[..., 2:]) / 2).square().sum(-1)
    first, second = (torch.atan2(*(_sides(b) + _EPSILON).unbind(-1)) for b in (predicted, target))
    shape = (2 / math.pi * (first - second)).square()
    shape_weight = (shape / (miss + shape + _EPSILON)).detach()
    return miss + distance / (hull.square().sum(-1) + _EPSILON) + shape_weight * shape
