"""On a Dask worker: an actor that holds a `WorkerPool`, and is polled by the service.

Addresses come only as arguments of its method. Dask shows a task's arguments in its logs and on
its dashboard, and does not show those.
"""

import time
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Lock, Thread

from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.cluster.connection import as_file
from emberwatch.service.reports import Assignment, Report, Resumed
from emberwatch.service.worker_pool import WorkerPool, tune_process

_LEASE_SECONDS = 15.0
"""Without a call for this long, the service is gone or has moved the cameras elsewhere."""


@dataclass
class Request:
    cameras: dict[str, Assignment]
    """All that it is to watch, by key."""
    resumed: dict[str, Resumed]
    """For those that are new to it."""


@dataclass
class Reply:
    reports: list[tuple[str, Report]]
    lag_seconds: float
    faults: dict[str, str]


@dataclass(eq=False)
class _QueuedLink:
    """A `CameraLink`."""

    key: str
    latest: Assignment
    incidents: Resumed
    reports: SimpleQueue[tuple[str, Report]]

    def assignment(self) -> Assignment:
        return self.latest

    def resumed(self) -> Resumed:
        return self.incidents

    def report(self, report: Report) -> None:
        self.reports.put((self.key, report))


class RemotePool:
    def __init__(self, model: bytes, size: int) -> None:
        tune_process()
        with as_file(model) as path:
            self._pool = WorkerPool(Pipeline(path, size, threads=1))
        self._links: dict[str, _QueuedLink] = {}
        self._reports: SimpleQueue[tuple[str, Report]] = SimpleQueue()
        self._called_at, self._lock = time.monotonic(), Lock()
        self._pool.start()
        self._thread = Thread(target=self._tick, name="pool", daemon=True)
        self._thread.start()

    def exchange(self, request: Request) -> Reply:
        with self._lock:
            if not self._thread.is_alive():
                raise TimeoutError("its cameras have been let go")
            self._called_at = time.monotonic()
            for key in self._links.keys() - request.cameras.keys():
                self._pool.remove(self._links.pop(key))
            for key, assignment in request.cameras.items():
                if key not in self._links:
                    link = _QueuedLink(key, assignment, request.resumed[key], self._reports)
                    self._links[key] = link
                    self._pool.add(link)
                self._links[key].latest = assignment
        reports = [self._reports.get() for _ in range(self._reports.qsize())]
        return Reply(reports, self._pool.lag_seconds, self._pool.faults())

    def _tick(self) -> None:
        try:
            while time.monotonic() - self._called_at < _LEASE_SECONDS:
                time.sleep(0.5)
                self._pool.tick()
        finally:
            with self._lock:
                self._pool.stop(time.monotonic())
