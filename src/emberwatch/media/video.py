"""Video files and live streams, as packets that the caller may decode or skip."""

import errno
import math
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from time import monotonic
from types import TracebackType
from typing import Any, Self

import av

from emberwatch.address import Address
from emberwatch.errors import InputError, require_file
from emberwatch.media.decoder import Coding, Decoder, Frame, Packet

_CLOCK = re.compile(r"(\d+):(\d+):(\d+\.?\d*)")
_INDEXED = re.compile("mp4|matroska")
TIMEOUT_SECONDS = 6.0
NO_VIDEO = "no video is arriving"
MAX_MEGAPIXELS = 70
_MAX_STEP_BACK_SECONDS = 1.0
_MAX_LIVE_LEAP_SECONDS = 10.0
_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
# Working out a live stream's frame rate would hold up its first look by a second or more.
_LIVE_OPTIONS = _OPTIONS | {"fpsprobesize": "0", "threads": "1"}
_DESCRIBED_OPTIONS = {"probesize": "32", "skip_frame": "all"}
"""Most RTSP cameras describe their stream. Probing it would take fifty times the CPU."""
_UDP_OPTIONS = {"rtsp_transport": "udp", "buffer_size": "4000000"}


class StalledError(InputError):
    """A live source sent nothing in time."""


class LoginRefusedError(InputError):
    """Trying again soon may lock the account."""


