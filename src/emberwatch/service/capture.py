"""One camera's connection: reading its packets into a buffer, and reconnecting."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event, Thread
from time import monotonic

from emberwatch.address import Address
from emberwatch.errors import InputError, internal_error
from emberwatch.media import tls
from emberwatch.media.live import arrivals, connect
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.video import TIMEOUT_SECONDS, LoginRefusedError, StalledError
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.service.reports import Assignment, Certificate, Finished, Lost, Report
from emberwatch.service.watchdog import UNDECODABLE, Watchdog

_RETRY_SECONDS = (0.5, 2.0)
_REFUSED_RETRY_SECONDS = (60.0, 35 * 60.0)
"""A camera that is starting may refuse once. After a few refusals it locks the account, usually
for half an hour, and each further attempt starts that anew."""


def seconds_until_retry(refusals: int, worked: bool = False) -> float:
    """`refusals` counts the logins that were refused since the last that was not."""
    return _REFUSED_RETRY_SECONDS[refusals > 1] if refusals else _RETRY_SECONDS[not worked]


def lost_by(error: InputError | None) -> Lost:
    kind = "certificate" if isinstance(error, tls.CertificateChangedError) else "offline"
    return Lost(error.cause if error else "the stream ended", kind)


@dataclass(eq=False)
class Connection:
    buffer: PacketBuffer
    sampler: FrameSampler
    opened: float = field(default_factory=monotonic)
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
        assignment: Callable[[], Assignment],
        arrived: Callable[[], None],
        report: Callable[[Report], None],
    ) -> None:
        self.connection: Connection | None = None
        self.lost: Lost | None = None
        """Why it gives no pictures. `delivered` ends that."""
        self.stop = Event()
        self.thread = Thread(target=self.run, name="capture", daemon=True)
        self.address = address
        self.watchdog = watchdog
        self._assignment = assignment
        self._arrived = arrived
        self._report = report
        self._refusals = 0

    def delivered(self) -> None:
        """Its present connection has given a picture."""
        self.watchdog.looked()
        if self.connection and not self.connection.buffer.ended:
            self.lost = None

    def check(self, busy: bool, starved: bool) -> None:
        """From another thread. While looks are `starved` of CPU, their lack is not the camera's."""
        lost = self.address.live and self.watchdog.check(busy)
        if lost and not (starved and lost.cause == UNDECODABLE):
            connected = self.connection and not self.connection.buffer.ended
            self._lose(lost if connected else self.lost or lost)  # That cause is the more telling.
            if lost.cause == UNDECODABLE and self.connection:
                self.connection.failure = lost.cause

    def _lose(self, lost: Lost) -> None:
        self.lost = lost
        self._report(lost)

    def run(self) -> None:
        """A file is played once, in real time. A live source is reconnected to for ever."""
        timeout = TIMEOUT_SECONDS
        while not self.stop.is_set():
            error, before = None, self.connection
            try:
                self._read(timeout)
            except InputError as raised:
                error = raised
            except Exception as raised:
                # A fault of ours on one stream must not leave that camera silently unwatched.
                error = InputError(self.address.shown, internal_error(raised))
            self._await_last_looks()
            if self.stop.is_set():
                break
            if isinstance(error, StalledError) and timeout < self.watchdog.timeout:
                timeout = self.watchdog.timeout
                continue  # It may only be slow. If it is not, the watchdog says so.
            timeout = min(timeout, self.watchdog.timeout)
            self._refusals += isinstance(error, LoginRefusedError)
            if error or self.address.live:
                self._lose(lost_by(error))
            if not self.address.live:
                self._report(Finished(error))
                break
            now = self.connection
            worked = bool(now and now is not before and now.sampler.sampled >= 0)
            refused = isinstance(error, LoginRefusedError)
            self.stop.wait(seconds_until_retry(self._refusals * refused, worked))

    def _trusted_certificate(self, timeout: float) -> str | None:
        if self.address.scheme not in tls.SCHEMES:
            return None
        pinned = self._assignment().pins.get(origin := self.address.origin)
        try:
            trusted = tls.check_certificate(self.address, pinned, timeout)
        except tls.CertificateChangedError as changed:
            self._report(Certificate(origin, changed.offered, trusted=False))
            raise
        if trusted != pinned:
            self._report(Certificate(origin, trusted, trusted=True))
        return trusted

    def _read(self, timeout: float) -> None:
        with connect(self.address, timeout, self._trusted_certificate(timeout)) as video:
            video.prepare_for_clips()
            video.coding.hardware, self._refusals = self._assignment().hardware, 0
            buffer = PacketBuffer(video.coding)
            self.connection = connection = Connection(buffer, FrameSampler(video.decoder))
            self.watchdog.connected()
            try:
                for packet in arrivals(video, self.stop):
                    if packet:
                        buffer.add(packet)
                        if packet.keyframe:
                            self.watchdog.keyframe()
                    elif connection.failure:
                        raise InputError(self.address.shown, connection.failure)
                    else:
                        self.watchdog.heard()
                        self._arrived()
            finally:
                buffer.ended = True
                self._arrived()
            if not self.address.live:
                self._await_last_looks()
                video.require_frames()

    def _await_last_looks(self) -> None:
        connection = self.connection
        while connection and not (connection.finished.wait(0.2) or self.stop.is_set()):
            pass
