"""The detection loss."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from emberwatch.nets.network import Prediction
from emberwatch.training.assigner import assign
from emberwatch.training.augment import MASK_CELL
from emberwatch.training.batches import Batch
from emberwatch.training.box_losses import ciou_loss


def detection_loss(prediction: Prediction, batch: Batch) -> dict[str, Tensor]:
    """The class and box terms. A class adds nothing where its dataset does not label it."""
    box_ids, anchors, quality = assign(prediction, batch.owners, batch.class_ids, batch.boxes)
    pictures, class_ids = batch.owners[box_ids], batch.class_ids[box_ids]
    total = quality.sum().clamp(min=1)

    targets = torch.zeros_like(prediction.logits)
    targets[pictures, anchors, class_ids] = quality
    column, row = (prediction.points // MASK_CELL).long().unbind(1)
    counted = batch.labelled[:, row, column].float()
    counted[pictures, anchors, class_ids] = 1
    class_loss = binary_cross_entropy_with_logits(
        prediction.logits, targets, counted, reduction="sum"
    )
    box_loss = ciou_loss(prediction.boxes[pictures, anchors], batch.boxes[box_ids]) @ quality
    return {"class": class_loss / total, "box": box_loss / total}
