"""Who does the looking: here, this process's own threads."""

from threading import Thread
from time import monotonic

from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.camera import Camera
from emberwatch.watch.feed import Feed
from emberwatch.watch.turns import Turns

OVERLOAD = "there is too little CPU for these cameras, so they are looked at less often"


class Crew:
    def __init__(self, sentry: Sentry) -> None:
        self._sentry = sentry
        self._turns = Turns()
        self._threads: list[Thread] = []

    @property
    def lag_seconds(self) -> float:
        return self._turns.lag_seconds

    def troubles(self) -> dict[str, str | None]:
        """Each kind of fault that it can have, with the cause if it has it now."""
        return {"overload": OVERLOAD if self._turns.overloaded else None}

    def start(self) -> None:
        self._turns.start()

    def watch(self, camera: Camera) -> None:
        """Until the camera's `stop` is set."""
        feed = Feed(
            camera.address, camera.settings.ignore_faults, camera, self._sentry, self._turns
        )
        self._threads.append(Thread(target=feed.run, name=f"camera {camera.name}", daemon=True))
        self._threads[-1].start()

    def stop(self, deadline: float) -> None:
        for thread in self._threads:
            thread.join(max(0, deadline - monotonic()))
        self._turns.stop(deadline + 0.5)
