"""Sharing the CPU: cameras' jobs run on a few threads, first come, first served.

A camera is in the queue at most once, and its job covers all that has arrived, so nothing piles
up. When jobs start late they are hurried, and when that goes on, the service is overloaded.
"""

import math
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock, Thread
from time import monotonic

from emberwatch.parallel import cores

Job = Callable[[bool], None]
"""Takes whether to hurry. It must not raise."""

_LATE_SECONDS = 1.0
_HURRY_SECONDS = 10.0
_OVERLOAD_SECONDS = 15.0
_CALM_SECONDS = 30.0


class JobQueue:
    def __init__(self) -> None:
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self._asked: dict[Job, float] = {}
        self._running: set[Job] = set()
        self._lock = Lock()
        self._first_late = self._last_late = -math.inf
        self._stopped = False
        # With two at least, one camera's long job never holds up all the others.
        self._threads = [
            Thread(target=self._work, name="looks", daemon=True) for _ in range(max(2, cores()))
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def ask(self, job: Job) -> None:
        with self._lock:
            if job not in self._asked:
                self._asked[job] = monotonic()
                if job not in self._running:
                    self._queue.put(job)

    @property
    def lag_seconds(self) -> float:
        """How long the camera that has waited longest has waited."""
        with self._lock:
            return monotonic() - min(self._asked.values()) if self._asked else 0

    @property
    def hurried(self) -> bool:
        return monotonic() - self._last_late < _HURRY_SECONDS

    @property
    def overloaded(self) -> bool:
        lasting = self._last_late - self._first_late >= _OVERLOAD_SECONDS
        recent = monotonic() - self._last_late < _CALM_SECONDS
        return (lasting and recent) or self.lag_seconds >= _OVERLOAD_SECONDS

    def _work(self) -> None:
        while (job := self._queue.get()) and not self._stopped:
            with self._lock:
                now = monotonic()
                if now - self._asked.pop(job) > _LATE_SECONDS:
                    if now - self._last_late >= _CALM_SECONDS:
                        self._first_late = now
                    self._last_late = now
                self._running.add(job)
            job(self.hurried)
            with self._lock:
                self._running.remove(job)
                if job in self._asked:
                    self._queue.put(job)

    def stop(self, deadline: float) -> None:
        self._stopped = True
        for _ in self._threads:
            self._queue.put(None)
        for thread in self._threads:
            thread.join(max(0, deadline - monotonic()))
