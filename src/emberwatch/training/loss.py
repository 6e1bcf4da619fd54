"""The detection loss."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from emberwatch.nets.network import Head, Prediction
from emberwatch.training.assigner import Candidates, assign
from emberwatch.training.data.augment import MASK_CELL
from emberwatch.training.data.batches import Batch


def detection_loss(
    head: Head, box_loss: nn.Module, prediction: Prediction, batch: Batch
) -> dict[str, Tensor]:
    """Each term, before its gain. A class adds nothing where its dataset does not label it."""
    with torch.no_grad():
        candidates = Candidates(prediction.logits, head.boxes(prediction), prediction.points)
        box_ids, anchors, quality = assign(candidates, batch.owners, batch.class_ids, batch.boxes)
    pictures, class_ids = batch.owners[box_ids], batch.class_ids[box_ids]

    targets = torch.zeros_like(prediction.logits)
    targets[pictures, anchors, class_ids] = quality
    column, row = (prediction.points // MASK_CELL).long().unbind(1)
    counted = batch.labelled[:, row, column].float()
    counted[pictures, anchors, class_ids] = 1
    terms = {
        "class": binary_cross_entropy_with_logits(
            prediction.logits, targets, counted, reduction="sum"
        )
    }

    sides, truth = prediction.sides[pictures, anchors], batch.boxes[box_ids]
    points, strides = prediction.points[anchors], prediction.strides[anchors]
    boxes = head.boxes(Prediction(prediction.logits[pictures, anchors], sides, points, strides))
    true_distances = torch.cat([points - truth[:, :2], truth[:, 2:] - points], dim=1) / strides
    box_terms = {"box": box_loss(boxes, truth)} | head.side_losses(sides, true_distances)
    terms |= {name: losses @ quality for name, losses in box_terms.items()}
    return {name: term / quality.sum().clamp(min=1) for name, term in terms.items()}
