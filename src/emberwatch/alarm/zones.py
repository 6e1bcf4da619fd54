"""Parts of a view in which fire is expected, such as a barbecue or a chimney."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.detections import Floats

_CELLS = 256
_INSIDE_SHARE = 0.8
_WHOLE_SHARE = 0.9


class Zone(NamedTuple):
    points: Sequence[tuple[float, float]]
    only: str | None = None
    """The one class that it hides."""
    view: int = 1
    """The stop of a patrol that it belongs to."""


class Zones:
    """Points and boxes are in fractions of the picture."""

    def __init__(self, zones: Sequence[Zone] = (), view: int | None = 1) -> None:
        self.zones = zones
        self.view = view
        """The one that the camera shows now. No zone applies to a place that it does not know."""
        self._masks: dict[tuple[int | None, str], NDArray[np.uint8]] = {}

    def _mask(self, label: str) -> NDArray[np.uint8]:
        if (key := (self.view, label)) not in self._masks:
            mask = self._masks[key] = np.zeros((_CELLS, _CELLS), np.uint8)
            for points, only, view in self.zones:
                if view == self.view and only in (None, label):
                    cv2.fillPoly(mask, [np.round(np.array(points) * _CELLS).astype(np.int32)], [1])
        return self._masks[key]

    @property
    def hide_everything(self) -> bool:
        """Or so nearly that hardly any flame could show."""
        return bool(self.zones and self._mask("fire").mean() >= _WHOLE_SHARE)

    def hide(self, boxes: Floats, labels: Sequence[str]) -> NDArray[np.bool_]:
        """Which boxes lie within the zones. A fire that grows out of one no longer does."""
        if not self.zones:
            return np.zeros(len(boxes), bool)
        cells = np.clip(boxes * _CELLS, 0, _CELLS - 1).astype(int)
        shares = [
            self._mask(label)[y1 : y2 + 1, x1 : x2 + 1].mean()
            for (x1, y1, x2, y2), label in zip(cells, labels, strict=True)
        ]
        return np.array(shares) >= _INSIDE_SHARE
