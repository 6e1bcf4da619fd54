"""Watching one camera: its new packets through the pipeline, and what they show into reports."""

from datetime import datetime
from threading import Event, Thread

from emberwatch.alarm.zones import Zones
from emberwatch.errors import internal_error
from emberwatch.media.clip_recorder import BEFORE_SECONDS
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.drill import DrillRun
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.pipeline.frame_sampler import UNSEEN_SECONDS
from emberwatch.pipeline.health import CAUSES, Health
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.capture import Capture, Connection
from emberwatch.service.incident_reporter import IncidentReporter
from emberwatch.service.job_queue import JobQueue
from emberwatch.service.reports import Assignment, Bug, CameraLink, Looked, Picture, ViewsLearned
from emberwatch.service.watchdog import SLOW, UNDECODABLE, Watchdog


class CameraWorker:
    """The camera's alarm runs here, and nowhere else."""

    def __init__(self, link: CameraLink, pipeline: Pipeline, jobs: JobQueue) -> None:
        assignment, resumed = link.assignment(), link.resumed()
        self.stop = Event()
        self._link = link
        self._pipeline = pipeline
        self._jobs = jobs
        self._address = address = assignment.address
        self._alarm = pipeline.new_alarm()
        self._health = Health(assignment.ignore_faults, resumed.learned, resumed.fault)
        self._was_slow = resumed.fault == "slow"
        self._accepted, self._reported_version = assignment.accepted, 0
        self._processor = pipeline.new_processor(self._alarm, self._health)
        self._incidents = IncidentReporter(self._alarm, resumed, link.report)
        self._watchdog = Watchdog(self._processor.rhythm, address.http)
        self._drill: tuple[str, DrillRun] | None = None
        self._drill_alarm: Finding | None = None
        self._capture = Capture(
            address, self._watchdog, lambda: jobs.ask(self._work), link.report, self.stop
        )
        self.thread = Thread(target=self._capture.run, name="capture", daemon=True)

    def tick(self) -> None:
        """Call it about twice a second, and once more after `stop` is set."""
        self._incidents.advance_clips(last=self.stop.is_set())
        busy = self._jobs.hurried or self._jobs.lag_seconds > 1
        if self._address.live and not self.stop.is_set() and (lost := self._watchdog.check(busy)):
            self._link.report(lost)
            if lost.cause == UNDECODABLE and self._capture.connection:
                self._capture.connection.failure = lost.cause

    def _work(self, hurried: bool) -> None:
        connection = self._capture.connection
        if connection is None or connection.finished.is_set() or self.stop.is_set():
            return
        ended = connection.buffer.ended
        try:
            assignment = self._link.assignment()
            self._apply(assignment)
            self._look(connection, hurried, ended)
            self._run_drill(assignment.drill, connection.buffer)
        except Exception as error:
            connection.failure = internal_error(error)
            self._link.report(Bug(connection.failure))
        if ended:
            connection.finished.set()

    def _apply(self, assignment: Assignment) -> None:
        tracker = self._alarm.tracker
        tracker.sensitivity, self._processor.eager = assignment.sensitivity, assignment.eager
        if assignment.zones != tracker.zones.polygons:
            tracker.zones = Zones(assignment.zones)
        self._incidents.apply(assignment)
        self._health.clock = datetime.now() if self._address.live else None
        if assignment.accepted != self._accepted:
            self._accepted = assignment.accepted
            self._health.accept()

    def _look(self, connection: Connection, hurried: bool, ended: bool) -> None:
        buffer, sampler, processor = connection.buffer, connection.sampler, self._processor
        processor.start, before = connection.start, processor.count
        packets, connection.next = buffer.read(connection.next)
        for finding in processor.take(sampler, packets, hurried):
            self._incidents.found(finding, buffer)
        for finding in processor.process(sampler.finish() if ended else ()):
            self._incidents.found(finding, buffer)
        if (frame := processor.latest) and (looks := processor.count - before):
            self._watchdog.looked()
            pixels = frame.small if processor.whole is None else processor.whole
            picture = Picture(pixels, frame.size, self._incidents.shown(frame.detections))
            followed, attentive = self._incidents.followed(), self._alarm.attentive
            self._link.report(Looked(picture, looks, attentive, self._fault(), followed, ended))
            if (views := self._health.views).version != self._reported_version:
                self._reported_version = views.version
                self._link.report(
                    ViewsLearned(self._health.learned(), picture if views.at_home else None)
                )
            buffer.forget_before(self._earliest_fire(connection) - BEFORE_SECONDS)

    def _fault(self) -> tuple[str, str] | None:
        if self._watchdog.too_slow or (self._was_slow and self._processor.rhythm.seconds is None):
            return "slow", SLOW
        return (kind, CAUSES[kind]) if (kind := self._health.view_fault) else None

    def _earliest_fire(self, connection: Connection) -> float:
        """When a fire that has no clip yet may turn out to have started."""
        latest = connection.sampler.sampled
        recorded = {track for incident in self._alarm.open for track in incident.tracks}
        rising = (t for t in self._alarm.tracker.tracks if t.evidence and t not in recorded)
        starts = [track.rising_since - connection.start for track in rising]
        return max(min([latest, *starts]), latest - 10 * UNSEEN_SECONDS)

    def _run_drill(self, key: str | None, buffer: PacketBuffer) -> None:
        if key != (self._drill and self._drill[0]):
            self._drill = (key, DrillRun(self._alarm, self._pipeline)) if key else None
            self._drill_alarm = None
        if key and self._drill:
            self._drill_alarm = self._drill_alarm or self._drill[1].advance(buffer)
            # It may be a real flame that the drill saw, and that must not go out as a drill.
            rising = any(track.evidence for track in self._alarm.tracker.tracks)
            if self._drill_alarm and self._health.clear and not rising:
                self._incidents.alarmed(key, self._drill_alarm, buffer, drill=True)
                self._drill_alarm = None
