"""In the service: cameras as long-running Dask tasks.

Dask places them, and runs them elsewhere when a worker dies. A worker that only falls silent would
keep its cameras for minutes, so those are submitted afresh.
"""

import pickle
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from time import monotonic

from distributed import Client, Future, Queue

from emberwatch.detect.model_file import SHIPPED_MODEL
from emberwatch.errors import InputError, internal_error
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.camera import Camera
from emberwatch.service.cluster.connection import connect
from emberwatch.service.cluster.messages import News, Orders, Reply, Report, Stint, queue_name
from emberwatch.service.cluster.remote import Remote
from emberwatch.service.cluster.remote_pool import watch_camera
from emberwatch.service.worker_pool import OVERLOAD, WorkerPool

_NAP_SECONDS = 0.05
_REVIEW_SECONDS = 1.0
_RETRY_SECONDS = 2.0
_SILENT_SECONDS = 8.0
_START_SECONDS = 12.0
_SHUNNED_SECONDS = 300.0
"""By then, Dask has dropped a worker that is still silent."""
_WORKER_LOST = "the worker that watched it was lost"


@dataclass(eq=False)
class _Ticket:
    remote: Remote
    task: Future | None = None
    submitted_at: float = 0
    reported_at: float = field(default_factory=monotonic)
    stints: list[str] = field(default_factory=list)
    """The last is the one that counts."""


@dataclass
class _Link:
    replies: Queue
    report: Report
    reported_at: float = 0
    busy: bool = False


