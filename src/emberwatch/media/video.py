"""Video files and live streams, as packets that the caller may decode or skip."""

from collections.abc import Iterator
from fractions import Fraction
from types import TracebackType
from typing import Any, NamedTuple, Self, cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from emberwatch.detections import Pixels
from emberwatch.errors import InputError, require_file
from emberwatch.media.address import Address

_TIMEOUT_SECONDS = 6.0
_MAX_STEP_BACK_SECONDS = 1.0


class Packet(NamedTuple):
    time: float
    """Seconds from the start of the stream."""
    keyframe: bool
    data: "av.Packet[Any]"


class Frame(NamedTuple):
    time: float
    data: av.VideoFrame
    converter: VideoReformatter

    def pixels(self) -> Pixels:
        """Upright RGB. Converting costs as much as decoding, so it waits until it is asked for."""
        rgb = self.converter.reformat(self.data, format="rgb24", threads=1).to_ndarray()
        return cast(Pixels, np.ascontiguousarray(np.rot90(rgb, round(self.data.rotation / 90))))


class Video:
    """An open source. `threads` is for its decoder; 0 is one for each core."""

    def __init__(self, address: Address, threads: int = 1) -> None:
        self.address = address
        if not address.live:
            require_file(address.shown)
        try:
            self._container = av.open(
                address.target,
                format=address.format,
                options={"rtsp_transport": "tcp", "allowed_media_types": "video"},
                timeout=_TIMEOUT_SECONDS if address.live else None,
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise self._explain(error, "truncated, or not a video") from None
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or not stream.codec_context:
            self._container.close()
            raise InputError(address.shown, "there is no video in it that can be decoded")
        self._stream = stream
        self._decoder = stream.codec_context
        self._decoder.thread_count = threads
        self._decoder.thread_type = "AUTO"
        self._converter = VideoReformatter()
        self._tick = float(stream.time_base or 1)
        self.rate: Fraction = stream.guessed_rate or stream.average_rate or Fraction(25)
        self.seconds = 0.0
        """How much has been read so far."""
        self._next_frame_time: float | None = None
        self._decoded_any = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._container.close()

    def _explain(self, error: av.FFmpegError, if_invalid: str) -> InputError:
        unreadable = isinstance(error, av.InvalidDataError | av.EOFError)
        if self.address.live and (unreadable or isinstance(error, av.ExitError)):
            return InputError(self.address.shown, "no video is arriving")
        return InputError(self.address.shown, if_invalid if unreadable else error)

    def packets(self) -> Iterator[Packet]:
        """Every packet, on a clock that starts at 0 and survives the source's being reset."""
        offset: int | None = None
        cut_short = False
        try:
            for packet in self._container.demux(self._stream):
                if not packet.size:
                    continue
                time = self.seconds
                if packet.pts is not None:
                    if offset is None or (
                        (packet.dts if packet.dts is not None else packet.pts) + offset
                    ) * self._tick < self.seconds - self._step_back_limit(packet):
                        first = self._stream.start_time if packet.is_discard else packet.pts
                        offset = round(self.seconds / self._tick) - (first or 0)
                    packet.pts += offset
                    time = packet.pts * self._tick
                self.seconds = max(self.seconds, time + self._duration(packet))
                cut_short = packet.is_corrupt
                yield Packet(time, packet.is_keyframe, packet)
        except av.FFmpegError as error:
            raise self._explain(error, f"damaged after {self.seconds:.1f} s") from None
        if not self.address.live and (cut_short or self._ends_early()):
            raise InputError(self.address.shown, f"truncated after {self.seconds:.1f} s")

    def _duration(self, packet: "av.Packet[Any]") -> float:
        return (packet.duration or 0) * self._tick or float(1 / self.rate)

    def _step_back_limit(self, packet: "av.Packet[Any]") -> float:
        """Reordered frames step back by up to 16 frames. Further is a clock that was reset."""
        return _MAX_STEP_BACK_SECONDS + 16 * self._duration(packet)

    def _ends_early(self) -> bool:
        """Whether the file's header promises clearly more than was there."""
        stream = self._stream
        promised = (stream.duration or 0) * self._tick
        if self._container.format.name == "avi":
            promised = stream.frames * self._tick
        elif "DURATION" in stream.metadata:  # Matroska's way
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
            promised = 3600 * hours + 60 * minutes + seconds - (stream.start_time or 0) * self._tick
        return self.seconds < promised - max(0.5, float(3 / self.rate))

    def decode(self, packet: Packet) -> list[Frame]:
        """The frames that this packet completes. A damaged packet gives none."""
        if self._next_frame_time is None:
            self._next_frame_time = packet.time
        return self._decode(packet.data)

    def drain(self) -> list[Frame]:
        """The frames that the decoder is holding back. It must restart from a keyframe."""
        frames = self._decode(None)
        self._decoder.flush_buffers()
        self._next_frame_time = None
        return frames

    def _decode(self, packet: "av.Packet[Any] | None") -> list[Frame]:
        try:
            decoded = self._decoder.decode(packet)
        except av.FFmpegError:
            return []
        frames = []
        for data in decoded:
            time = (self._next_frame_time or 0) if data.pts is None else data.pts * self._tick
            self._next_frame_time = time + float(1 / self.rate)
            frames.append(Frame(time, data, self._converter))
            self._decoded_any = True
        return frames

    def require_frames(self) -> None:
        """To call at the end: a source that showed nothing must not pass for a calm one."""
        if not self._decoded_any:
            raise InputError(self.address.shown, "no frame could be decoded")

    def frames(self) -> Iterator[Frame]:
        for packet in self.packets():
            yield from self.decode(packet)
        yield from self.drain()
        self.require_frames()
