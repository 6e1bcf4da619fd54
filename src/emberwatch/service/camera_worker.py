"""Watching one camera: its new packets through the pipeline, and what they show into reports."""

import math
from datetime import datetime
from time import monotonic

from emberwatch.alarm.zones import Zones
from emberwatch.errors import internal_error
from emberwatch.media.clip_recorder import BEFORE_SECONDS
from emberwatch.media.decoder import Decoder
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.drill import DrillRun
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.pipeline.frame_sampler import LOOK_SECONDS, UNSEEN_SECONDS, FrameSampler
from emberwatch.pipeline.health import CAUSES, Health
from emberwatch.pipeline.look_alikes import LookAlikes
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.capture import Capture, Connection
from emberwatch.service.incident_reporter import IncidentReporter
from emberwatch.service.job_queue import JobQueue
from emberwatch.service.main_slots import MainSlots
from emberwatch.service.reports import Assignment, Bug, CameraLink, Looked, Picture, ViewsLearned
from emberwatch.service.streams import Streams, main_fault
from emberwatch.service.watchdog import SLOW


class CameraWorker:
    """The camera's alarm runs here, and nowhere else."""

    def __init__(
        self,
        link: CameraLink,
        pipeline: Pipeline,
        jobs: JobQueue,
        slots: MainSlots,
        first_check: float = 0,
    ) -> None:
        """A pair's main stream is first opened after `first_check` seconds."""
        assignment, resumed = link.assignment(), link.resumed()
        self._link = link
        self._pipeline = pipeline
        self._jobs = jobs
        self._live = assignment.address.live
        self._alarm = pipeline.new_alarm()
        self._health = Health(assignment.ignore_faults, resumed.learned, resumed.fault)
        self._resumed_fault = resumed.fault
        self._accepted, self._reported_version = assignment.accepted, 0
        self._processor = pipeline.new_processor(self._alarm, self._health)
        if resumed.look_alikes:
            self._processor.look_alikes = LookAlikes(resumed.look_alikes, pipeline.second_look)
        first_check *= resumed.fault != "main_stream"
        self._main = pipeline.new_main_stream(self._alarm, first_check)
        self._incidents = IncidentReporter(self._alarm, resumed, link.report)
        self._drill: tuple[str, DrillRun] | None = None
        self._drill_alarm: Finding | None = None
        self._watched: Connection | None = None
        self._began, self._looked_at = monotonic(), -math.inf
        self.streams = Streams(link, self._processor.rhythm, slots, lambda: jobs.ask(self._work))

    def tick(self) -> None:
        """Call it about twice a second, and once more after its streams are closed."""
        self._incidents.advance_clips(last=self.streams.stop.is_set())
        lag = self._jobs.lag_seconds
        self.streams.tick(busy=self._jobs.hurried or lag > 1, starved=lag > 3)

    def _work(self, hurried: bool) -> None:
        streams = self.streams
        if streams.stop.is_set():
            return
        captures = streams.first, streams.main
        watched = captures[streams.standing_in]
        for capture in filter(None, captures):
            if not (connection := capture.connection) or connection.finished.is_set():
                continue
            ended = connection.buffer.ended
            try:
                if capture is watched:
                    assignment = self._link.assignment()
                    self._apply(assignment)
                    self._look(capture, connection, hurried, ended)
                    self._run_drill(assignment.drill, connection.buffer)
                elif capture is streams.first:
                    _try_pictures(capture, connection)
            except Exception as error:
                connection.failure = internal_error(error)
                self._link.report(Bug(connection.failure))
            if ended:
                connection.finished.set()

    def _apply(self, assignment: Assignment) -> None:
        tracker = self._alarm.tracker
        tracker.sensitivity, self._processor.eager = assignment.sensitivity, assignment.eager
        if assignment.zones != tracker.zones.zones:
            tracker.zones = Zones(assignment.zones, tracker.zones.view)
        self._incidents.apply(assignment)
        self._health.clock = datetime.now() if self._live else None
        if assignment.accepted != self._accepted:
            self._accepted = assignment.accepted
            self._health.accept()

    def _turn_to(self, connection: Connection) -> None:
        """The camera's clock runs on from one connection to the next."""
        buffer, first = connection.buffer, 0.0
        if self.streams.paired:  # What the other stream has shown need not be looked at again.
            connection.next = buffer.number_at(math.inf)
            connection.sampler = FrameSampler(Decoder(buffer.coding))
            first = next((packet.time for packet in buffer.read(connection.next)[0]), 0)
        start = max(connection.opened - self._began, self._looked_at + LOOK_SECONDS - first)
        self._watched, self._processor.start = connection, start

    def _look(self, capture: Capture, connection: Connection, hurried: bool, ended: bool) -> None:
        if connection is not self._watched:
            self._turn_to(connection)
        buffer, sampler, processor = connection.buffer, connection.sampler, self._processor
        on_main, before = capture is not self.streams.first, processor.count
        processor.main = self._main if self.streams.paired and not on_main else None
        main_buffer = self._advance_main(buffer, hurried) if processor.main else None
        packets, connection.next = buffer.read(connection.next)
        for finding in processor.take(sampler, packets, hurried):
            self._incidents.found(finding, buffer)
        for finding in processor.process(sampler.finish() if ended else ()):
            self._incidents.found(finding, buffer)
        if processor.main:
            self.streams.want_main(self._main.wanted, self._main.needed, hurried)
        if not ((frame := processor.latest) and (looks := processor.count - before)):
            return
        self._looked_at = processor.start + frame.time
        self.streams.main_delivered() if on_main else capture.delivered()
        self.streams.note_view(self._health.view_fault, on_main)
        pixels = frame.small if processor.whole is None else processor.whole
        picture = Picture(pixels, frame.size, self._incidents.shown(frame.detections))
        if main_buffer and processor.sharp is not None:
            sharp = Picture(processor.sharp, frame.size, picture.boxes, quality=95)
            self._incidents.add_main_stream(main_buffer, sharp)
        followed, views = self._incidents.followed(), self._health.views
        attentive, fault = self._alarm.attentive, self._fault(capture)
        self._link.report(Looked(picture, looks, attentive, fault, followed, ended, views.number))
        if views.version != self._reported_version:
            self._reported_version = views.version
            learned = self._health.learned()
            self._link.report(ViewsLearned(learned, picture if views.at_home else None))
        buffer.forget_before(self._earliest_fire(connection) - BEFORE_SECONDS)

    def _advance_main(self, watched: PacketBuffer, hurried: bool) -> PacketBuffer | None:
        connection = (main := self.streams.main) and main.connection
        buffer = connection.buffer if connection and not connection.buffer.ended else None
        now = self._processor.start + watched.latest
        self._main.advance(now, buffer, self._processor.eager, hurried)
        if buffer and self._main.decoded:
            self.streams.main_delivered()
        return buffer

    def _fault(self, watched: Capture) -> tuple[str, str] | None:
        unmeasured = self._resumed_fault == "slow" and self._processor.rhythm.seconds is None
        if watched.watchdog.too_slow or unmeasured:
            return "slow", SLOW
        if kind := self._health.view_fault:
            return kind, CAUSES[kind]
        cause = self._main.fault
        if self._resumed_fault == "main_stream" and self.streams.paired and not self._main.size:
            cause = "it has sent no picture since the start"
        return self.streams.fault() or (main_fault(cause) if cause else None)

    def _earliest_fire(self, connection: Connection) -> float:
        """When a fire that has no clip yet may turn out to have started."""
        latest = connection.sampler.sampled
        recorded = {track for incident in self._alarm.open for track in incident.tracks}
        rising = (t for t in self._alarm.tracker.tracks if t.evidence and t not in recorded)
        starts = [track.rising_since - self._processor.start for track in rising]
        return max(min([latest, *starts]), latest - 10 * UNSEEN_SECONDS)

    def _run_drill(self, key: str | None, buffer: PacketBuffer) -> None:
        if key != (self._drill and self._drill[0]):
            known = self._processor.look_alikes
            self._drill = (key, DrillRun(self._alarm, self._pipeline, known)) if key else None
            self._drill_alarm = None
        if key and self._drill:
            self._drill_alarm = self._drill_alarm or self._drill[1].advance(buffer)
            # It may be a real flame that the drill saw, and that must not go out as a drill.
            rising = any(track.evidence for track in self._alarm.tracker.tracks)
            if self._drill_alarm and self._health.clear and not rising:
                self._incidents.alarmed(key, self._drill_alarm, buffer, drill=True)
                self._drill_alarm = None


def _try_pictures(capture: Capture, connection: Connection) -> None:
    """A sub-stream takes over again only once it is seen to decode."""
    packets, connection.next = connection.buffer.read(connection.next)
    if list(connection.sampler.sample(packets, lambda: False)):
        capture.delivered()
        connection.buffer.forget_before(connection.sampler.sampled - BEFORE_SECONDS)