class ClusterPool(WorkerPool):
    """Network cameras go to the workers. Files and webcams stay, as only this machine has them."""

    def __init__(self, pipeline: Pipeline, address: str, model: Path | None) -> None:
        super().__init__(pipeline)
        self._address = address
        self._model = (model or SHIPPED_MODEL).read_bytes()
        self._run = uuid.uuid4().hex
        self._added: SimpleQueue[Camera] = SimpleQueue()
        self._tickets: dict[str, _Ticket] = {}
        self._links: dict[str, _Link] = {}
        self._silent: dict[str, float] = {}
        self._trouble: str | None = None
        self._stop = Event()

    @property
    def lag_seconds(self) -> float:
        unwatched = [monotonic() - ticket.reported_at for ticket in list(self._tickets.values())]
        waiting = [link.report.lag_seconds for link in list(self._links.values())]
        return max([super().lag_seconds, *unwatched, *waiting])

    def troubles(self) -> dict[str, str | None]:
        busy = [link.report.worker for link in list(self._links.values()) if link.report.overloaded]
        theirs = {"overload": f"on {', '.join(busy)}, {OVERLOAD}"} if busy else {}
        return super().troubles() | theirs | {"cluster": self._trouble}

    def start(self) -> None:
        super().start()
        self._threads.append(Thread(target=self._keep_in_touch, name="cluster", daemon=True))
        self._threads[-1].start()

    def watch(self, camera: Camera) -> None:
        if camera.address.live and not camera.address.format:
            self._added.put(camera)
        else:
            super().watch(camera)

    def stop(self, deadline: float) -> None:
        self._stop.set()
        super().stop(deadline)

    def _keep_in_touch(self) -> None:
        while not self._stop.is_set():
            self._update_tickets()
            try:
                with connect(self._address) as client:
                    self._lead(client)
            except InputError as error:
                self._trouble = str(error)
            except Exception as error:  # Dask has many ways to say that its scheduler is gone.
                self._trouble = f"{self._address}: the scheduler was lost ({type(error).__name__})"
            self._links, self._run = {}, uuid.uuid4().hex
            for ticket in self._tickets.values():
                ticket.task = None
                ticket.remote.camera.lost("the cluster cannot be reached")
            self._stop.wait(_RETRY_SECONDS)

    def _update_tickets(self) -> None:
        tickets = {k: t for k, t in self._tickets.items() if not t.remote.camera.stop.is_set()}
        while not self._added.empty():
            remote = Remote(self._added.get(), self._pipeline.detector.size)
            tickets[uuid.uuid4().hex] = _Ticket(remote)
        self._tickets = tickets

    def _lead(self, client: Client) -> None:
        reports, reviewed_at = Queue(queue_name(self._run), client), 0.0
        while not self._stop.wait(_NAP_SECONDS):
            # Silence counts up to here only, in case it is this thread that is slow.
            fetched_at = monotonic()
            for report in map(pickle.loads, reports.get(batch=True)):
                self._answer(report, client)
            if fetched_at - reviewed_at > _REVIEW_SECONDS:
                reviewed_at = fetched_at
                self._update_tickets()
                self._review(client, fetched_at)
        for link in self._links.values():
            link.replies.put(pickle.dumps(Reply(None, 0, {})))
            link.replies.close()
        reports.close()

    def _answer(self, report: Report, client: Client) -> None:
        if report.station not in self._links:
            replies = Queue(queue_name(self._run, report.station), client)
            self._links[report.station] = _Link(replies, report)
        link = self._links[report.station]
        link.report, link.reported_at = report._replace(news={}), monotonic()
        self._silent.pop(report.worker, None)
        orders = {s: given for s, news in report.news.items() if (given := self._hear(s, news))}
        link.busy = bool(orders)
        model = None if report.has_model else self._model
        link.replies.put(pickle.dumps(Reply(model, self._pipeline.detector.size, orders)))

    def _hear(self, stint: Stint, news: list[News]) -> Orders | None:
        ticket = self._tickets.get(stint.ticket)
        if not ticket or ticket.remote.camera.stop.is_set() or stint.id in ticket.stints[:-1]:
            return None
        if stint.id not in ticket.stints:
            if ticket.stints:
                ticket.remote.camera.lost(_WORKER_LOST)
            ticket.stints.append(stint.id)
            ticket.remote.begin_stint()
        ticket.reported_at = monotonic()
        for item in news:
            try:
                ticket.remote.take(item)
            except Exception as error:
                ticket.remote.camera.lost(internal_error(error))
        return ticket.remote.orders()

    def _review(self, client: Client, now: float) -> None:
        """Submit each camera that has no task, or whose task has ended or fallen silent."""
        workers = set(client.nthreads())
        for station, link in list(self._links.items()):
            if now - link.reported_at > _SILENT_SECONDS:
                if link.busy:
                    self._silent[link.report.worker] = now
                self._links.pop(station).replies.close()
        self._silent = {w: at for w, at in self._silent.items() if now - at < _SHUNNED_SECONDS}
        self._trouble = None if workers else f"{self._address}: the scheduler has no workers"
        answering = list(workers - set(self._silent)) if self._silent else []
        for name, ticket in list(self._tickets.items()):
            if ticket.task is None or self._has_failed(ticket, now):
                del self._tickets[name]
                name, ticket.stints, ticket.submitted_at = uuid.uuid4().hex, [], now
                self._tickets[name] = ticket
                ticket.task = client.submit(
                    watch_camera,
                    self._run,
                    name,
                    key=f"camera-{name}",
                    workers=answering or None,
                    allow_other_workers=bool(answering),
                )

    def _has_failed(self, ticket: _Ticket, now: float) -> bool:
        """If it has, the camera is told why."""
        assert ticket.task
        if ticket.task.done() and now - ticket.submitted_at > _RETRY_SECONDS:
            cause = "its worker failed; is the same Emberwatch installed there?"
            with suppress(Exception):
                cause = f"its worker let it go: {ticket.task.result() or 'it was not wanted'}"
        elif ticket.stints and now - ticket.reported_at > _SILENT_SECONDS:
            cause = _WORKER_LOST
        elif not ticket.stints and now - ticket.submitted_at > _START_SECONDS:
            cause = "no worker has taken it"
        else:
            return False
        ticket.remote.camera.lost(cause)
        return True
