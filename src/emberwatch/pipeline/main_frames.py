"""One connection to a pair's main stream, decoded only at the moments that are asked for."""

import math

from emberwatch.media.decoder import Decoder, Frame
from emberwatch.media.packet_buffer import PacketBuffer

_BEHIND_SECONDS = 0.45
"""Each stream arrives in bursts of its own, so the main one is asked for a little earlier."""
_STALE_SECONDS = 1.5


class MainFrames:
    def __init__(self, buffer: PacketBuffer) -> None:
        self.buffer = buffer
        self._decoder = Decoder(buffer.coding)
        self._offset: float | None = None
        self._next = self._unchecked = 0
        self._frame: Frame | None = None

    def new_keyframe(self) -> Frame | None:
        """The latest, if one has come since the last call."""
        packets, self._unchecked = self.buffer.read(self._unchecked)
        keyframe = next((packet for packet in reversed(packets) if packet.keyframe), None)
        return self._decoder.decode_alone(keyframe) if keyframe else None

    def align(self, now: float) -> None:
        """`now` is the sub-stream's newest packet. The two clocks have nothing else in common."""
        offset = self.buffer.latest - now - _BEHIND_SECONDS
        if self._offset is None or abs(offset - self._offset) > _STALE_SECONDS:
            self._offset = offset

    def at(self, time: float) -> Frame | None:
        """The frame that goes with the sub-stream's of that time. None is given twice."""
        if self._offset is None:
            return None
        wanted, before = time + self._offset, self._frame
        if (keyframe := self.buffer.number_at(wanted)) > self._next:
            self._decoder.restart()
            self._next = keyframe
        packets, end = self.buffer.read(self._next)
        for number, packet in enumerate(packets, end - len(packets)):
            if (self._frame.time if self._frame else -math.inf) >= wanted - 0.02:
                break
            if packet.time > wanted + _STALE_SECONDS:
                break
            self._next = number + 1
            self._frame = [self._frame, *self._decoder.decode(packet)][-1]
        frame = self._frame
        fresh = frame and frame is not before and abs(frame.time - wanted) < _STALE_SECONDS
        return frame if fresh else None
