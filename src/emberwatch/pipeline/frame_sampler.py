"""Which of a stream's frames to decode.

Decoding costs more than the network does. So a *quiet* camera only keeps its packets, and offers
keyframes. Each comes with the frames before it, which are decoded only if they are asked for: that
gives the last seconds' evidence at once. An *attentive* camera offers five frames a second.

When the CPU is short, sampling is *hurried*: a backlog is skipped, and only a camera that has
something to confirm decodes between keyframes.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from emberwatch.media.decoder import Decoder, Frame, Packet

LOOK_SECONDS = 0.19
"""Between an attentive camera's looks: five a second, whatever the timestamps' rounding."""
QUIET_LOOK_SECONDS = 0.9
"""The least time between a quiet camera's looks, for cameras that send many keyframes."""
UNSEEN_SECONDS = 2.2
"""The most time between looks. Where keyframes are rarer, the frames between are decoded."""
_HURRIED_UNSEEN_SECONDS = 12.0
_MAX_WAITING_PACKETS = 1000


class Sample(NamedTuple):
    frame: Frame
    earlier: Iterable[Frame] = ()
    """The frames since the last sample, for when this one shows something new."""


class FrameSampler:
    """For one connection to one camera."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._waiting: list[Packet] = []
        self.sampled = -math.inf
        """The stream's time of the latest frame that was offered."""

    def sample(
        self, packets: Sequence[Packet], attentive: Callable[[], bool], hurried: bool = False
    ) -> Iterator[Sample]:
        """`attentive` is asked again after each frame, which may have changed its answer."""
        asked_at, attending = self.sampled, attentive()
        limit = _HURRIED_UNSEEN_SECONDS if hurried else UNSEEN_SECONDS
        for packet in self._without_backlog(packets) if hurried else packets:
            self._waiting.append(packet)
            unseen = packet.time - self.sampled
            due = packet.keyframe and unseen >= QUIET_LOOK_SECONDS
            if asked_at != self.sampled:
                asked_at, attending = self.sampled, attentive()
            if unseen == math.inf or attending:
                yield from map(Sample, self._spaced(self._decode_waiting()))
            # With intra refresh, a keyframe is only the start of a picture, and gives none alone.
            elif due and (frame := self._decoder.decode_alone(packet)):
                yield from self._keyframe(packet, frame, hurried)
            elif unseen >= limit or len(self._waiting) > _MAX_WAITING_PACKETS:
                recent = packet.time - 2 * UNSEEN_SECONDS
                if frames := [*self._spaced(f for f in self._decode_waiting() if f.time >= recent)]:
                    yield Sample(frames[-1], frames[:-1])

    def finish(self) -> Iterator[Sample]:
        """A camera's last seconds matter most when it was the fire that ended them."""
        yield from map(Sample, self._spaced(self._decode_waiting()))
        yield from map(Sample, self._spaced(self._decoder.drain()))

    def _without_backlog(self, packets: Sequence[Packet]) -> Sequence[Packet]:
        recent = packets[-1].time - UNSEEN_SECONDS if packets else 0
        if starts := [i for i, p in enumerate(packets) if p.keyframe and p.time <= recent]:
            self._decoder.restart()
            self._waiting = []
        return packets[max(starts, default=0) :]

    def _keyframe(self, packet: Packet, frame: Frame, hurried: bool) -> Iterator[Sample]:
        too_far_back = hurried and frame.time - self._waiting[0].time > UNSEEN_SECONDS
        earlier = self._spaced(f for f in self._decode_waiting() if f.time < frame.time)
        yield Sample(frame, () if too_far_back else earlier)
        self.sampled = frame.time
        if self._waiting:  # The earlier frames were not asked for.
            self._decoder.restart()
            self._waiting = [packet]

    def _decode_waiting(self) -> Iterator[Frame]:
        packets, self._waiting = self._waiting, []
        for packet in packets:
            yield from self._decoder.decode(packet)

    def _spaced(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if frame.time - self.sampled >= LOOK_SECONDS:
                self.sampled = frame.time
                yield frame
