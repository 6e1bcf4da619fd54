"""One camera's connection: reading it, reconnecting, and saying when it cannot see."""

from threading import Event
from time import monotonic
from typing import Any, Literal

from emberwatch.errors import InputError, internal_error
from emberwatch.media.live import arrivals, connect
from emberwatch.media.tape import Tape
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.lookout import Connection, Lookout
from emberwatch.watch.office import Office
from emberwatch.watch.settings.model import CameraSettings
from emberwatch.watch.turns import Turns

_RETRY_SECONDS = (0.5, 2.0)
_REFUSED_RETRY_SECONDS = 30.0
"""Cameras lock an account after a few wrong passwords in a row."""
_SILENT_SECONDS = 9.0
_BLIND_SECONDS = 9.0
_FIRST_PICTURE_SECONDS = 35.0
_AILMENTS = {
    "frozen": "the picture has stopped changing",
    "covered": "the picture has no detail: the lens may be covered",
}


class Camera:
    def __init__(
        self, settings: CameraSettings, sentry: Sentry, office: Office, turns: Turns
    ) -> None:
        self.settings = settings
        self.name = settings.name
        self.address = settings.address()
        self.lookout = Lookout(settings, sentry, office)
        self.stop = Event()
        self.online = False
        self.ended = False
        self.error: InputError | None = None
        """Why a file could not be played to its end."""
        self._office = office
        self._turns = turns
        self._heard_at = monotonic()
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
        return "checking" if self.lookout.alarm.attentive else "quiet"

    def run(self) -> None:
        """A file is played once, in real time. A live source is reconnected to for ever."""
        while not self.stop.is_set():
            error = None
            try:
                self._read()
            except InputError as raised:
                error = raised
            except Exception as raised:
                # A fault of ours on one stream must not leave that camera silently unwatched.
                error = InputError(self.address.shown, internal_error(raised))
            if self.stop.is_set():
                break
            was_healthy, cause = self._healthy, error.cause if error else "the stream ended"
            if error or self.address.live:
                self._fault("offline", cause)
            self._await_last_looks()
            if not self.address.live:
                self.error = error
                break
            refused = "401" in cause or "403" in cause
            self.stop.wait(_REFUSED_RETRY_SECONDS if refused else _RETRY_SECONDS[not was_healthy])
        self.ended = True

    def _read(self) -> None:
        with connect(self.address) as video:
            video.prepare_for_clips()
            tape = Tape(video.coding)
            connection = self.lookout.connect(tape, video.decoder)
            self.lookout.seen_at = self._heard_at = monotonic()
            try:
                for packet in arrivals(video, self.stop):
                    if packet:
                        tape.add(packet)
                        continue
                    self._heard_at = monotonic()
                    self._require_pictures(connection)
                    self._turns.ask(self._turn)
            finally:
                tape.ended = True
                self._turns.ask(self._turn)
            if not self.address.live:
                self._await_last_looks()
                video.require_frames()

    def _await_last_looks(self) -> None:
        connection = self.lookout.connection
        while connection and not (connection.finished.wait(0.2) or self.stop.is_set()):
            pass

    def _require_pictures(self, connection: Connection) -> None:
        if connection.failure:
            raise InputError(self.address.shown, connection.failure)
        patient = self._turns.hurried or self._turns.lag_seconds > 1 or not connection.looks.latest
        limit = _FIRST_PICTURE_SECONDS if patient else _BLIND_SECONDS
        if self.address.live and monotonic() - self.lookout.seen_at > limit:
            raise InputError(self.address.shown, "no frame could be decoded")

    def _turn(self, hurried: bool) -> None:
        if self.stop.is_set():
            return
        connection, looks = self.lookout.connection, self.lookout.looks
        self.lookout.turn(hurried)
        if not connection or self.stop.is_set() or self.lookout.looks == looks:
            return
        with self._office.journal.change():
            if not self.online:
                self.online = True
                self._office.journal.log("online", self.name)
            if connection.tape.ended:
                self._escalate()
                return
            if ailment := self.lookout.health.ailment:
                self._fault(ailment, _AILMENTS[ailment])
            elif not self._healthy:
                self._healthy = True
                self._escalated.clear()
                self._office.faults.resolve(self.name)

    def check(self) -> None:
        """From another thread, as a name lookup or a webcam can hang without a timeout."""
        waited = monotonic() - self._heard_at
        if self.address.live and waited > _SILENT_SECONDS * (1 if self.online else 1.5):
            self._fault("offline", "no video is arriving")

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