def _own_copy(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    copy: av.Packet[Any] = av.Packet(bytes(packet))
    copy.pts, copy.is_keyframe = packet.pts, packet.is_keyframe
    return copy


class Video:
    """An open source. `threads` is for its decoder; 0 is one for each core."""

    def __init__(
        self, address: Address, threads: int = 1, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._timeout = timeout
        self.address = address
        self._described = address.scheme in ("rtsp", "rtsps")
        self.over_udp = False
        """Packets are then lost if they are not read at once."""
        if address.format and sys.platform != "linux":
            raise InputError(address.shown, "webcams work on Linux only; send it over RTSP")
        if not address.live:
            require_file(address.shown)
        try:
            self._container = self._open()
        except av.FFmpegError as error:
            raise self._explain(error, "truncated, or not a video") from None
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or not stream.codec_context:
            self._container.close()
            raise InputError(address.shown, "there is no video in it that can be decoded")
        if stream.width * stream.height > MAX_MEGAPIXELS * 10**6:
            self._container.close()
            raise InputError(address.shown, f"video may have at most {MAX_MEGAPIXELS} megapixels")
        self._stream = stream
        stream.codec_context.thread_count = threads
        stream.codec_context.thread_type = "AUTO"
        self.coding = Coding(stream)
        self.decoder = Decoder(self.coding, None if address.live else stream.codec_context)
        self._tick = float(stream.time_base or 1)
        self.rate: Fraction = stream.guessed_rate or stream.average_rate or Fraction(25)
        self._demuxed = self._demux()
        self.seconds = 0.0
        """How much has been read so far."""

    def _open(self) -> av.container.InputContainer:
        address, asked = self.address, monotonic()
        options = _LIVE_OPTIONS if address.live else _OPTIONS
        options = options | (_DESCRIBED_OPTIONS if self._described else {})
        try:
            container = av.open(
                address.target,
                format=address.format,
                options=options | (_UDP_OPTIONS if self.over_udp else {}),
                timeout=self._timeout if address.live else None,
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            # Some cameras refuse TCP, and others answer with UDP regardless, which is "invalid".
            mismatch = isinstance(error, av.InvalidDataError) and monotonic() - asked < 1
            refused = error.errno == errno.EPROTONOSUPPORT or mismatch
            if self.over_udp or address.scheme != "rtsp" or not refused:
                raise
            self.over_udp = True
            return self._open()
        context = next((stream.codec_context for stream in container.streams.video), None)
        if not self._described or (context and context.extradata and context.width):
            return container
        container.close()
        self._described = False
        return self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._demuxed.close()
        self._container.close()

    def prepare_for_clips(self) -> None:
        raw = self.coding.codec.name in ("rawvideo", "png", "bmp", "webp")
        with suppress(ValueError):  # A codec that cannot be stored is still worth watching.
            self.coding.keep_template(self._stream, "nut" if raw else "matroska")

    def _explain(self, error: av.FFmpegError, if_invalid: str) -> InputError:
        unreadable = isinstance(error, av.InvalidDataError | av.EOFError)
        if self.address.live and (unreadable or isinstance(error, av.ExitError)):
            return StalledError(self.address.shown, NO_VIDEO)
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            return LoginRefusedError(self.address.shown, error)
        return InputError(self.address.shown, if_invalid if unreadable else error)

    def _demux(self) -> "Generator[av.Packet[Any], None, None]":
        packets = self._container.demux(self._stream)
        # A webcam's packets are the driver's own memory, which is gone once it has been closed.
        yield from map(_own_copy, packets) if self.address.format else packets
        while self.address.loop:
            self._container.seek(0)
            yield from self._container.demux(self._stream)

    def packets(self) -> Iterator[Packet]:
        """Every packet, on a clock that starts at 0 and survives the source's being reset."""
        offset: int | None = None
        cut_short, avi = False, self._container.format.name == "avi"
        arrived, live = monotonic(), self.address.live
        # A file with an index has one clock, however long its frames last.
        indexed = not (live or self.address.loop) and bool(
            _INDEXED.search(self._container.format.name)
        )
        try:
            for packet in self._demuxed:
                if not packet.size:
                    continue
                duration = (packet.duration or 0) * self._tick or float(1 / self.rate)
                # AVI has decoding times only. FFmpeg's guess at the others is wrong for B-frames.
                stamp = packet.dts if avi else packet.pts
                time = self.seconds
                if stamp is not None:
                    # Reordered frames step back by up to 16. Further is a clock that was reset.
                    earliest = self.seconds - _MAX_STEP_BACK_SECONDS - 16 * duration
                    earliest = -math.inf if indexed else earliest
                    before, arrived = arrived, monotonic()
                    leap = arrived - before + _MAX_LIVE_LEAP_SECONDS if live else math.inf
                    latest = self.seconds + leap
                    if offset is None or not earliest <= (stamp + offset) * self._tick <= latest:
                        first = self._stream.start_time if packet.is_discard else stamp
                        offset = round(self.seconds / self._tick) - (first or 0)
                    time = (stamp + offset) * self._tick
                    packet.pts = None if avi else stamp + offset
                self.seconds = max(self.seconds, time + duration)
                cut_short = packet.is_corrupt
                yield Packet(time, packet.is_keyframe, packet)
        except av.FFmpegError as error:
            raise self._explain(error, f"damaged after {self.seconds:.1f} s") from None
        if not self.address.live and (cut_short or self._ends_early()):
            raise InputError(self.address.shown, f"truncated after {self.seconds:.1f} s")

    def _ends_early(self) -> bool:
        """Whether the file's header promises clearly more than was there."""
        stream, kind, promised = self._stream, self._container.format.name, 0.0
        if "mp4" in kind:
            promised = (stream.duration or 0) * self._tick
        elif kind == "avi":
            promised = stream.frames * self._tick
        elif "matroska" in kind and (
            clock := _CLOCK.fullmatch(stream.metadata.get("DURATION", ""))
        ):
            hours, minutes, seconds = map(float, clock.groups())
            promised = 3600 * hours + 60 * minutes + seconds - (stream.start_time or 0) * self._tick
        return self.seconds < promised - max(0.5, float(3 / self.rate))

    def require_frames(self) -> None:
        """To call at the end: a source that showed nothing must not pass for a calm one."""
        if not self.decoder.decoded_any:
            raise InputError(self.address.shown, "no frame could be decoded")

    def frames(self) -> Iterator[Frame]:
        for packet in self.packets():
            yield from self.decoder.decode(packet)
        yield from self.decoder.drain()
        self.require_frames()
