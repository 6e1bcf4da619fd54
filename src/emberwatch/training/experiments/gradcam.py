"""Grad-CAM: where in a picture a network's answer comes from."""

from typing import cast

import cv2
import numpy as np
import torch
from torch.nn.functional import interpolate

from emberwatch.detect.resize import fit
from emberwatch.detections import Detections, Floats, Pixels, iou
from emberwatch.errors import EmberwatchError
from emberwatch.nets.network import as_images
from emberwatch.training.checkpoint import Checkpoint


def grad_cam(
    checkpoint: Checkpoint,
    pixels: Pixels,
    label: str | None = None,
    detection: int | None = None,
    size: int | None = None,
    at_backbone: bool = False,
) -> tuple[Floats, Detections]:
    """A heat map in 0..1 of the picture's shape, and the detections that it explains.

    Those are all of class `label` (or of any class), or only the `detection`th best of them.
    Where there are none, the map explains the class's best candidate, however weak.
    """
    classes = checkpoint.info.classes
    if label is not None and label not in classes:
        raise EmberwatchError(f"the model has no class {label!r}; choose from {', '.join(classes)}")
    wanted = torch.tensor([label in (None, name) for name in classes])
    predictor = checkpoint.predictor(size)
    found = predictor(pixels)
    found = found.select(wanted.numpy()[found.class_ids])
    if detection is not None:
        if detection > len(found):
            raise EmberwatchError(
                f"there is no detection {detection}: the model found {len(found)}"
            )
        found = found.select(np.array([detection - 1]))

    network, resized = checkpoint.network(), fit(pixels, predictor.size)
    levels = network.backbone(as_images(torch.tensor(resized[None])))
    mixed = network.neck(levels)
    prediction = network.head(mixed)
    if len(found):
        height, width = resized.shape[:2]
        boxes = network.head.boxes(prediction)[0].detach().numpy().clip(0, [width, height] * 2)
        scaled = found.scaled(width / pixels.shape[1], height / pixels.shape[0])
        anchors = iou(scaled.boxes, boxes).argmax(axis=1)
        target = prediction.logits[0, anchors, found.class_ids].sum()
    else:
        target = prediction.logits[..., wanted].max()

    maps = levels[1:] if at_backbone else mixed
    heat = torch.zeros(resized.shape[:2])
    for features, gradient in zip(maps, torch.autograd.grad(target, maps), strict=True):
        # Summed, not averaged, so that levels with different numbers of cells can be added.
        level = (gradient.sum((2, 3), keepdim=True) * features.detach()).sum(1, keepdim=True)
        heat += interpolate(level.relu(), heat.shape, mode="bilinear")[0, 0]
    heat /= heat.max().clamp(min=1e-12)
    return cast(Floats, cv2.resize(heat.numpy(), pixels.shape[1::-1])), found
