"""Whether a camera still shows the place that burned.

Views are compared tile by tile, by structure and not by brightness, and without the top and bottom
rows, where recorders burn in a clock.
"""

from base64 import b64decode, b64encode
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.detections import Floats, Pixels, area, intersection, near

Match = Literal["same", "elsewhere", "blind"]

_TILE, _ROWS, _COLUMNS = 12, 4, 8
_CAPTION = 0.1
_LEAST_DETAIL = 0.8
"""In grey levels. A tile with less has nothing to be recognised by."""
_DETAIL_KEPT = 0.35
_CORRELATION = 0.6
_FEWEST_TILES = 4
_SAME_SHARE, _SAME_SHARE_NEARBY = 0.4, 0.2

_XS, _YS = np.linspace(0, 1, _COLUMNS + 1), np.linspace(_CAPTION, 1 - _CAPTION, _ROWS + 1)
_TILE_BOXES = np.array(
    [(_XS[x], _YS[y], _XS[x + 1], _YS[y + 1]) for y in range(_ROWS) for x in range(_COLUMNS)]
)


class View:
    def __init__(self, thumbnail: NDArray[np.uint8]) -> None:
        self._thumbnail = thumbnail

    @classmethod
    def of(cls, grey: Pixels) -> "View":
        caption = round(_CAPTION * len(grey))
        middle, size = grey[caption : len(grey) - caption], (_COLUMNS * _TILE, _ROWS * _TILE)
        # Averaging is several times as fast by a whole factor.
        larger = cv2.resize(middle, (4 * size[0], 4 * size[1]))
        return cls(np.asarray(cv2.resize(larger, size, interpolation=cv2.INTER_AREA)))

    @classmethod
    def from_text(cls, text: str) -> "View":
        return cls(np.frombuffer(b64decode(text), np.uint8).reshape(_ROWS * _TILE, -1))

    def to_text(self) -> str:
        return b64encode(self._thumbnail.tobytes()).decode()

    @cached_property
    def _tiles(self) -> Floats:
        levels = self._thumbnail.astype(np.float32)
        edges = cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.GaussianBlur(levels, (0, 0), 2)
        return edges.reshape(_ROWS, _TILE, _COLUMNS, _TILE).swapaxes(1, 2).reshape(-1, _TILE**2)

    @cached_property
    def detail(self) -> Floats:
        """Of each tile."""
        return np.sqrt((self._tiles**2).mean(axis=1))

    def likeness(self, now: "View") -> float:
        """The share of its detailed tiles whose pattern is still there, in any light."""
        usable = self.detail >= min(_LEAST_DETAIL, float(np.median(self.detail)))
        # What is light by day may be dark under infrared.
        shared = np.abs((self._tiles * now._tiles).mean(axis=1))
        return float((shared > _CORRELATION * self.detail * now.detail)[usable].mean())

    def match(self, now: "View", places: Floats) -> Match:
        """Judged by what lies round `places`, as the fire itself is expected to change."""
        usable = self.detail >= _LEAST_DETAIL
        outside = intersection(_TILE_BOXES, places).max(axis=1) < 0.25 * area(_TILE_BOXES)
        if (usable & outside).sum() >= _FEWEST_TILES:
            usable &= outside
        if not usable.any():
            return "blind"
        sharp = now.detail >= _DETAIL_KEPT * self.detail
        shared = (self._tiles * now._tiles).mean(axis=1)
        same = sharp & (shared >= _CORRELATION * self.detail * now.detail)
        if same[usable].mean() < _SAME_SHARE:
            return "elsewhere" if sharp[usable].mean() > 0.5 else "blind"
        # Smoke or a lorry may hide the place, and leave the rest of the view as it was.
        nearby = usable & near(_TILE_BOXES, places, 0.25).any(axis=1)
        hidden = nearby.sum() >= _FEWEST_TILES and same[nearby].mean() < _SAME_SHARE_NEARBY
        return "blind" if hidden else "same"
