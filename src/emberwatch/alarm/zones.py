"""Parts of a view in which fire is expected, such as a barbecue or a chimney."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.detections import Floats

Polygon = Sequence[tuple[float, float]]

_CELLS = 256
_INSIDE_SHARE = 0.8
_WHOLE_SHARE = 0.9


class Zones:
    """Points and boxes are in fractions of the picture."""

    def __init__(self, polygons: Sequence[Polygon] = ()) -> None:
        self.polygons = polygons
        self._mask = np.zeros((_CELLS, _CELLS), np.uint8)
        for polygon in polygons:
            cv2.fillPoly(self._mask, [np.round(np.array(polygon) * _CELLS).astype(np.int32)], [1])

    @property
    def hide_everything(self) -> bool:
        """Or so nearly that hardly any fire could show."""
        return bool(self._mask.mean() >= _WHOLE_SHARE)

    def hide(self, boxes: Floats) -> NDArray[np.bool_]:
        """Which boxes lie within the zones. A fire that grows out of one no longer does."""
        cells = np.clip(boxes * _CELLS, 0, _CELLS - 1).astype(int)
        shares = [self._mask[y1 : y2 + 1, x1 : x2 + 1].mean() for x1, y1, x2, y2 in cells]
        return np.array(shares) >= _INSIDE_SHARE
