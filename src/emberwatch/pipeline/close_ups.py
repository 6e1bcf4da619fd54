"""Close-ups: a few small crops of a frame, where a bright or warm spot has changed.

A flame of 16 pixels in 1080p is a speck in the detector's view of the whole frame, but the speck
shows where to look. The crops go side by side into one picture, so together they cost one look.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from emberwatch.detect.predictor import Predictor
from emberwatch.detect.tiles import Window, uncut
from emberwatch.detections import Detections, Floats, Pixels, area
from emberwatch.media.scaling import resize
from emberwatch.pipeline.heat import Heat

_CROPS_ACROSS = 30
_LEAST_CROP = 48
_TILE = 128
_SHEET, _SMALL_SHEET = (2, 3), (1, 2)
"""Rows and columns. The second is for a frame under twice the size of the detector's view."""
_LARGEST_SIDE = 0.08
"""Of the view. What is larger is judged better in the whole view, with its surroundings."""
_LEAST_CHANGE, _FULL_CHANGE = 3, 20
_BROAD, _VERY_BROAD = 0.5, 1.0
_LEAST_PROMISE = 30_000.0
# A spot's promise is multiplied by 2 to the power of the interest in it. Interest fades, so in a
# busy view the spots take turns.
_FOUND_INTEREST, _EMPTY_INTEREST, _INTEREST_KEPT = 5.0, -2.0, 0.85


class CloseUps:
    """One camera's."""

    def __init__(self, detect: Predictor) -> None:
        self._detect = detect
        self._interest: Floats = np.zeros(0)

    def look(
        self, pixels: Pixels, heat: Heat, first: Sequence[tuple[float, float]] = ()
    ) -> list[Detections]:
        """The flames in each crop that has any. They, and the `first` places, are in fractions."""
        (height, width), small = pixels.shape[:2], heat.small
        narrow = max(_LEAST_CROP, max(width, height) // _CROPS_ACROSS)
        if min(width, height) < 4 * narrow:
            return []
        rows, columns = _SHEET if width >= 2 * small.shape[1] else _SMALL_SHEET
        promise = self._promise(heat)
        for rank, (x, y) in enumerate(first, 1):
            promise[int(y * promise.shape[0]), int(x * promise.shape[1])] = 1e12 / rank
        scale = np.array([width, height]) / promise.shape[::-1]
        chosen: list[tuple[Window, tuple[slice, slice]]] = []
        while len(chosen) < rows * columns:
            _, best, _, cell = cv2.minMaxLoc(promise)
            if best < _LEAST_PROMISE:
                break
            # Narrow, or twice or four times that, whichever first holds the spot and its edge.
            spot, breadth = heat.spot[cell[::-1]], heat.breadth[cell[::-1]]
            across = 60 if breadth > _VERY_BROAD * spot else 30 if breadth > _BROAD * spot else 15
            needed = across * width / small.shape[1]
            side = narrow * next((times for times in (1, 2) if narrow * times >= needed), 4)
            reach = np.maximum(1, (0.3 * side / scale).astype(int))
            corner = (np.add(cell, 0.5) * scale - side / 2).clip(0, (width - side, height - side))
            left, top = corner.astype(int).tolist()
            (x1, y1), (x2, y2) = np.maximum(cell - reach, 0), cell + reach + 1
            chosen.append(((left, top, left + side, top + side), np.s_[y1:y2, x1:x2]))
            promise[y1:y2, x1:x2] = 0
        if not chosen:
            return []
        looks = self._detect_in([window for window, _ in chosen], pixels, rows, columns)
        looks = [found.scaled(1 / width, 1 / height) for found in looks]
        looks = [found.select(area(found.boxes) < _LARGEST_SIDE**2) for found in looks]
        for (_, cells), found in zip(chosen, looks, strict=True):
            self._interest[cells] += _EMPTY_INTEREST
            if found:
                self._interest[cells] = _FOUND_INTEREST
        return [found for found in looks if found]

    def _promise(self, heat: Heat) -> Floats:
        """For each cell: its heat, times how far that stands out, times how much it changed."""
        if self._interest.shape != heat.peak.shape:
            self._interest = np.zeros(heat.peak.shape, np.float32)
        self._interest *= _INTEREST_KEPT
        spot, breadth = heat.spot, heat.breadth
        change = heat.change.clip(_LEAST_CHANGE, _FULL_CHANGE) - _LEAST_CHANGE
        changed = change + (self._interest > 2)
        promise = np.exp2(self._interest) * heat.peak * np.maximum(spot, breadth) * changed
        return np.asarray(promise)

    def _detect_in(
        self, crops: list[Window], pixels: Pixels, rows: int, columns: int
    ) -> list[Detections]:
        # Always the same shape, which is the fastest to run.
        sheet = np.zeros((rows * _TILE, columns * _TILE, 3), np.uint8)
        corners = [(n % columns * _TILE, n // columns * _TILE) for n in range(len(crops))]
        for (x, y), (left, top, right, bottom) in zip(corners, crops, strict=True):
            crop = pixels[top:bottom, left:right]
            sheet[y : y + _TILE, x : x + _TILE] = resize(crop, _TILE, _TILE)
        # Out of context, any bare surface looks like smoke.
        found = self._detect.unscaled(sheet).of_classes({"fire"})
        if not found:
            return [found] * len(crops)
        middles = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2 // _TILE * _TILE
        zooms = [(right - left) / _TILE for left, _, right, _ in crops]
        return [
            uncut(
                found.select((middles == (x, y)).all(axis=1)).shifted(-x, -y).scaled(zoom, zoom),
                crop,
                *pixels.shape[1::-1],
            )
            for (x, y), crop, zoom in zip(corners, crops, zooms, strict=True)
        ]
