"""How often a camera sends a picture."""

from collections import deque
from statistics import median_low

SLOW_SECONDS = 20.0
"""A camera with longer gaps protects nothing."""


class Rhythm:
    """The usual gap between the times that it is given. One stall does not change it."""

    def __init__(self) -> None:
        self._gaps: deque[float] = deque(maxlen=5)
        self._latest: float | None = None
        self._start = 0.0

    def add(self, start: float, seconds: float) -> None:
        """A picture, so long after the `start` of its connection."""
        gap = 0 if self._latest is None else start + seconds - self._latest
        # Cameras greet a new connection with a picture, however seldom they send one after that.
        if gap > SLOW_SECONDS * (start != self._start):
            self._gaps.append(gap)
        if gap >= 0:  # Reordered frames step back.
            self._latest, self._start = start + seconds, start

    @property
    def seconds(self) -> float | None:
        return median_low(self._gaps.copy()) if self._gaps else None
