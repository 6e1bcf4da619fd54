"""A camera's one or two streams: which are open, which is watched, and what is wrong with them."""

import math
from collections.abc import Callable
from functools import partial
from threading import Event, RLock, Thread
from time import monotonic

from emberwatch.address import Address
from emberwatch.discovery.onvif import find_channel
from emberwatch.errors import InputError, internal_error
from emberwatch.media.video import LoginRefusedError
from emberwatch.pipeline.health import CAUSES
from emberwatch.pipeline.rhythm import Rhythm
from emberwatch.service.capture import Capture, lost_by, seconds_until_retry
from emberwatch.service.main_slots import MainSlots
from emberwatch.service.reports import CameraLink, Lost, Report
from emberwatch.service.watchdog import Watchdog

_BLIND = ("frozen", "no_signal", "covered")
_BLIND_RETRY_SECONDS, _BLIND_TRIAL_SECONDS = 600.0, 60.0
_SETTLING_SECONDS = 6.0
"""Until then, a fault may be left over from the other stream's pictures."""
_LOOKUP_RETRY_SECONDS = 10.0


class Streams:
    """A pair's main stream is open only while it is wanted, or stands in for the sub-stream."""

    def __init__(
        self, link: CameraLink, rhythm: Rhythm, slots: MainSlots, arrived: Callable[[], None]
    ) -> None:
        self._slots = slots
        self._link, self._rhythm, self._arrived = link, rhythm, arrived
        self.stop = Event()
        self.thread = Thread(target=self._run, name="capture", daemon=True)
        self.first: Capture | None = None
        """The only stream, or a pair's sub-stream."""
        self.main: Capture | None = None
        self._main_address: Address | None = None
        self._main_lost: Lost | None = None
        self._main_wanted = False
        self._blind: str | None = None
        """Why the sub-stream's pictures are of no use."""
        self._blind_until, self._on_main_since = -math.inf, math.inf
        self._lock = RLock()

    @property
    def paired(self) -> bool:
        return self._main_address is not None

    @property
    def standing_in(self) -> bool:
        """Whether the main stream is the one to watch."""
        unusable = self.first and (self.first.lost or monotonic() < self._blind_until)
        return bool(unusable and self.main and self.main.connection and not self.main.lost)

    def fault(self) -> tuple[str, str] | None:
        """Of one stream of a pair."""
        if self.paired and self.first and (cause := self._blind or (self.first.lost or [None])[0]):
            return "sub_stream", f"its sub-stream has failed ({cause}); the main stream is watched"
        if lost := self._main_lost:
            return main_fault(lost.cause)
        return None

    def want_main(self, wanted: bool, urgent: bool, hurried: bool) -> None:
        """It waits for its turn."""
        with self._lock:
            if wanted and not (self._main_lost or self.stop.is_set()):
                wanted = self._slots.ask(self, urgent, hurried)
            else:
                self._slots.release(self)
            self._main_wanted = wanted
            self._open_or_close_main()

    def main_delivered(self) -> None:
        if main := self.main:
            main.delivered()
            self._main_lost = main.lost

    def note_view(self, fault: str | None, on_main: bool) -> None:
        """A recorder may freeze one stream alone. If both are blind, it is the camera that is."""
        now, blind = monotonic(), fault in _BLIND
        if not self.paired or (self.first and self.first.lost):
            return
        self._on_main_since = min(self._on_main_since, now) if on_main else math.inf
        if blind and now - self._on_main_since > _SETTLING_SECONDS:
            self._blind, self._blind_until = None, now + _SETTLING_SECONDS
        elif blind:
            self._blind, self._blind_until = CAUSES[fault or ""], now + _BLIND_RETRY_SECONDS
        elif now > self._blind_until + _BLIND_TRIAL_SECONDS:
            self._blind = None

    def tick(self, busy: bool, starved: bool) -> None:
        for capture in (self.first, self.main):
            if capture and not self.stop.is_set():
                capture.check(busy, starved)
        self._open_or_close_main()

    def close(self) -> None:
        with self._lock:
            self.stop.set()
            self._slots.release(self)
            for capture in filter(None, (self.first, self.main)):
                capture.stop.set()

    def _run(self) -> None:
        if not (addresses := self._addresses()):
            return
        with self._lock:
            main, sub = addresses
            self._main_address, self.first = sub and main, self._capture(sub or main, is_main=False)
            if self.stop.is_set():
                return
        self.first.run()

    def _addresses(self) -> tuple[Address, Address | None] | None:
        assignment, refusals = self._link.assignment(), 0
        if assignment.address.scheme != "onvif":
            return assignment.address, assignment.sub_address
        while not self.stop.is_set():
            try:
                _, main, sub = find_channel(assignment.address)
                return main.address, sub.address if sub else None
            except InputError as error:
                self._link.report(lost_by(error))
                refusals += (refused := isinstance(error, LoginRefusedError))
                self.stop.wait(max(seconds_until_retry(refusals * refused), _LOOKUP_RETRY_SECONDS))
            except Exception as error:
                self._link.report(Lost(internal_error(error)))
                self.stop.wait(_LOOKUP_RETRY_SECONDS)
        return None

    def _capture(self, address: Address, is_main: bool) -> Capture:
        watchdog, report = Watchdog(self._rhythm, address.http), partial(self._report, is_main)
        return Capture(address, watchdog, self._link.assignment, self._arrived, report)

    def _open_or_close_main(self) -> None:
        with self._lock:
            if not (self._main_address and self.first) or self.stop.is_set():
                return
            if stand_in := self.first.lost or monotonic() < self._blind_until:
                self._slots.release(self)
            # One that has failed stays, so that its retries keep their pace.
            wanted = self._main_wanted or stand_in or self._main_lost
            if wanted and not self.main:
                self.main = self._capture(self._main_address, is_main=True)
                self.main.thread.start()
            elif self.main and not wanted:
                self.main.stop.set()
                self.main = None

    def _report(self, is_main: bool, report: Report) -> None:
        if not isinstance(report, Lost):
            return self._link.report(report)
        if is_main:
            self._main_lost = report
        # The camera is lost only while neither stream gives pictures.
        main, lost = self.main, self.first and self.first.lost
        if lost and not (main and main.watchdog.decoding and not main.lost):
            self._link.report(lost)
        return None


def main_fault(cause: str) -> tuple[str, str]:
    return "main_stream", f"its main stream has failed ({cause}), so small flames may be missed"
