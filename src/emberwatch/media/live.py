"""A camera's packets as they arrive, for as little CPU as that can be done with."""

import math
from collections.abc import Iterator
from contextlib import suppress
from threading import Event
from time import monotonic

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.decoder import Frame, Packet
from emberwatch.media.http_pictures import HttpPictures, NotPicturesError
from emberwatch.media.rtsp_login import unsupported_digest
from emberwatch.media.video import TIMEOUT_SECONDS, LoginRefusedError, Video

_NAP_SECONDS = 0.3
_BLOCKED_SECONDS = 0.008
_CAUGHT_UP_SECONDS = 0.15
_LATE_SECONDS = 1.0
_CLOCK_DRIFT = 0.01
_STILLS_APART_SECONDS = 0.19
_STILLS = {"mjpeg", "png", "rawvideo", "bmp", "webp"}


def connect(address: Address, timeout: float = TIMEOUT_SECONDS, pin: str | None = None) -> Video:
    """`pin` is from `check_certificate`."""
    if address.http:
        with suppress(NotPicturesError):
            return HttpPictures(address, timeout, pin)
    try:
        return Video(address, timeout=timeout)
    except LoginRefusedError:
        if address.scheme.startswith("rtsp") and (cause := unsupported_digest(address, timeout)):
            raise LoginRefusedError(address.shown, cause) from None
        raise


def arrivals(video: Video, stop: Event) -> Iterator[Packet | None]:
    """Packets, and `None` whenever there are no more for the moment. A file plays in real time."""
    if not video.address.live:
        source = _played(video, stop)
    elif video.coding.codec.name in _STILLS:
        source = _stills(video)
    else:
        source = _in_gulps(video, stop)
    for item in source:
        if stop.is_set():
            return
        yield item


def live_frames(video: Video) -> Iterator[Frame | None]:
    """Every frame, or `None` for one that is late because the caller is slow."""
    least_delay, start = math.inf, monotonic()
    for packet in video.packets():
        now = monotonic()
        for frame in video.decoder.decode(packet):
            # Whole pictures come with no times of their own.
            stills = video.address.http and video.coding.codec.name in _STILLS
            delay = now * (1 - _CLOCK_DRIFT) - frame.time
            least_delay = min(least_delay, delay)
            late = not stills and delay - least_delay > _LATE_SECONDS
            yield None if late else frame._replace(time=now - start) if stills else frame
    raise InputError(video.address.shown, "the stream ended")


def _played(video: Video, stop: Event) -> Iterator[Packet | None]:
    start = monotonic()
    for packet in video.packets():
        if (early := start + packet.time - monotonic()) > 0:
            yield None
            stop.wait(max(early, 0.1))
        yield packet


def _in_gulps(video: Video, stop: Event) -> Iterator[Packet | None]:
    """Waking for every packet costs more than the looks do, so nap when the socket runs dry."""
    least_delay, asked = math.inf, monotonic()
    paused = asked
    for packet in video.packets():
        now = monotonic()
        yield packet
        # A read also blocks when the CPU is busy. Napping then would let a backlog grow.
        delay = now * (1 - _CLOCK_DRIFT) - video.seconds
        least_delay = min(least_delay, delay)
        dry = now - asked > _BLOCKED_SECONDS and delay - least_delay < _CAUGHT_UP_SECONDS
        if dry or now - paused > 2 * _NAP_SECONDS:
            yield None
            stop.wait(_NAP_SECONDS * (dry and not video.over_udp))
            paused = monotonic()
        asked = monotonic()


def _stills(video: Video) -> Iterator[Packet | None]:
    """Five whole pictures a second, timed by their arrival: HTTP gives them no times."""
    start, last = monotonic(), -math.inf
    for packet in video.packets():
        if (time := monotonic() - start) - last >= _STILLS_APART_SECONDS:
            last, packet.data.pts = time, None
            yield Packet(time, True, packet.data)
            yield None
