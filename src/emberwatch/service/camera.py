"""One camera as the site knows it: its alarm, its latest picture, and whether it can see."""

from functools import partial
from threading import Event
from time import monotonic
from typing import Any, Literal

from emberwatch.config.settings import CameraSettings
from emberwatch.errors import InputError
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.drill import DrillRun
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.drill import Drill
from emberwatch.service.reporter import Reporter
from emberwatch.service.reports import View
from emberwatch.service.site import Site

_SILENT_SECONDS = 9.0
_AILMENTS = {
    "frozen": "the picture has stopped changing",
    "covered": "the picture has no detail: the lens may be covered",
}


class Camera:
    """An `Observer`."""

    def __init__(self, settings: CameraSettings, pipeline: Pipeline, site: Site) -> None:
        self.settings = settings
        self.name = settings.name
        self.address = settings.address()
        self.alarm = pipeline.new_alarm()
        self.reporter = Reporter(self.name, self.alarm, site)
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
        self._site = site
        self._healthy = False
        self._escalated: set[int] = set()

    @property
    def fault(self) -> dict[str, Any] | None:
        return self._site.faults.of(self.name)

    @property
    def state(self) -> Literal["alarm", "fault", "checking", "quiet", "connecting"]:
        if self._site.incidents.of(self.name):
            return "alarm"
        if self.fault or not self.online:
            return "fault" if self.fault else "connecting"
        return "checking" if self.alarm.attentive else "quiet"

    @property
    def eager(self) -> bool:
        return monotonic() < self.eager_until

    @property
    def drill_run(self) -> DrillRun | None:
        drill = self.drill
        return drill.drill_run if drill else None

    def heard(self) -> None:
        self._heard_at = monotonic()

    def found(self, finding: Finding, buffer: PacketBuffer) -> None:
        self.reporter.report(finding, partial(self._site.recorder.start, buffer))

    def rehearsed(self, finding: Finding, buffer: PacketBuffer) -> None:
        if drill := self.drill:
            drill.conclude(finding, partial(self._site.recorder.start, buffer))

    def saw(self, view: View) -> None:
        self.view, self.seen_at = view, monotonic()
        self.looks += view.looks
        self.reporter.follow(view.sight)
        with self._site.event_log.change():
            if self.stop.is_set():
                return
            if not self.online:
                self.online = True
                self._site.event_log.log("online", self.name)
            if view.last:
                self._escalate()
            elif view.view_fault:
                self._fault(view.view_fault, _AILMENTS[view.view_fault])
            elif not self._healthy:
                self._healthy = True
                self._escalated.clear()
                self._site.faults.resolve(self.name)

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
        with self._site.event_log.change():
            if self.stop.is_set():
                return
            self._healthy = False
            self._site.faults.report(self.name, kind, cause)
            self._escalate()

    def _escalate(self) -> None:
        """Once for each incident, until the camera has recovered."""
        for record in self._site.incidents.of(self.name) if self.fault else ():
            if not record.drill and record.id not in self._escalated:
                self._escalated.add(record.id)
                self._site.incidents.escalate(record, "the camera was lost during the fire")
