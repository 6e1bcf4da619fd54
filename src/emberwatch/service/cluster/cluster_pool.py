"""In the service: cameras on a Dask cluster, with one `RemotePool` actor on each of its workers."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from time import monotonic

from distributed import BaseActorFuture, Client, Future

from emberwatch.detect.model_file import SHIPPED_MODEL
from emberwatch.errors import InputError
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.cluster.connection import connect
from emberwatch.service.cluster.remote_pool import RemotePool, Reply, Request
from emberwatch.service.cluster.scheduler_address import UNENCRYPTED, SchedulerAddress
from emberwatch.service.reports import CameraLink, Lost
from emberwatch.service.worker_pool import WorkerPool

_NAP_SECONDS = 0.05
_POLL_SECONDS = 0.2
_RETRY_SECONDS = 2.0
_ANSWER_SECONDS = 8.0
_START_SECONDS = 12.0
"""How long cameras wait for workers that are starting, so that they are spread over all."""


@dataclass(eq=False)
class _Worker:
    started: Future
    asked_at: float = field(default_factory=monotonic)
    actor: RemotePool | None = None
    call: BaseActorFuture | None = None
    reply: Reply | None = None
    cameras: dict[str, CameraLink] = field(default_factory=dict)
    sent: set[str] = field(default_factory=set)


class ClusterPool(WorkerPool):
    """Network cameras go to the workers. Files and webcams stay, as only this machine has them."""

    def __init__(self, pipeline: Pipeline, scheduler: SchedulerAddress, model: Path | None) -> None:
        super().__init__(pipeline)
        self._scheduler = scheduler
        self._model = (model or SHIPPED_MODEL).read_bytes()
        self._heard_at: dict[CameraLink, float] = {}
        """Each camera that belongs on the cluster, and when a worker last answered for it."""
        self._remote: dict[str, _Worker] = {}
        self._fault: str | None = None
        self._spread = False
        self._stop = Event()
        self._thread = Thread(target=self._run, name="cluster", daemon=True)

    @property
    def lag_seconds(self) -> float:
        unwatched = [monotonic() - heard_at for heard_at in list(self._heard_at.values())]
        return max([super().lag_seconds, *unwatched, *(r.lag_seconds for _, r in self._replies())])

    def faults(self) -> dict[str, str]:
        theirs = {
            k: f"on {at}, {cause}" for at, r in self._replies() for k, cause in r.faults.items()
        }
        return super().faults() | theirs | ({"cluster": self._fault} if self._fault else {})

    def unproven(self) -> set[str]:
        return set() if self._replies() else {"cluster"}

    def _replies(self) -> list[tuple[str, Reply]]:
        return [(at, worker.reply) for at, worker in list(self._remote.items()) if worker.reply]

    def start(self) -> None:
        super().start()
        self._thread.start()

    def add(self, camera: CameraLink) -> None:
        if (address := camera.assignment().address).live and not address.format:
            self._heard_at[camera] = monotonic()
        else:
            super().add(camera)

    def remove(self, camera: CameraLink) -> None:
        with self._lock:
            self._heard_at.pop(camera, None)
        super().remove(camera)

    def tick(self) -> None:
        super().tick()
        for camera, heard_at in list(self._heard_at.items()):
            # From here, as the thread that talks to the cluster may be the one that hangs.
            if monotonic() - heard_at > _START_SECONDS + _ANSWER_SECONDS:
                camera.report(Lost("no worker is watching it"))

    def stop(self, deadline: float) -> None:
        self._stop.set()
        self._heard_at = {}
        self._thread.join(max(0, deadline - monotonic()))
        super().stop(deadline)

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                with connect(self._scheduler) as client, client.as_current():
                    return self._use(client)
            except InputError as error:
                self._fault = str(error)
            except Exception as error:  # Dask has many ways to say that its scheduler is gone.
                lost = f"the scheduler was lost ({type(error).__name__})"
                self._fault = f"{self._scheduler.text}: {lost}"
            self._remote, self._spread = {}, False
            for camera in list(self._heard_at):
                camera.report(Lost("the cluster cannot be reached"))
            self._stop.wait(_RETRY_SECONDS)
        return None

    def _use(self, client: Client) -> None:
        reviewed_at = 0.0
        while not self._stop.wait(_NAP_SECONDS):
            if monotonic() - reviewed_at > _RETRY_SECONDS:
                reviewed_at = monotonic()
                self._review(client)
            self._place_cameras()
            for address, worker in list(self._remote.items()):
                try:
                    self._poll(worker)
                except Exception:  # It died, fell silent, or runs another Emberwatch.
                    if not worker.reply:
                        self._fault = f"{address} failed; is the same Emberwatch installed there?"
                    self._drop(address)
        for worker in self._remote.values():
            if worker.actor:
                worker.actor.exchange(Request({}, {}))

    def _review(self, client: Client) -> None:
        """Start an actor on each worker that has none."""
        addresses, scheduler = set(client.nthreads()), self._scheduler
        exposed = sorted(address for address in addresses if not scheduler.trusts(address))
        for address in self._remote.keys() - addresses:
            self._drop(address)
        for address in addresses - set(exposed) - self._remote.keys():
            arguments = self._model, self._pipeline.detector.size
            options = {"actor": True, "workers": [address], "pure": False}
            self._remote[address] = _Worker(client.submit(RemotePool, *arguments, **options))
        if exposed:
            self._fault = f"{exposed[0]} gets no cameras: it is not encrypted, so {UNENCRYPTED}"
        elif not addresses:
            self._fault = f"{scheduler.text}: the scheduler has no workers"
        elif self._replies():
            self._fault = None

    def _drop(self, address: str) -> None:
        for camera in self._remote.pop(address).cameras.values():
            camera.report(Lost("the worker that watched it was lost"))

    def _place_cameras(self) -> None:
        """Only a worker that answers gets any."""
        workers, now = list(self._remote.values()), monotonic()
        ready = [worker for worker in workers if worker.reply]
        placed = {camera for worker in workers for camera in worker.cameras.values()}
        starting = any(not w.reply and now - w.asked_at < _START_SECONDS for w in workers)
        for camera in list(self._heard_at) if ready and (self._spread or not starting) else ():
            self._spread = True
            if camera not in placed:
                min(ready, key=lambda worker: len(worker.cameras)).cameras[uuid.uuid4().hex] = (
                    camera
                )

    def _poll(self, worker: _Worker) -> None:
        if worker.call and worker.call.done():
            reply: Reply = worker.call.result()
            worker.call, worker.reply = None, reply
            with self._lock:
                wanted = [camera for camera in worker.cameras.values() if camera in self._heard_at]
                self._heard_at |= dict.fromkeys(wanted, monotonic())
            for key, report in reply.reports:
                if key in worker.cameras:
                    worker.cameras[key].report(report)
        waited = monotonic() - worker.asked_at
        if worker.call and waited > _ANSWER_SECONDS:
            raise TimeoutError
        if not worker.call and worker.started.done() and waited > _POLL_SECONDS:
            worker.cameras = {k: c for k, c in worker.cameras.items() if c in self._heard_at}
            resumed = {k: c.resumed() for k, c in worker.cameras.items() if k not in worker.sent}
            request = Request({k: c.assignment() for k, c in worker.cameras.items()}, resumed)
            worker.actor = worker.actor or worker.started.result(_ANSWER_SECONDS)
            worker.call, worker.sent = worker.actor.exchange(request), set(worker.cameras)
            worker.asked_at = monotonic()
