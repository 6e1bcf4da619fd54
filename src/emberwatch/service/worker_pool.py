"""Who does the looking: here, this process's own threads."""

from threading import Thread
from time import monotonic

from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.camera import Camera
from emberwatch.service.capture import Capture
from emberwatch.service.job_queue import JobQueue

OVERLOAD = "there is too little CPU for these cameras, so they are looked at less often"


class WorkerPool:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._jobs = JobQueue()
        self._threads: list[Thread] = []

    @property
    def lag_seconds(self) -> float:
        return self._jobs.lag_seconds

    def troubles(self) -> dict[str, str | None]:
        """Each kind of fault that it can have, with the cause if it has it now."""
        return {"overload": OVERLOAD if self._jobs.overloaded else None}

    def start(self) -> None:
        self._jobs.start()

    def watch(self, camera: Camera) -> None:
        """Until the camera's `stop` is set."""
        capture = Capture(
            camera.address, camera.settings.ignore_faults, camera, self._pipeline, self._jobs
        )
        self._threads.append(Thread(target=capture.run, name=f"camera {camera.name}", daemon=True))
        self._threads[-1].start()

    def stop(self, deadline: float) -> None:
        for thread in self._threads:
            thread.join(max(0, deadline - monotonic()))
        self._jobs.stop(deadline + 0.5)
