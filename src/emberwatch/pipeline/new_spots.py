"""When a sub-stream shows something that only the main stream's pixels can judge.

A flame of 12 pixels in 1080p is four in a sub-stream: no more than a warm or bright spot that was
not there before, and stays. Passers-by make such spots too, but seldom stay, and stir their
surroundings.
"""

import math

import cv2
import numpy as np

from emberwatch.detections import Floats
from emberwatch.pipeline.heat import Heat

Point = tuple[float, float]

_APART_SECONDS = 0.9
_FADING = 0.3
"""Levels a second, by which what has been seen at a place is forgotten."""
_NOISE = 3.0
_STIRRED = 12
_LOWEST_BAR = 0.4
_BAR_RISE, _BAR_SECONDS = 4.0, 60.0
"""Each request multiplies the bar by the first, which wears off in the second. So a busy view asks
about once in that time, and a spot that stays gets over any bar."""
_MOST_POINTS = 5
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class NewSpots:
    """One camera's."""

    def __init__(self) -> None:
        self._time = -math.inf
        self._usual: Floats = np.zeros(0)
        self._last: Floats = np.zeros(0)
        self._seconds: Floats = np.zeros(0)
        """For how long each cell has had something new."""
        self._requests = 0.0

    def observe(self, time: float, heat: Heat) -> list[Point]:
        """The places to look at now, in fractions, best first."""
        if (step := min(time - self._time, 4.0)) < _APART_SECONDS:
            return []
        self._time, self._requests = time, max(0, self._requests - step / _BAR_SECONDS)
        levels = cv2.merge([heat.peak, heat.spot, heat.warm_spot]).astype(np.float32)
        last, self._last = self._last, levels
        if last.shape != levels.shape:
            self._usual = np.asarray(cv2.dilate(levels, _NEIGHBOURS), np.float32)
            self._seconds = np.zeros(heat.peak.shape, np.float32)
            return []
        rise = np.maximum.reduce(cv2.split(levels - self._usual))
        new = rise > _NOISE
        stayed = new & (self._seconds > 0)
        self._seconds = (self._seconds + step) * new
        # What has passed through becomes usual. What stays does so only once it has been checked.
        passed = cv2.dilate(last, _NEIGHBOURS)
        passed[cv2.dilate(stayed.view(np.uint8), _NEIGHBOURS) > 0] = 0
        self._usual = np.maximum(self._usual - _FADING * step, passed)
        calm = 1 - cv2.blur((heat.change > _STIRRED).astype(np.float32), (11, 11))
        likeness = (levels[..., 0] / 200) ** 2 * (0.3 + levels[..., 2] / 30) * calm**2
        scores = rise * likeness * (self._seconds / 4) ** 2 * np.where(stayed, 1, calm**4)
        if scores.max() < _LOWEST_BAR * _BAR_RISE**self._requests:
            return []
        self._requests += 1
        points, (rows, columns) = list[Point](), scores.shape
        while len(points) < _MOST_POINTS and scores.max() > _LOWEST_BAR / 4:
            x, y = cv2.minMaxLoc(scores)[3]
            points.append(((x + 0.5) / columns, (y + 0.5) / rows))
            cells = np.s_[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3]
            scores[cells] = self._seconds[cells] = 0
            self._usual[cells] = np.maximum(self._usual, cv2.dilate(levels, _NEIGHBOURS))[cells]
        return points
