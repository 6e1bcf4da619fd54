"""Packets into frames, and frames into pixels."""

from collections import deque
from typing import Any, NamedTuple, cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from emberwatch.detections import Pixels


class Packet(NamedTuple):
    time: float
    """Seconds from the start of the stream."""
    keyframe: bool
    data: "av.Packet[Any]"


class Frame(NamedTuple):
    time: float
    data: av.VideoFrame
    rotation: int
    converter: VideoReformatter

    def pixels(self) -> Pixels:
        """Upright RGB. Converting costs as much as decoding, so it waits until it is asked for."""
        rgb = self.converter.reformat(self.data, format="rgb24", threads=1).to_ndarray()
        return cast(Pixels, np.ascontiguousarray(np.rot90(rgb, round(self.rotation / 90))))


class Decoder:
    """One stream's decoder. `threads` of 0 is one for each core."""

    def __init__(self, stream: av.VideoStream, threads: int) -> None:
        self._context = stream.codec_context
        self._context.thread_count = threads
        self._context.thread_type = "AUTO"
        self._tick = float(stream.time_base or 1)
        self._converter = VideoReformatter()
        self._rotation = 0
        self._spare: av.VideoCodecContext | None = None
        # Where packets carry no presentation time, frames take their packets' times in turn.
        self._turns: deque[float] = deque(maxlen=64)
        self.decoded_any = False

    def decode(self, packet: Packet) -> list[Frame]:
        """The frames that this packet completes. A damaged packet gives none."""
        if packet.data.pts is None:
            self._turns.append(packet.time)
        return [self._frame(data) for data in _decode(self._context, packet.data)]

    def drain(self) -> list[Frame]:
        """The frames that are being held back. Decoding must restart from a keyframe."""
        frames = [self._frame(data) for data in _decode(self._context, None)]
        self.restart()
        return frames

    def restart(self) -> None:
        self._context.flush_buffers()
        self._turns.clear()

    def decode_alone(self, keyframe: Packet) -> Frame | None:
        """A keyframe's picture, if it holds a whole one. This does not disturb `decode`."""
        if self._spare is None:
            self._spare = cast(av.VideoCodecContext, av.CodecContext.create(self._context.codec))
            self._spare.thread_count = 1
            for setting in ("extradata", "width", "height", "pix_fmt"):
                if value := getattr(self._context, setting):
                    setattr(self._spare, setting, value)
        # A decoder that reorders frames holds a lone keyframe back until it is drained.
        pictures = _decode(self._spare, keyframe.data) + _decode(self._spare, None)
        self._spare.flush_buffers()
        if not pictures or pictures[0].is_corrupt:
            return None
        return Frame(keyframe.time, pictures[0], self._rotation, self._converter)

    def _frame(self, data: av.VideoFrame) -> Frame:
        if data.pts is not None:
            time = data.pts * self._tick
        else:
            time = self._turns.popleft() if self._turns else 0.0
        self._rotation, self.decoded_any = data.rotation, True
        return Frame(time, data, self._rotation, self._converter)


def _decode(context: av.VideoCodecContext, packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
    try:
        return context.decode(packet)
    except av.FFmpegError:
        return []
