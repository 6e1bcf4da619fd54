"""A camera's turns: its new packets through the pipeline, and what they show to the office."""

from dataclasses import dataclass, field
from threading import Event
from time import monotonic

from emberwatch.errors import internal_error
from emberwatch.media.decoder import Decoder
from emberwatch.media.tape import Tape
from emberwatch.pipeline.health import Health
from emberwatch.pipeline.looks import UNSEEN_SECONDS, Looks, Sight
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.drill import Drill
from emberwatch.watch.office import Office
from emberwatch.watch.records.recorder import BEFORE_SECONDS
from emberwatch.watch.reporter import Reporter
from emberwatch.watch.settings.model import CameraSettings


@dataclass
class Connection:
    tape: Tape
    looks: Looks
    start: float
    next: int = 0
    failure: str | None = None
    finished: Event = field(default_factory=Event)


class Lookout:
    """It outlasts connections, so that one fire stays one incident."""

    def __init__(self, camera: CameraSettings, sentry: Sentry, office: Office) -> None:
        self._sentry = sentry
        self.alarm = sentry.new_alarm()
        self.health = Health(camera.ignore_faults)
        self.reporter = Reporter(camera.name, self.alarm, office)
        self.connection: Connection | None = None
        self.drill: Drill | None = None
        self.sight: Sight | None = None
        self.seen_at = monotonic()
        self.eager_until = 0.0
        self.looks = 0

    def connect(self, tape: Tape, decoder: Decoder) -> Connection:
        last = self.connection
        start = last.start + max(last.looks.looked, 0) + 1 if last else 0
        looks = Looks(decoder, self._sentry.detector, self.alarm, self.health, start)
        self.connection = Connection(tape, looks, start)
        return self.connection

    def turn(self, hurried: bool) -> None:
        connection = self.connection
        if connection is None or connection.finished.is_set():
            return
        ended = connection.tape.ended
        try:
            self._look(connection, hurried, ended)
        except Exception as error:
            connection.failure = internal_error(error)
        if ended:
            connection.finished.set()

    def _look(self, connection: Connection, hurried: bool, ended: bool) -> None:
        tape, looks, before = connection.tape, connection.looks, connection.looks.count
        looks.eager = monotonic() < self.eager_until
        packets, connection.next = tape.read(connection.next)
        for finding in looks.take(packets, hurried):
            self.reporter.report(finding, tape)
        for finding in looks.finish() if ended else ():
            self.reporter.report(finding, tape)
        if looks.latest and looks.count > before:
            self.sight, self.seen_at = looks.latest, monotonic()
            self.looks += looks.count - before
            self.reporter.follow(looks.latest)
            tape.forget_before(self._earliest_fire(connection) - BEFORE_SECONDS)
        if drill := self.drill:
            drill.advance(tape)

    def _earliest_fire(self, connection: Connection) -> float:
        """When a fire that has yet to alarm may turn out to have started."""
        alarmed = {track for incident in self.alarm.open for track in incident.tracks}
        rising = (t for t in self.alarm.tracker.tracks if t.evidence and t not in alarmed)
        starts = [track.rising_since - connection.start for track in rising]
        latest = connection.looks.looked
        return max(min([latest, *starts]), latest - 10 * UNSEEN_SECONDS)
