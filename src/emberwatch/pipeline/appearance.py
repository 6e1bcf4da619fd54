"""What one picture says of its camera: how light, sharp and detailed it is."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from emberwatch.alarm.views import View
from emberwatch.detections import Pixels

DARK = 40
_FLAT_SHARE = 0.85


@dataclass
class Appearance:
    """All of it leaves out the top and bottom rows, where recorders burn in a clock."""

    small: Pixels
    whole_grey: Pixels
    view: View

    @cached_property
    def grey(self) -> Pixels:
        caption = len(self.whole_grey) // 9
        return self.whole_grey[caption : len(self.whole_grey) - caption]

    @cached_property
    def brightness(self) -> float:
        return cv2.mean(self.grey)[0]

    @cached_property
    def detail(self) -> float:
        """Of its more detailed parts, as a multiple of what a bare surface has."""
        return float(np.sort(self.view.detail)[-3]) / (0.25 + 0.004 * self.brightness)

    @cached_property
    def sharpness(self) -> float:
        """Fine edges against coarse ones, which fog and dusk leave alone, and a blur does not."""
        half = np.ascontiguousarray(self.grey[::2, ::2])
        fine = cv2.norm(cv2.Laplacian(half, cv2.CV_16S), cv2.NORM_L1) / half.size
        return fine / max(float(self.view.detail.mean()), 0.05)

    @property
    def colourless(self) -> bool:
        return bool(np.ptp(self.small[::16, ::16], axis=2).mean() < 3)

    @property
    def featureless(self) -> bool:
        """Even a bare wall is lit unevenly."""
        return self.detail < 1 and float(cv2.blur(self.grey[::4, ::4], (5, 5)).std()) < 1.5

    @property
    def is_card(self) -> bool:
        """One flat colour, with a line or two of writing."""
        counts = np.bincount(self.grey[::4, ::4].ravel(), minlength=256)
        level = int(counts.argmax())
        if counts[max(0, level - 1) : level + 2].sum() < _FLAT_SHARE * counts.sum():
            return False
        ink = (np.abs(self.grey.astype(np.int16) - level) > 50).astype(np.uint8)
        _, _, boxes, _ = cv2.connectedComponentsWithStats(ink)
        letters = boxes[1:][boxes[1:, cv2.CC_STAT_HEIGHT] >= 5]
        rows = letters[:, cv2.CC_STAT_TOP] + letters[:, cv2.CC_STAT_HEIGHT]
        on_one_line = (np.abs(rows[:, None] - rows) <= 1).sum(axis=1)
        return bool(on_one_line.max(initial=0) >= 4)
