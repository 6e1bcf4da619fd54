"""One camera as the office knows it: its alarm, its latest picture, and whether it can see."""

from functools import partial
from threading import Event
from time import monotonic
from typing import Any, Literal

from emberwatch.errors import InputError
from emberwatch.media.tape import Tape
from emberwatch.pipeline.looks import Finding
from emberwatch.pipeline.rehearsal import Rehearsal
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.drill import Drill
from emberwatch.watch.observer import View
from emberwatch.watch.office import Office
from emberwatch.watch.reporter import Reporter
from emberwatch.watch.settings.model import CameraSettings

_SILENT_SECONDS = 9.0
_AILMENTS = {
    "frozen": "the picture has stopped changing",
    "covered": "the picture has no detail: the lens may be covered",
}


class Camera:
    """An `Observer`."""

    def __init__(self, settings: CameraSettings, sentry: Sentry, office: Office) -> None:
        self.settings = settings
        self.name = settings.name
        self.address = settings.address()
        self.alarm = sentry.new_alarm()
        self.reporter = Reporter(self.name, self.alarm, office)
        self.drill: Drill | None = None
        self.view: View | None = None
        self.looks = 0
        self.eager_until = 0.0
        self.seen_at = self._heard_at = monotonic()
        self.stop = Event()
        self.online = False
        self.ended = False
        self.error: InputError | None = None
        """Why a file could not be played to its end."""
        self._office = office
        self._healthy = False
        self._escalated: set[int] = set()

    @property
    def fault(self) -> dict[str, Any] | None:
        return self._office.faults.of(self.name)

    @property
    def state(self) -> Literal["alarm", "fault", "checking", "quiet", "connecting"]:
        if self._office.desk.of(self.name):
            return "alarm"
        if self.fault or not self.online:
            return "fault" if self.fault else "connecting"
        return "checking" if self.alarm.attentive else "quiet"

    @property
    def eager(self) -> bool:
        return monotonic() < self.eager_until

    @property
    def rehearsal(self) -> Rehearsal | None:
        drill = self.drill
        return drill.rehearsal if drill else None

    def heard(self) -> None:
        self._heard_at = monotonic()

    def found(self, finding: Finding, tape: Tape) -> None:
        self.reporter.report(finding, partial(self._office.recorder.start, tape))

    def rehearsed(self, finding: Finding, tape: Tape) -> None:
        if drill := self.drill:
            drill.conclude(finding, partial(self._office.recorder.start, tape))

    def saw(self, view: View) -> None:
        self.view, self.seen_at = view, monotonic()
        self.looks += view.looks
        self.reporter.follow(view.sight)
        with self._office.journal.change():
            if self.stop.is_set():
                return
            if not self.online:
                self.online = True
                self._office.journal.log("online", self.name)
            if view.last:
                self._escalate()
            elif view.ailment:
                self._fault(view.ailment, _AILMENTS[view.ailment])
            elif not self._healthy:
                self._healthy = True
                self._escalated.clear()
                self._office.faults.resolve(self.name)

    def lost(self, cause: str) -> None:
        self._fault("offline", cause)

    def finished(self, error: InputError | None) -> None:
        self.error, self.ended = error, True

    def check(self) -> None:
        """From another thread, as a name lookup or a webcam can hang without a timeout."""
        waited = monotonic() - self._heard_at
        if self.address.live and waited > _SILENT_SECONDS * (1 if self.online else 1.5):
            self.lost("no video is arriving")

    def _fault(self, kind: str, cause: str) -> None:
        with self._office.journal.change():
            if self.stop.is_set():
                return
            self._healthy = False
            self._office.faults.report(self.name, kind, cause)
            self._escalate()

    def _escalate(self) -> None:
        """Once for each incident, until the camera has recovered."""
        for record in self._office.desk.of(self.name) if self.fault else ():
            if not record.drill and record.id not in self._escalated:
                self._escalated.add(record.id)
                self._office.desk.escalate(record, "the camera was lost during the fire")
