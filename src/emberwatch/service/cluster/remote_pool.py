"""On a worker: the task that holds a camera there, and the link that its cameras share."""

import pickle
import time
import uuid
from threading import Event, Lock, Thread

from distributed import Queue, get_client, get_worker, secede

from emberwatch.errors import internal_error
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.cluster.connection import as_file
from emberwatch.service.cluster.messages import Reply, Report, Stint, queue_name
from emberwatch.service.cluster.relay import Relay
from emberwatch.service.job_queue import JobQueue

_NAP_SECONDS = 0.2
_ANSWER_SECONDS = 15
"""Without a reply for this long, the service is gone, and its cameras are let go."""

_lock = Lock()
_stations: dict[tuple[str, str], "_Station"] = {}


def watch_camera(run: str, ticket: str) -> str | None:
    """The task. It lasts until it is no longer wanted, and returns any failure."""
    key, over = (run, get_worker().address), Event()
    with _lock:
        station = _stations[key] = _stations.get(key) or _Station(*key)
        station.stints[Stint(ticket, uuid.uuid4().hex)] = over
    secede()  # It only waits from here on, so the worker's thread is free for other tasks.
    over.wait()
    return station.failure


class _Station:
    def __init__(self, run: str, worker: str) -> None:
        self.stints: dict[Stint, Event] = {}
        self.failure: str | None = None
        self._run, self._worker, self._id = run, worker, uuid.uuid4().hex
        self._client = get_client()
        self._relays: dict[Stint, Relay] = {}
        self._pipeline: Pipeline | None = None
        self._jobs = JobQueue()
        Thread(target=self._serve, name="link", daemon=True).start()

    def _serve(self) -> None:
        self._jobs.start()
        try:
            names = queue_name(self._run), queue_name(self._run, self._id)
            reports, replies = (Queue(name, self._client) for name in names)
            try:
                while report := self._report():
                    reports.put(pickle.dumps(report))
                    self._obey(report, pickle.loads(replies.get(_ANSWER_SECONDS)))
                    time.sleep(_NAP_SECONDS)
            finally:
                reports.close()
                replies.close()
        except Exception as error:
            self.failure = internal_error(error)
        with _lock:
            del _stations[self._run, self._worker]
            for over in self.stints.values():
                over.set()
        self._jobs.stop(time.monotonic())

    def _report(self) -> Report | None:
        with _lock:
            stints = list(self.stints)
        news = {s: self._relays[s].take_news() if s in self._relays else [] for s in stints}
        load = self._jobs.lag_seconds, self._jobs.overloaded
        return Report(self._id, self._worker, bool(self._pipeline), *load, news) if news else None

    def _obey(self, report: Report, reply: Reply) -> None:
        if reply.model:
            with as_file(reply.model) as path:
                self._pipeline = Pipeline(path, reply.size, threads=1)
        assert self._pipeline
        for stint in report.news:
            if not (orders := reply.orders.get(stint)):
                self._relays.pop(stint, None)
                with _lock:
                    self.stints.pop(stint).set()
            elif stint in self._relays:
                self._relays[stint].obey(orders)
            else:
                self._relays[stint] = Relay(orders, self._pipeline, self._jobs, self.stints[stint])
