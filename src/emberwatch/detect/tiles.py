"""Looking at parts of a large picture, for what is too small to see in the whole."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from emberwatch.detect.decode import MAX_DETECTIONS
from emberwatch.detections import Detections, Pixels, area, intersection, iou

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_OVERLAP = 0.25
_ZOOM_STEP = 3
_EDGE = 0.015
_REPEAT_SHARE, _REPEAT_IOU = 0.6, 0.4


def windows(width: int, height: int, size: int) -> Iterator[Window]:
    """Overlapping tiles of `size` pixels, then of three times that, while they show new detail."""
    while size * 1.25 < max(width, height):
        across, down = min(size, width), min(size, height)
        for left, top in product(_starts(width, across), _starts(height, down)):
            yield left, top, left + across, top + down
        size *= _ZOOM_STEP


def _starts(length: int, side: int) -> list[int]:
    count = 1 + math.ceil((length - side) / (side * (1 - _OVERLAP)))
    return np.linspace(0, length - side, count).round().astype(int).tolist()


def uncut(found: Detections, window: Window, width: int, height: int) -> Detections:
    """A window's boxes in the picture's pixels, less those that it cuts off.

    Those belong to something larger, which a wider look judges better.
    """
    start, end = np.array(window, np.float32).reshape(2, 2)
    margin = _EDGE * (end - start)
    whole = (found.boxes[:, :2] > margin) | (start == 0)
    whole &= (found.boxes[:, 2:] < end - start - margin) | (end == (width, height))
    inside = replace(found, boxes=found.boxes.clip(0, np.tile(end - start, 2)))
    return inside.select(whole.all(axis=1)).shifted(*start)


def merged(looks: Sequence[Detections]) -> Detections:
    """Best first. A box much like, or mostly inside, a better one from another look goes."""
    found = Detections.joined(looks)
    origins = np.repeat(np.arange(len(looks)), [len(look) for look in looks])
    order = np.argsort(-found.scores, kind="stable")[: 10 * MAX_DETECTIONS]
    found, origins = found.select(order), origins[order]
    repeats = intersection(found.boxes, found.boxes) > _REPEAT_SHARE * area(found.boxes)[:, None]
    repeats |= iou(found.boxes, found.boxes) > _REPEAT_IOU
    repeats &= (found.class_ids[:, None] == found.class_ids) & (origins[:, None] != origins)
    kept: list[int] = []
    for index in range(len(found)):
        if not repeats[index, kept].any():
            kept.append(index)
    return found.select(np.array(kept[:MAX_DETECTIONS], np.intp))


def detect_in_tiles(
    detect: Callable[[Pixels], Detections], pixels: Pixels, size: int
) -> Detections:
    height, width = pixels.shape[:2]
    looks = [detect(pixels)]
    for window in windows(width, height, size):
        left, top, right, bottom = window
        looks.append(uncut(detect(pixels[top:bottom, left:right]), window, width, height))
    return merged(looks)
