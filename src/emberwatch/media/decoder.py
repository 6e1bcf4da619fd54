"""Packets into frames, and frames into pixels."""

import io
from collections import deque
from typing import Any, NamedTuple, cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from emberwatch.detections import Pixels
from emberwatch.media.hardware import NoHardwareError, hardware_context

_FAILED = "it failed to decode this stream"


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


class Coding:
    """What it takes to decode or to store a stream's packets, also once it has been closed."""

    def __init__(self, stream: av.VideoStream) -> None:
        context = stream.codec_context
        self.codec = context.codec
        self.tag = context.codec_tag
        self.tick = float(stream.time_base or 1)
        self.rotation = 0
        self._settings = {
            name: getattr(context, name) for name in ("extradata", "width", "height", "pix_fmt")
        }
        self.template: av.VideoStream | None = None
        self.hardware: str | None = None
        """Set it to decode on that. It is dropped at its first failure."""
        self.hardware_failure: str | None = None

    def keep_template(self, stream: av.VideoStream, container_format: str) -> None:
        """A stream can be copied only while it is open, and a burning camera's may not be."""
        holder = av.open(io.BytesIO(), "w", container_format)
        self.template = holder.add_stream_from_template(stream, opaque=True)

    def learn_size(self, frame: av.VideoFrame) -> None:
        """A stream that was opened long before a keyframe does not know it, and a clip needs it."""
        if self.template and not self.template.width:
            self.template.width, self.template.height = frame.width, frame.height

    def drop_hardware(self, cause: str) -> None:
        self.hardware, self.hardware_failure = None, cause

    def new_context(self) -> av.VideoCodecContext:
        context = None
        try:
            context = hardware_context(self.codec, self.hardware) if self.hardware else None
        except NoHardwareError as error:
            self.drop_hardware(str(error))
        context = context or cast(av.VideoCodecContext, av.CodecContext.create(self.codec))
        context.thread_count = 1
        for name, value in self._settings.items():
            if value:
                setattr(context, name, value)
        return context


class Decoder:
    """Given no `context`, it holds one only while in use: at 1080p that is tens of megabytes."""

    def __init__(self, coding: Coding, context: av.VideoCodecContext | None = None) -> None:
        self._coding = coding
        self._context = self._own = context
        self._converter = VideoReformatter()
        self._on_hardware = False
        self._for_keyframes: av.VideoCodecContext | None = None
        """Only a hardware one is kept, as it is slow to make."""
        # Where packets carry no presentation time, frames take their packets' times in turn.
        self._turns: deque[float] = deque(maxlen=64)
        self.decoded_any = False

    def decode(self, packet: Packet) -> list[Frame]:
        """The frames that this packet completes. A damaged packet gives none."""
        if packet.data.pts is None:
            self._turns.append(packet.time)
        if not self._context or (self._on_hardware and not self._coding.hardware):
            self._context = self._coding.new_context()
            self._on_hardware = bool(self._coding.hardware)
        pictures = _decode(self._context, packet.data)
        if pictures is None and self._on_hardware and packet.keyframe:
            self._coding.drop_hardware(_FAILED)
            return self.decode(packet)
        return [self._frame(data) for data in pictures or ()]

    def drain(self) -> list[Frame]:
        """The frames that are being held back. Decoding must restart from a keyframe."""
        held = _decode(self._context, None) if self._context else []
        frames = [self._frame(data) for data in held or ()]
        self.restart()
        return frames

    def restart(self) -> None:
        self._context = self._own
        if self._own:
            self._own.flush_buffers()
        self._turns.clear()

    def decode_alone(self, keyframe: Packet) -> Frame | None:
        """A keyframe's picture, if it holds a whole one. This does not disturb `decode`."""
        coding = self._coding
        context = (coding.hardware and self._for_keyframes) or coding.new_context()
        # A decoder that reorders frames holds a lone keyframe back until it is drained.
        pictures = [each for data in (keyframe.data, None) for each in _decode(context, data) or ()]
        if coding.hardware and not pictures:
            coding.drop_hardware(_FAILED)
            return self.decode_alone(keyframe)
        if coding.hardware:
            context.flush_buffers()
        self._for_keyframes = context if coding.hardware else None
        if not pictures or pictures[0].is_corrupt:
            return None
        coding.learn_size(pictures[0])
        return Frame(keyframe.time, pictures[0], self._coding.rotation, self._converter)

    def _frame(self, data: av.VideoFrame) -> Frame:
        if data.pts is not None:
            time = data.pts * self._coding.tick
        else:
            time = self._turns.popleft() if self._turns else 0.0
        if self._own:  # Only the stream's own context knows which way up it is.
            self._coding.rotation = data.rotation
        self.decoded_any = True
        self._coding.learn_size(data)
        return Frame(time, data, self._coding.rotation, self._converter)


def _decode(
    context: av.VideoCodecContext, packet: "av.Packet[Any] | None"
) -> list[av.VideoFrame] | None:
    try:
        return context.decode(packet)
    except av.FFmpegError:
        return None
