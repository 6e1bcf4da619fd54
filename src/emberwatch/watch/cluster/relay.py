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
from emberwatch.media.scaling import shrink
from emberwatch.media.tape import Tape
from emberwatch.pipeline.looks import Finding
from emberwatch.pipeline.rehearsal import Rehearsal
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.cluster.messages import (
    Footage,
    Heard,
    Lost,
    News,
    Orders,
    Rehearsed,
    Shot,
    Turn,
)
from emberwatch.watch.feed import Feed
from emberwatch.watch.observer import View
from emberwatch.watch.records.recorder import Recorder
from emberwatch.watch.reporter import PICTURE_SIDE
from emberwatch.watch.turns import Turns


class _NotingAlarm(incidents.Alarm):
    def __init__(self, sentry: Sentry) -> None:
        super().__init__(sentry.detector.info.thresholds, sentry.rules)
        self.noted: list[tuple[float, Look]] = []

    def observe(self, time: float, look: Look) -> list[incidents.Event]:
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

    def __init__(self, orders: Orders, sentry: Sentry, turns: Turns, stop: Event) -> None:
        self._noting = _NotingAlarm(sentry)
        self.alarm: incidents.Alarm = self._noting
        self.stop = stop
        self.eager = False
        self.rehearsal: Rehearsal | None = None
        self._sentry = sentry
        self._drill: float | None = None
        self._news: SimpleQueue[News] = SimpleQueue()
        self._findings: list[Finding] = []
        self._recorder = Recorder()
        self._feed = Feed(orders.address, orders.ignore_faults, self, sentry, turns)
        self.obey(orders)
        Thread(target=self._feed.run, name="camera", daemon=True).start()

    def obey(self, orders: Orders) -> None:
        tracker, connection = self.alarm.tracker, self._feed.lookout.connection
        tracker.sensitivity, self.eager = orders.sensitivity, orders.eager
        if orders.zones != tracker.zones.polygons:
            tracker.zones = Zones(orders.zones)
        if orders.drill != self._drill:
            self._drill = orders.drill
            self.rehearsal = None if orders.drill is None else Rehearsal(self.alarm, self._sentry)
        for clip, fire, alarm in orders.clips:
            if connection:
                self._recorder.start(connection.tape, _Reel(clip, self._news.put), fire, alarm)

    def take_news(self) -> list[News]:
        self._recorder.advance()
        return [self._news.get() for _ in range(self._news.qsize())]

    def heard(self) -> None:
        self._news.put(Heard())

    def found(self, finding: Finding, tape: Tape) -> None:
        self._findings.append(finding)

    def saw(self, view: View) -> None:
        looks, self._noting.noted = self._noting.noted, []
        picture = view.sight.upright() if view.whole is None else shrink(view.whole, PICTURE_SIDE)
        shots = {len(looks) - 1: Shot.of(view.sight, picture, quality=80)}
        places = {look.detections: place for place, (_, look) in enumerate(looks)}
        for _, sight, pixels in self._findings:
            shots[places[sight.detections]] = Shot.of(sight, shrink(pixels, PICTURE_SIDE), 95)
        self._findings = []
        self._news.put(Turn(looks, shots, view.ailment, view.last))

    def rehearsed(self, finding: Finding, tape: Tape) -> None:
        if self._drill is not None:
            smaller = finding._replace(pixels=shrink(finding.pixels, PICTURE_SIDE))
            self._news.put(Rehearsed(self._drill, smaller))

    def lost(self, cause: str) -> None:
        self._news.put(Lost(cause))

    def finished(self, error: InputError | None) -> None:
        """Only files finish, and the service plays those itself."""
