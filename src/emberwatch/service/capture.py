"""One camera's connection: reading its packets into a buffer, and reconnecting."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event
from time import monotonic

from emberwatch.address import Address
from emberwatch.errors import InputError, internal_error
from emberwatch.media.live import arrivals, connect
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.video import TIMEOUT_SECONDS, StalledError
from emberwatch.pipeline.frame_sampler import LOOK_SECONDS, FrameSampler
from emberwatch.service.reports import Finished, Lost, Report
from emberwatch.service.watchdog import Watchdog

_RETRY_SECONDS = (0.5, 2.0)
_REFUSED_RETRY_SECONDS = 30.0
"""Cameras lock an account after a few wrong passwords in a row."""


@dataclass
class Connection:
    buffer: PacketBuffer
    sampler: FrameSampler
    start: float
    """Where its stream begins on the camera's clock, which runs on through reconnections."""
    next: int = 0
    failure: str | None = None
    """Set it to have the connection dropped."""
    finished: Event = field(default_factory=Event)
    """Its last packets have been looked at."""


class Capture:
    def __init__(
        self,
        address: Address,
        watchdog: Watchdog,
        arrived: Callable[[], None],
        report: Callable[[Report], None],
        stop: Event,
    ) -> None:
        self.connection: Connection | None = None
        self._address = address
        self._watchdog = watchdog
        self._arrived = arrived
        self._report = report
        self._stop = stop
        self._began = monotonic()

    def run(self) -> None:
        """A file is played once, in real time. A live source is reconnected to for ever."""
        timeout = TIMEOUT_SECONDS
        while not self._stop.is_set():
            error, before = None, self.connection
            try:
                self._read(timeout)
            except InputError as raised:
                error = raised
            except Exception as raised:
                # A fault of ours on one stream must not leave that camera silently unwatched.
                error = InputError(self._address.shown, internal_error(raised))
            self._await_last_looks()
            if self._stop.is_set():
                break
            if isinstance(error, StalledError) and timeout < self._watchdog.timeout:
                timeout = self._watchdog.timeout
                continue  # It may only be slow. If it is not, the watchdog says so.
            timeout = min(timeout, self._watchdog.timeout)
            cause = error.cause if error else "the stream ended"
            if error or self._address.live:
                self._report(Lost(cause))
            if not self._address.live:
                self._report(Finished(error))
                break
            now = self.connection
            worked = bool(now and now is not before and now.sampler.sampled >= 0)
            refused = "401" in cause or "403" in cause
            self._stop.wait(_REFUSED_RETRY_SECONDS if refused else _RETRY_SECONDS[not worked])

    def _read(self, timeout: float) -> None:
        with connect(self._address, timeout) as video:
            video.prepare_for_clips()
            buffer, start = PacketBuffer(video.coding), monotonic() - self._began
            if last := self.connection:
                start = max(start, last.start + last.sampler.sampled + LOOK_SECONDS)
            self.connection = connection = Connection(buffer, FrameSampler(video.decoder), start)
            self._watchdog.connected()
            try:
                for packet in arrivals(video, self._stop):
                    if packet:
                        buffer.add(packet)
                        if packet.keyframe:
                            self._watchdog.keyframe()
                    elif connection.failure:
                        raise InputError(self._address.shown, connection.failure)
                    else:
                        self._watchdog.heard()
                        self._arrived()
            finally:
                buffer.ended = True
                self._arrived()
            if not self._address.live:
                self._await_last_looks()
                video.require_frames()

    def _await_last_looks(self) -> None:
        connection = self.connection
        while connection and not (connection.finished.wait(0.2) or self._stop.is_set()):
            pass
