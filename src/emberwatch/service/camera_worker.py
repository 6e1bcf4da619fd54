"""A camera's turns: its new packets through the pipeline, and what they show to its observer."""

from collections.abc import Collection
from dataclasses import dataclass, field
from threading import Event
from time import monotonic

from emberwatch.errors import internal_error
from emberwatch.media.clip_recorder import BEFORE_SECONDS
from emberwatch.media.decoder import Decoder
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.frame_processor import FrameProcessor
from emberwatch.pipeline.frame_sampler import UNSEEN_SECONDS
from emberwatch.pipeline.health import Health, ViewFault
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.reports import Observer, View

_CLIP_ASKED_WITHIN_SECONDS = 5.0


@dataclass
class Connection:
    buffer: PacketBuffer
    looks: FrameProcessor
    start: float
    next: int = 0
    failure: str | None = None
    seen_at: float = field(default_factory=monotonic)
    finished: Event = field(default_factory=Event)


class CameraWorker:
    """It outlasts connections, so that one fire stays one incident."""

    def __init__(
        self, observer: Observer, pipeline: Pipeline, ignored: Collection[ViewFault]
    ) -> None:
        self._observer = observer
        self._pipeline = pipeline
        self._alarm = observer.alarm
        self._health = Health(ignored)
        self.connection: Connection | None = None

    def connect(self, buffer: PacketBuffer, decoder: Decoder) -> Connection:
        last = self.connection
        start = last.start + max(last.looks.sampler.sampled, 0) + 1 if last else 0
        looks = FrameProcessor(decoder, self._pipeline.detector, self._alarm, self._health, start)
        self.connection = Connection(buffer, looks, start)
        return self.connection

    def turn(self, hurried: bool) -> None:
        connection = self.connection
        if connection is None or connection.finished.is_set() or self._observer.stop.is_set():
            return
        ended = connection.buffer.ended
        try:
            self._look(connection, hurried, ended)
        except Exception as error:
            connection.failure = internal_error(error)
        if ended:
            connection.finished.set()

    def _look(self, connection: Connection, hurried: bool, ended: bool) -> None:
        buffer, looks, before = connection.buffer, connection.looks, connection.looks.count
        observer = self._observer
        looks.eager = observer.eager
        packets, connection.next = buffer.read(connection.next)
        for finding in looks.take(packets, hurried):
            observer.found(finding, buffer)
        for finding in looks.finish() if ended else ():
            observer.found(finding, buffer)
        if looks.latest and (count := looks.count - before):
            connection.seen_at = monotonic()
            observer.saw(
                View(looks.latest, looks.whole, count, self._health.view_fault, buffer.ended)
            )
            buffer.forget_before(self._earliest_fire(connection) - BEFORE_SECONDS)
        if (drill_run := observer.drill_run) and (drawn := drill_run.advance(buffer)):
            observer.rehearsed(drawn, buffer)

    def _earliest_fire(self, connection: Connection) -> float:
        """When a fire that has no clip yet may turn out to have started."""
        latest = connection.looks.sampler.sampled
        asked = connection.start + latest - _CLIP_ASKED_WITHIN_SECONDS
        filmed = {track for each in self._alarm.open if each.alarm < asked for track in each.tracks}
        rising = (t for t in self._alarm.tracker.tracks if t.evidence and t not in filmed)
        starts = [track.rising_since - connection.start for track in rising]
        return max(min([latest, *starts]), latest - 10 * UNSEEN_SECONDS)
