"""Where a picture is warm or bright, cell by cell."""

from functools import cached_property
from typing import cast

import cv2
import numpy as np

from emberwatch.detections import Pixels

_CELL = 4
_KERNEL = np.ones((_CELL, _CELL), np.uint8)
_HEAT = np.array([[0.9, 0, -0.45, 25]], np.float32)
"""Highest for orange, and higher for white than for grey, as infrared shows a flame."""


def _highest(levels: cv2.typing.MatLike) -> Pixels:
    cells = cv2.dilate(levels, _KERNEL)[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL]
    return cast(Pixels, np.ascontiguousarray(cells))


class Heat:
    """Of the detector's view."""

    def __init__(self, small: Pixels, before: "Heat | None") -> None:
        self.small = small
        self.levels = levels = cv2.transform(small, _HEAT)
        earlier = before.levels if before and before.levels.shape == levels.shape else levels
        around = cv2.blur(levels, (9, 9))
        self.peak = _highest(levels)
        self.spot = _highest(cv2.subtract(levels, around))
        """How far it stands out from the pixels round it."""
        self.breadth = _highest(cv2.subtract(around, cv2.blur(levels, (27, 27))))
        """How far those stand out from the ones further off."""
        self.change = _highest(cv2.absdiff(levels, earlier))

    @cached_property
    def warm_spot(self) -> Pixels:
        """As `spot`, by colour alone."""
        red, _, blue = cv2.split(self.small)
        warmth = cv2.subtract(red, blue)
        return _highest(cv2.subtract(warmth, cv2.blur(warmth, (9, 9))))
