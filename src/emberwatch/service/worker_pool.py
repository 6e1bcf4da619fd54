"""The cameras' workers in this process, which share its CPU."""

import gc
import sys
from threading import Lock
from time import monotonic

import cv2

from emberwatch.memory import reuse_freed_memory
from emberwatch.parallel import allow_many_open_files
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.camera_worker import CameraWorker
from emberwatch.service.job_queue import JobQueue
from emberwatch.service.main_slots import MainSlots
from emberwatch.service.reports import CameraLink

OVERLOAD = "there is too little CPU for these cameras, so they are looked at less often"
_KEPT_BYTES = 64_000_000
_STAGGER = 0.3
"""Seconds between cameras' first checks of their main streams."""


def tune_process() -> None:
    """For one that does nothing but watch cameras."""
    cv2.setNumThreads(0)  # Cameras' jobs run side by side, so its threads would only spin.
    reuse_freed_memory(_KEPT_BYTES)
    allow_many_open_files()
    # Each thread that waits for the GIL wakes this often. With hundreds, 5 ms takes a whole core.
    sys.setswitchinterval(0.04)
    gc.freeze()
    gc.set_threshold(20_000)


class WorkerPool:
    def __init__(self, pipeline: Pipeline) -> None:
        pipeline.second_look.load()  # If it cannot be, that must not wait for a fire to show.
        self._pipeline = pipeline
        self._jobs, self._slots = JobQueue(), MainSlots()
        self._workers: dict[CameraLink, CameraWorker] = {}
        self._removed: list[CameraWorker] = []
        self._lock = Lock()

    @property
    def own_lag_seconds(self) -> float:
        return self._jobs.lag_seconds

    @property
    def lag_seconds(self) -> float:
        return self.own_lag_seconds

    def faults(self) -> dict[str, str]:
        """The cause of each kind that it has now."""
        return {"overload": OVERLOAD} if self._jobs.overloaded else {}

    def unproven(self) -> set[str]:
        """The kinds of fault that it is too early to rule out."""
        return set()

    def start(self) -> None:
        self._jobs.start()

    def add(self, camera: CameraLink) -> None:
        worker = CameraWorker(
            camera, self._pipeline, self._jobs, self._slots, _STAGGER * len(self._workers)
        )
        with self._lock:
            self._workers[camera] = worker
        worker.streams.thread.start()

    def remove(self, camera: CameraLink) -> None:
        with self._lock:
            if worker := self._workers.pop(camera, None):
                worker.streams.close()
                self._removed.append(worker)

    def tick(self) -> None:
        with self._lock:
            workers, self._removed = [*self._workers.values(), *self._removed], []
        for worker in workers:
            worker.tick()

    def stop(self, deadline: float) -> None:
        workers = list(self._workers.values())
        for camera in list(self._workers):
            self.remove(camera)
        for worker in workers:
            worker.streams.thread.join(max(0, deadline - monotonic()))
        self._jobs.stop(deadline + 0.5)
        self.tick()
