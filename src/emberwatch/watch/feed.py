"""One camera's connection: reading it, reconnecting, and asking for turns."""

from collections.abc import Collection
from time import monotonic

from emberwatch.errors import InputError, internal_error
from emberwatch.media.address import Address
from emberwatch.media.live import arrivals, connect
from emberwatch.media.tape import Tape
from emberwatch.pipeline.health import Ailment
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.lookout import Connection, Lookout
from emberwatch.watch.observer import Observer
from emberwatch.watch.turns import Turns

_RETRY_SECONDS = (0.5, 2.0)
_REFUSED_RETRY_SECONDS = 30.0
"""Cameras lock an account after a few wrong passwords in a row."""
_BLIND_SECONDS = 9.0
_FIRST_PICTURE_SECONDS = 35.0


class Feed:
    def __init__(
        self,
        address: Address,
        ignored: Collection[Ailment],
        observer: Observer,
        sentry: Sentry,
        turns: Turns,
    ) -> None:
        self.lookout = Lookout(observer, sentry, ignored)
        self._address = address
        self._observer = observer
        self._stop = observer.stop
        self._turns = turns

    def run(self) -> None:
        """A file is played once, in real time. A live source is reconnected to for ever."""
        while not self._stop.is_set():
            error, before = None, self.lookout.connection
            try:
                self._read()
            except InputError as raised:
                error = raised
            except Exception as raised:
                # A fault of ours on one stream must not leave that camera silently unwatched.
                error = InputError(self._address.shown, internal_error(raised))
            if self._stop.is_set():
                break
            cause = error.cause if error else "the stream ended"
            if error or self._address.live:
                self._observer.lost(cause)
            self._await_last_looks()
            if not self._address.live:
                self._observer.finished(error)
                break
            connection = self.lookout.connection
            worked = bool(connection and connection is not before and connection.looks.latest)
            refused = "401" in cause or "403" in cause
            self._stop.wait(_REFUSED_RETRY_SECONDS if refused else _RETRY_SECONDS[not worked])

    def _read(self) -> None:
        with connect(self._address) as video:
            video.prepare_for_clips()
            tape = Tape(video.coding)
            connection = self.lookout.connect(tape, video.decoder)
            self._observer.heard()
            try:
                for packet in arrivals(video, self._stop):
                    if packet:
                        tape.add(packet)
                        continue
                    self._observer.heard()
                    self._require_pictures(connection)
                    self._turns.ask(self.lookout.turn)
            finally:
                tape.ended = True
                self._turns.ask(self.lookout.turn)
            if not self._address.live:
                self._await_last_looks()
                video.require_frames()

    def _await_last_looks(self) -> None:
        connection = self.lookout.connection
        while connection and not (connection.finished.wait(0.2) or self._stop.is_set()):
            pass

    def _require_pictures(self, connection: Connection) -> None:
        if connection.failure:
            raise InputError(self._address.shown, connection.failure)
        patient = self._turns.hurried or self._turns.lag_seconds > 1 or not connection.looks.latest
        limit = _FIRST_PICTURE_SECONDS if patient else _BLIND_SECONDS
        if self._address.live and monotonic() - connection.seen_at > limit:
            raise InputError(self._address.shown, "no frame could be decoded")
