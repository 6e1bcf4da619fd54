"""Making one training picture out of one or four labelled ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.detections import Floats, Pixels, area

MASK_CELL = 8
_MIN_VISIBLE = 0.2
_MIN_SIDE_PIXELS = 3
_LUMA = np.array([0.299, 0.587, 0.114])


class Source(NamedTuple):
    pixels: Pixels
    boxes: Floats  # (n, 4), in fractions of the picture
    class_ids: NDArray[np.intp]
    labelled: NDArray[np.bool_]  # (classes,)


@dataclass
class Canvas:
    """A square training picture. `labelled` says which classes count in each 8-pixel cell."""

    pixels: Pixels
    labelled: NDArray[np.bool_]  # (size / 8, size / 8, classes)


def _log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def _offset(random: Random, room: int, length: float, focus: float | None) -> float:
    """Where a picture of `length` starts along one axis, keeping `focus` (a fraction) in view."""
    low, high = sorted((0.0, room - length))
    if focus is None:
        return random.uniform(low, high)
    return min(max(random.uniform(0.1, 0.9) * room - focus * length, low), high)


def _place(source: Source, tile: Pixels, extent: float, random: Random) -> Floats:
    """Draw `source` into `tile`, about `extent` pixels across. Rows are class id and box."""
    height, width = source.pixels.shape[:2]
    # Many datasets are stretched to squares, so shape must not give a fire away.
    stretch = _log_uniform(random, 0.8, 1.25)
    scale = extent / math.sqrt(width * height)
    across, down = width * scale * stretch, height * scale / stretch
    focus_x = focus_y = None
    if len(source.boxes):
        x1, y1, x2, y2 = source.boxes[random.randrange(len(source.boxes))].tolist()
        focus_x, focus_y = (x1 + x2) / 2, (y1 + y2) / 2
    left = _offset(random, tile.shape[1], across, focus_x)
    top = _offset(random, tile.shape[0], down, focus_y)
    if random.random() < 0.5:
        left, across = tile.shape[1] - left, -across

    x_scale, y_scale = across / width, down / height
    # OpenCV maps pixel centres, and boxes are measured from pixel edges.
    matrix = [[x_scale, 0, left + (x_scale - 1) / 2], [0, y_scale, top + (y_scale - 1) / 2]]
    fill = (random.randrange(160),) * 3
    warped = cv2.warpAffine(source.pixels, np.array(matrix), tile.shape[1::-1], borderValue=fill)
    tile[:] = _recolour(cast(Pixels, warped), random)

    corners = source.boxes.reshape(-1, 2, 2) * [across, down] + [left, top]
    whole = np.sort(corners, axis=1).reshape(-1, 4)
    boxes = np.clip(whole, 0, tile.shape[1::-1] * 2)
    sides = boxes[:, 2:] - boxes[:, :2]
    # What is left of a large plume is still plainly a plume.
    enough = area(boxes) >= np.minimum(_MIN_VISIBLE * area(whole), 48**2)
    kept = enough & (sides.min(axis=1) >= _MIN_SIDE_PIXELS)
    return np.column_stack([source.class_ids, boxes])[kept]


def _recolour(pixels: Pixels, random: Random) -> Pixels:
    """Saturation, white balance, exposure and contrast in one pass; sometimes infrared grey."""
    grey = random.random() < 0.06
    saturation = 0 if grey else _log_uniform(random, 0.6, 1.4)
    balance = np.array([[1.0 if grey else random.uniform(0.93, 1.07)] for _ in range(3)])
    mixing = (saturation * np.eye(3) + (1 - saturation) * _LUMA) * balance
    gain = _log_uniform(random, 0.7, 1.25)
    lift = np.full((3, 1), random.uniform(-20, 15))
    return cast(Pixels, cv2.transform(pixels, np.hstack([mixing * gain, lift])))


def _degrade(pixels: Pixels, random: Random) -> None:
    """Soften or compress the picture, as cheap cameras do."""
    if random.random() < 0.1:
        cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.5, 1.3), dst=pixels)
    if random.random() < 0.1:
        _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 70)])
        pixels[:] = cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def compose(sources: Sequence[Source], canvas: Canvas, random: Random) -> Floats:
    """Fill `canvas` from one source, or from four as a mosaic. Rows are class id and box."""
    size = len(canvas.pixels)
    if len(sources) == 1:
        tiles, zoom = [(0, 0, size, size)], (0.75, 1.35)
    else:
        x, y = (round(random.uniform(0.3, 0.7) * size / MASK_CELL) * MASK_CELL for _ in "xy")
        tiles = [(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)]
        zoom = (0.85, 1.6)
    rows = []
    for source, (left, top, right, bottom) in zip(sources, tiles, strict=True):
        extent = math.sqrt((right - left) * (bottom - top)) * _log_uniform(random, *zoom)
        placed = _place(source, canvas.pixels[top:bottom, left:right], extent, random)
        rows.append(placed + np.array([0, left, top, left, top]))
        canvas.labelled[
            top // MASK_CELL : bottom // MASK_CELL, left // MASK_CELL : right // MASK_CELL
        ] = source.labelled
    _degrade(canvas.pixels, random)
    return np.concatenate(rows)
