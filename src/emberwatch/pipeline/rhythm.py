"""How often a camera sends a picture."""

from collections import deque
from statistics import median_low


class Rhythm:
    """The usual gap between the times that it is given. One stall does not change it."""

    def __init__(self) -> None:
        self._gaps: deque[float] = deque(maxlen=5)
        self._latest: float | None = None

    def add(self, time: float) -> None:
        if self._latest is None:
            self._latest = time
        elif time > self._latest:  # Reordered frames step back.
            self._gaps.append(time - self._latest)
            self._latest = time

    @property
    def seconds(self) -> float | None:
        return median_low(self._gaps.copy()) if self._gaps else None
