"""Whether a camera that sends pictures is really seeing: it may be frozen or covered."""

import math
from collections import deque
from collections.abc import Collection
from typing import Literal

import cv2
import numpy as np

from emberwatch.detections import Pixels

ViewFault = Literal["frozen", "covered"]

CAUSES = {
    "frozen": "the picture has stopped changing",
    "covered": "the picture has no detail: the lens may be covered",
}
FROZEN_SECONDS = 30.0
COVERED_SECONDS = 8.0
_THUMBNAIL = (64, 36)
_CAPTION_ROWS = 4
_DARK = 40
_SUDDEN_SECONDS = 5.0
_NIGHT_SECONDS = 3 * 3600
_CHANGED_SHARE = 0.01


class Health:
    def __init__(self, ignored: Collection[ViewFault] = ()) -> None:
        self._ignored = ignored
        self.view_fault: ViewFault | None = None
        self.blank = False
        """Whether the latest picture is as a covered camera's, however briefly so far."""
        self._last: Pixels | None = None
        self._details: deque[tuple[float, float]] = deque()
        self._changed = self._seeing = 0.0
        self._pitch_dark = -math.inf

    def observe(self, time: float, grey: Pixels) -> None:
        brightness, detail = _measure(grey)
        while len(self._details) > 1 and self._details[0][0] < time - _SUDDEN_SECONDS:
            self._details.popleft()
        # Dusk takes the detail away slowly. A hand, a bag or a failed lamp takes it at once.
        sudden = any(earlier >= 3 for _, earlier in self._details)
        # Where it is known to be pitch dark, it is only a light that came and went.
        sudden = sudden and time - self._pitch_dark > _NIGHT_SECONDS
        self.blank = detail < 1 and (self.blank or sudden or brightness >= _DARK)
        self.blank &= "covered" not in self._ignored
        if detail < 1 and not self.blank:
            self._pitch_dark = time
        self._details.append((time, detail))

        last, self._last = self._last, grey
        if last is None or not self.blank:
            self._seeing = time
        # By day a live sensor's noise changes most pixels. At night a camera may smooth it all
        # away. A clock in the corner goes on ticking over a frozen picture.
        if (
            last is None
            or "frozen" in self._ignored
            or last.shape != grey.shape
            or brightness < _DARK
            or np.count_nonzero(grey != last) > _CHANGED_SHARE * grey.size
        ):
            self._changed = time
        if time - self._seeing >= COVERED_SECONDS:
            self.view_fault = "covered"
        else:
            self.view_fault = "frozen" if time - self._changed >= FROZEN_SECONDS else None


def _measure(grey: Pixels) -> tuple[float, float]:
    """Mean grey level, and the strongest edges as a multiple of what a bare surface has."""
    small = cv2.resize(grey.astype(np.float32), _THUMBNAIL, interpolation=cv2.INTER_AREA)
    small = small[_CAPTION_ROWS:-_CAPTION_ROWS]
    edges = np.sort(np.abs(small - cv2.blur(small, (3, 3))), axis=None)
    brightness = float(small.mean())
    return brightness, float(edges[-len(edges) // 100]) / (0.6 + 0.025 * brightness)
