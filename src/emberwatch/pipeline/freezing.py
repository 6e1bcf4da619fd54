"""Whether a picture has stopped changing, even if it is encoded afresh under a running clock."""

from collections import deque

import cv2
import numpy as np

from emberwatch.detections import Floats, Pixels

FROZEN_SECONDS = 30.0
_APART_SECONDS = 1.9
_CELLS = (32, 14)
_CELL_CHANGE = 1.0
"""In grey levels: more than encoding one picture twice gives."""
_LIVE_SHARE = 0.12
"""Of the pixels: a live sensor's noise changes more from one keyframe to the next."""


class Freezing:
    def __init__(self) -> None:
        self._last: tuple[Pixels, Floats] | None = None
        self._compared_at = self._changed_at = 0.0
        self._keyframes = 0
        self._same: deque[bool] = deque(maxlen=15)
        self._frozen = self.has_changed = False

    def observe(self, time: float, grey: Pixels, keyframes: int, dark: bool) -> bool:
        """`keyframes` counts the stream's. Between them, an encoder may repeat a still scene."""
        levels = grey[::2, ::2].astype(np.float32)
        cells = np.asarray(cv2.resize(levels, _CELLS, interpolation=cv2.INTER_AREA), np.float32)
        last = self._last
        # At night a camera may smooth all its noise away.
        if (
            dark
            or not last
            or last[0].shape != grey.shape
            or np.abs(cells - last[1]).max() > _CELL_CHANGE
        ):
            self._changed_at, self._frozen = time, False
            self._same.clear()
            self.has_changed |= last is not None
        elif keyframes > self._keyframes and time - self._compared_at >= _APART_SECONDS:
            self._same.append(
                cv2.countNonZero(cv2.absdiff(grey, last[0])) < _LIVE_SHARE * grey.size
            )
        else:
            return self._frozen
        self._last, self._compared_at, self._keyframes = (grey, cells), time, keyframes
        lasting = time - self._changed_at >= FROZEN_SECONDS and len(self._same) >= 2
        self._frozen = lasting and sum(self._same) >= (1 if self._frozen else len(self._same) / 3)
        self.has_changed |= len(self._same) >= 6 and not any(self._same)
        return self._frozen
