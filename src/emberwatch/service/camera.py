"""One camera in the service: its worker's reports go to the panel, and to the incidents' files."""

from datetime import date, datetime
from time import monotonic

from emberwatch.alarm.rules import SENSITIVITIES
from emberwatch.alarm.zones import Zone, Zones
from emberwatch.config.settings import CameraSettings
from emberwatch.config.times import Hours
from emberwatch.errors import InputError, RefusedError
from emberwatch.media.pictures import to_jpeg
from emberwatch.panel.panel import Panel
from emberwatch.panel.record import Record
from emberwatch.service.drill import Drill
from emberwatch.service.look_alikes import LookAlikeStore
from emberwatch.service.reports import (
    Alarmed,
    Assignment,
    Bug,
    Certificate,
    Changed,
    Finished,
    Footage,
    Looked,
    Lost,
    Picture,
    Report,
    Resumed,
    ViewsLearned,
)
from emberwatch.service.site import Site
from emberwatch.service.view_store import ViewStore
from emberwatch.storage.files import Kind, new_token

ACCEPTABLE = ("blurred", "moved", "covered")
"""The faults that a person can end by saying that the view is as it should be."""


class Camera:
    """A `CameraLink`."""

    def __init__(self, settings: CameraSettings, site: Site, hardware: str | None = None) -> None:
        self.settings, self.name = settings, settings.name
        self._entry = site.roster.enter(settings)
        self.id = self._entry.id
        self.address, self.sub_address = settings.address(), settings.sub_address()
        self.view: int | None = 1
        self.offered: dict[str, str] = {}
        """Changed certificates that nobody has accepted, by origin."""
        self._hardware = hardware
        self.drill: Drill | None = None
        self.picture: Picture | None = None
        self.looks = 0
        self.looked_at = self.eager_until = 0.0
        self.removed = self.ended = False
        self.error: InputError | None = None
        """Why a file could not be played to its end."""
        self.views = ViewStore(site, self.name, self.id, self.address.live)
        self.look_alikes = LookAlikeStore(site, self.name)
        self._site = site
        self._accepted, self._zones = 0, Zones()
        self._sensitivity = 1.0
        self._records: dict[str, Record] = {}
        """The incidents that its worker follows, by the worker's keys."""
        self._clips: dict[tuple[str, bool], str] = {}
        self._drilled_on: date | None = None

    def assignment(self) -> Assignment:
        drill, records = self.drill, list(self._records.items())
        return Assignment(
            self.address,
            self.sub_address,
            self._site.pins.known,
            self._hardware,
            self.settings.ignore_faults,
            self._zones.zones,
            self._sensitivity,
            eager=monotonic() < self.eager_until,
            drill=drill.key if drill and not drill.incident else None,
            dismissed=[key for key, record in records if record.dismissed],
            closed=[key for key, record in records if not record.followed],
            accepted=self._accepted,
        )

    def resumed(self) -> Resumed:
        with self._site.change() as panel:
            self._records = {record.token: record for record in panel.followed(self.name)}
            incidents = {key: (record.peak, record.memory) for key, record in self._records.items()}
            fault = panel.faults.of(self.name) if self.address.live else None
            kind = fault["fault"] if fault else None
            return Resumed(incidents, self.views.learned(), kind, self.look_alikes.memory())

    def tick(self, panel: Panel, night: Hours) -> None:
        """Follow the schedule."""
        settings, now = self.settings, datetime.fromtimestamp(panel.changes.now.wall)
        self._sensitivity = SENSITIVITIES[settings.sensitivity_at(now, night)]
        panel.cameras[self.name].silent_hours = any(p.silent for p in settings.periods_at(now))
        zones = [Zone(z.points, z.only, z.view) for z in settings.ignore if z.applies_at(now)]
        if (zones, self.view) != (self._zones.zones, self._zones.view):
            self._zones = Zones(zones, self.view)
            panel.cameras[self.name].disabled = self._zones.hide_everything
        directions = {"location": settings.location, "instructions": settings.instructions}
        panel.routes.directions[self.name] = {key: v for key, v in directions.items() if v}
        if settings.drill and settings.drill.is_now(now) and self._drilled_on != now.date():
            self._drilled_on, self.drill = now.date(), self.drill or Drill(self.name)
        if drill := self.drill:
            drill.advance(self._site)
            self.drill = None if drill.result else drill

    def start_drill(self) -> Drill:
        with self._site.change() as panel:
            if obstacle := panel.drill_obstacle(self.name):
                raise RefusedError(obstacle)
            drill = self.drill = self.drill or Drill(self.name)
            return drill

    def accept_view(self, by: str) -> None:
        with self._site.change() as panel:
            if (fault := panel.faults.of(self.name)) and fault["fault"] in ACCEPTABLE:
                self._accepted += 1
                self.views.forget()
                panel.changes.log("accept", self.name, by=by)

    def accept_certificate(self, fingerprint: str, by: str) -> None:
        """Only the one that the person was shown."""
        with self._site.change() as panel:
            if fingerprint not in {*self.offered.values(), *self._site.pins.known.values()}:
                raise RefusedError("the camera no longer offers that certificate; look again")
            for origin in [key for key, each in self.offered.items() if each == fingerprint]:
                self._site.pins.set(origin, self.offered.pop(origin))
                panel.changes.log("accept", self.name, certificate=fingerprint, by=by)

    def report(self, report: Report) -> None:
        with self._site.catching_bugs():
            match report:
                case Certificate(origin, fingerprint, True):
                    self._site.pins.set(origin, fingerprint)
                case Certificate(origin, fingerprint, False):
                    self.offered[origin] = fingerprint
                case Footage(key, clip, last, main) if (key, main) in self._clips:
                    self._site.files.write_clip(self._clips[key, main], clip, main)
                    if last:
                        del self._clips[key, main]
                case ViewsLearned() if not self.removed:
                    self.views.keep(report)
                case Bug(cause):
                    self._site.report_bug(cause)
                case Alarmed():
                    self._alarmed(report)
                case Changed() | Looked() | Lost() | Finished():
                    with self._site.change() as panel:
                        if not self.removed:
                            self._tell_panel(panel, report)

    def _tell_panel(self, panel: Panel, report: Changed | Looked | Lost | Finished) -> None:
        match report:
            case Changed():
                self._changed(panel, report)
            case Looked():
                self._looked(panel, report)
            case Lost(cause, kind):
                panel.lost(self.name, cause, kind)
            case Finished(error):
                panel.stop_following(self.name, "the video ended")
                self.error, self.ended = error, True

    def _alarmed(self, report: Alarmed) -> None:
        site, picture, jpegs = self._site, report.picture, dict[Kind, bytes]()
        with site.catching_bugs():
            jpegs["snapshot.jpg"] = to_jpeg(picture.drawn())
            jpegs["frame.jpg"] = to_jpeg(picture.pixels(), quality=92)
        with site.change() as panel:
            drill = self.drill
            wanted = drill and drill.key == report.key and not panel.drill_obstacle(self.name)
            if self.removed or (report.drill and not wanted):
                return
            if not report.drill and (earlier := panel.came_back(self.name, report.peak)):
                self._records[report.key], earlier.memory = earlier, report.memory
                return
            record = self._new_record(report, panel.changes.now.wall)
            if drill and report.drill:
                panel.drill_alarmed(record)
                drill.alarmed(record.id)
            else:
                panel.raise_alarm(record)
                self._records[report.key] = record
            for kind, jpeg in jpegs.items():
                site.files.save(record.token, kind, jpeg)
            if report.clip:
                self._clips[report.key, False] = record.token
                site.files.write_clip(record.token, report.clip)

    def _new_record(self, report: Alarmed, now: float) -> Record:
        id = self._site.store.new_id("incidents")
        return Record(
            id,
            new_token(id, now),
            self.name,
            *report.peak,
            size=report.picture.size,
            start=now - report.lead_up_seconds,
            alarm=now,
            lead=id,
            drill=report.drill,
            frame_boxes=list(report.picture.boxes),
            evidence=report.evidence,
            memory={} if report.drill else report.memory,
        )

    def _changed(self, panel: Panel, report: Changed) -> None:
        record = self._records[report.key]
        if report.kind not in ("escalate", "hidden", "sharper"):
            del self._records[report.key]
        if not record.followed:
            return
        if report.kind == "escalate":
            panel.flame(record, report.peak)
        elif report.kind == "hidden":
            panel.hidden(record)
        elif report.kind == "clear":
            panel.no_longer_seen(record)
        elif report.kind == "sharper":
            self._clips[report.key, True] = record.token
        else:
            panel.close(record, "something new is happening at that spot")
        if report.picture:
            self._site.files.save(record.token, "snapshot.jpg", to_jpeg(report.picture.drawn()))

    def _looked(self, panel: Panel, report: Looked) -> None:
        self.picture, self.looked_at = report.picture, monotonic()
        self.looks, self.view = self.looks + report.looks, report.view
        if tuple(self._entry.size or ()) != report.picture.size:
            self._entry.size = report.picture.size
            self._site.roster.save()
        if not report.fault:
            self.offered.clear()
        # What was left in a lost connection does not show that the camera is back.
        if not (report.last and panel.faults.of(self.name)):
            standing, kind = panel.faults.of(self.name), report.fault and report.fault[0]
            changed = kind in ACCEPTABLE
            if changed and kind != (standing and standing["fault"]):
                self.views.compare(report.picture)
            token = self.views.token if changed else None
            panel.looked(self.name, report.attentive, report.fault, token)
        for key, (sighting, evidence, memory) in report.incidents.items():
            if not (record := self._records[key]).followed:
                continue
            record.size = report.picture.size
            last = record.evidence[-1][0] if record.evidence else 0
            record.evidence += [point for point in evidence or () if point[0] > last]
            if memory:
                record.memory = memory
                panel.changes.save(record)
            if panel.seen(record, sighting):
                self._site.files.save(record.token, "snapshot.jpg", to_jpeg(report.picture.drawn()))
