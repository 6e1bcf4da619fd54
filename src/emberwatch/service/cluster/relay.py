"""On a worker: one camera's observer, which packs up what it is told.

Its alarm only decides when to look closer. The service runs the one that counts on the same looks,
so an incident outlasts any worker.
"""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Event, Thread

from emberwatch.alarm import incidents
from emberwatch.alarm.tracks import Look
from emberwatch.alarm.zones import Zones
from emberwatch.errors import InputError
from emberwatch.media.clip_recorder import ClipRecorder
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.scaling import shrink
from emberwatch.pipeline.drill import DrillRun
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.capture import Capture
from emberwatch.service.cluster.messages import (
    Footage,
    Heard,
    Lost,
    News,
    Orders,
    Rehearsed,
    Shot,
    Turn,
)
from emberwatch.service.job_queue import JobQueue
from emberwatch.service.reporter import PICTURE_SIDE
from emberwatch.service.reports import View


class _NotingAlarm(incidents.Alarm):
    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline.detector.info.thresholds, pipeline.rules)
        self.noted: list[tuple[float, Look]] = []

    def observe(self, time: float, look: Look) -> list[incidents.Transition]:
        self.noted.append((time, look))
        return super().observe(time, look)


class _Reel:
    """A file that can only be added to."""

    def __init__(self, clip: str, send: Callable[[News], None]) -> None:
        self._clip = clip
        self._send = send

    def write(self, data: bytes) -> int:
        self._send(Footage(self._clip, bytes(data)))
        return len(data)


class Relay:
    """An `Observer`."""

    def __init__(self, orders: Orders, pipeline: Pipeline, jobs: JobQueue, stop: Event) -> None:
        self._noting = _NotingAlarm(pipeline)
        self.alarm: incidents.Alarm = self._noting
        self.stop = stop
        self.eager = False
        self.drill_run: DrillRun | None = None
        self._pipeline = pipeline
        self._drill: float | None = None
        self._news: SimpleQueue[News] = SimpleQueue()
        self._findings: list[Finding] = []
        self._recorder = ClipRecorder()
        self._capture = Capture(orders.address, orders.ignore_faults, self, pipeline, jobs)
        self.obey(orders)
        Thread(target=self._capture.run, name="camera", daemon=True).start()

    def obey(self, orders: Orders) -> None:
        tracker, connection = self.alarm.tracker, self._capture.worker.connection
        tracker.sensitivity, self.eager = orders.sensitivity, orders.eager
        if orders.zones != tracker.zones.polygons:
            tracker.zones = Zones(orders.zones)
        if orders.drill != self._drill:
            self._drill = orders.drill
            self.drill_run = None if orders.drill is None else DrillRun(self.alarm, self._pipeline)
        for clip, fire, alarm in orders.clips:
            if connection:
                self._recorder.start(connection.buffer, _Reel(clip, self._news.put), fire, alarm)

    def take_news(self) -> list[News]:
        self._recorder.advance()
        return [self._news.get() for _ in range(self._news.qsize())]

    def heard(self) -> None:
        self._news.put(Heard())

    def found(self, finding: Finding, buffer: PacketBuffer) -> None:
        self._findings.append(finding)

    def saw(self, view: View) -> None:
        looks, self._noting.noted = self._noting.noted, []
        picture = view.sight.upright() if view.whole is None else shrink(view.whole, PICTURE_SIDE)
        shots = {len(looks) - 1: Shot.of(view.sight, picture, quality=80)}
        places = {look.detections: place for place, (_, look) in enumerate(looks)}
        for _, sight, pixels in self._findings:
            shots[places[sight.detections]] = Shot.of(sight, shrink(pixels, PICTURE_SIDE), 95)
        self._findings = []
        self._news.put(Turn(looks, shots, view.view_fault, view.last))

    def rehearsed(self, finding: Finding, buffer: PacketBuffer) -> None:
        if self._drill is not None:
            smaller = finding._replace(pixels=shrink(finding.pixels, PICTURE_SIDE))
            self._news.put(Rehearsed(self._drill, smaller))

    def lost(self, cause: str) -> None:
        self._news.put(Lost(cause))

    def finished(self, error: InputError | None) -> None:
        """Only files finish, and the service plays those itself."""
