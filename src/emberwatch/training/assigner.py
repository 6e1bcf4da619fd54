"""The task-aligned assigner: which anchor points should predict which box."""

from typing import NamedTuple

import torch
from torch import Tensor

from emberwatch.training.box_losses import iou

TOP_K = 10
SCORE_POWER = 0.5
IOU_POWER = 6.0


class Candidates(NamedTuple):
    logits: Tensor  # (batch, A, classes)
    boxes: Tensor  # (batch, A, 4)
    points: Tensor  # (A, 2)


class Assignment(NamedTuple):
    """One entry for each positive anchor point."""

    box_ids: Tensor
    anchors: Tensor
    quality: Tensor  # the soft class target


def assign(candidates: Candidates, owners: Tensor, class_ids: Tensor, boxes: Tensor) -> Assignment:
    """Boxes come as one flat list for the batch, so no time goes on padding."""
    points = candidates.points
    x, y = points.unbind(1)
    left, top, right, bottom = boxes[:, :, None].unbind(1)
    eligible = (x > left) & (x < right) & (y > top) & (y < bottom)
    # A box too small to hold an anchor point still gets the nearest one, in each branch.
    distances = (x - (left + right) / 2).square() + (y - (top + bottom) / 2).square()
    eligible |= (points == points[distances.argmin(1), None]).all(2)

    box_ids, anchors = eligible.nonzero(as_tuple=True)
    pictures = owners[box_ids]
    overlaps = iou(candidates.boxes[pictures, anchors], boxes[box_ids])
    scores = candidates.logits[pictures, anchors, class_ids[box_ids]].sigmoid()
    alignment = (scores**SCORE_POWER * overlaps**IOU_POWER).clamp(min=1e-30)

    table = torch.zeros_like(eligible, dtype=alignment.dtype)
    table[box_ids, anchors] = alignment
    best = table.topk(min(TOP_K, len(points)), dim=1).indices
    chosen = torch.zeros_like(eligible).scatter_(1, best, True)[box_ids, anchors]
    box_ids, anchors, overlaps, alignment = (
        values[chosen] for values in (box_ids, anchors, overlaps, alignment)
    )

    # An anchor point that several boxes want goes to the one that it overlaps most.
    cells = owners[box_ids] * len(points) + anchors
    rank = overlaps.argsort(stable=True).argsort()
    won = rank == _group_max(rank, cells, len(candidates.logits) * len(points))
    box_ids, anchors, overlaps, alignment = (
        values[won] for values in (box_ids, anchors, overlaps, alignment)
    )

    # The best-aligned point of a box is asked for that box's best IoU, and the others for less.
    relative = alignment / _group_max(alignment, box_ids, len(boxes))
    return Assignment(box_ids, anchors, relative * _group_max(overlaps, box_ids, len(boxes)))


def _group_max(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """For each value, the largest in its group."""
    return values.new_zeros(count).scatter_reduce_(0, groups, values, "amax")[groups]
