"""Which of a camera's frames to decode and look at.

Decoding costs more than the network does. So a *quiet* camera only keeps its packets, and glances
at keyframes. When a glance finds something the camera turns *attentive*: it decodes the packets
that it kept, which gives the last seconds' evidence at once, and goes on looking often.

When the CPU is short, looks are *hurried*: a backlog is skipped, and only a camera that has
something to confirm decodes between keyframes.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, cast

import cv2

from emberwatch.alarm.incidents import Alarm, Transition
from emberwatch.alarm.tracks import Look
from emberwatch.detect.predictor import Predictor
from emberwatch.detect.resize import fit
from emberwatch.detect.tiles import merged
from emberwatch.detections import Detections, Pixels
from emberwatch.media.decoder import Decoder, Frame, Packet
from emberwatch.media.scaling import halve, resize
from emberwatch.pipeline.close_ups import CloseUps
from emberwatch.pipeline.health import Health
from emberwatch.pipeline.motion import Motion

LOOK_SECONDS = 0.19
"""Between an attentive camera's looks: five a second, whatever the timestamps' rounding."""
GLANCE_SECONDS = 0.9
"""The least time between a quiet camera's looks, for cameras that send many keyframes."""
UNSEEN_SECONDS = 2.2
"""The most time between looks. Where keyframes are rarer, the frames between are decoded."""
_HURRIED_UNSEEN_SECONDS = 12.0
_MAX_WAITING_PACKETS = 1000
_FINE_SIDE = 1280

Retouch = Callable[[Pixels, float], None]
"""Changes a picture in place, given its time, before the detector sees it."""


class AnalysedFrame(NamedTuple):
    """A frame as the detector saw it. `time` is the stream's; boxes are in fractions."""

    time: float
    size: tuple[int, int]
    """The width and height of the camera's own picture."""
    small: Pixels
    detections: Detections

    def upright(self) -> Pixels:
        """The small picture in the camera's own proportions."""
        width = self.small.shape[1]
        return resize(self.small, width, max(1, round(width * self.size[1] / self.size[0])))


class Finding(NamedTuple):
    """An event, with the whole picture that brought it about."""

    event: Transition
    sight: AnalysedFrame
    pixels: Pixels


class _Seen(NamedTuple):
    sight: AnalysedFrame
    pixels: Pixels
    grey: Pixels
    fine: Pixels
    """Grey too, with enough detail left to show a speck's flicker."""


class Looks:
    """One connection to one camera. `start` is where its stream begins on the alarm's clock."""

    def __init__(
        self,
        decoder: Decoder,
        detect: Predictor,
        alarm: Alarm,
        health: Health | None = None,
        start: float = 0,
        retouch: Retouch | None = None,
    ) -> None:
        self._decoder = decoder
        self._detect = detect
        self._alarm = alarm
        self._health = health or Health()
        self._start = start
        self._retouch = retouch
        self._motion, self._fine_motion = Motion(), Motion(specks=True)
        self._close_ups = CloseUps(detect, alarm.rules)
        self._waiting: list[Packet] = []
        self._hurried = False
        self.eager = False
        """Set it to have a quiet camera looked at as often as an attentive one."""
        self.whole: Pixels | None = None
        """The latest picture at its own size, while `eager`."""
        self.latest: AnalysedFrame | None = None
        self.count = 0

    @property
    def looked(self) -> float:
        return self.latest.time if self.latest else -math.inf

    def take(self, packets: Sequence[Packet], hurried: bool = False) -> list[Finding]:
        self._hurried = hurried
        if hurried and packets:
            recent = packets[-1].time - UNSEEN_SECONDS
            if starts := [i for i, p in enumerate(packets) if p.keyframe and p.time <= recent]:
                self._decoder.restart()
                self._waiting, packets = [], packets[starts[-1] :]
        return [finding for packet in packets for finding in self._take(packet)]

    def finish(self) -> list[Finding]:
        """A camera's last seconds matter most when it was the fire that ended them."""
        return self._look_at(self._catch_up()) + self._look_at(self._decoder.drain())

    def _take(self, packet: Packet) -> list[Finding]:
        self._waiting.append(packet)
        unseen = packet.time - self.looked
        wanted = self._alarm.attentive or (self.eager and not self._hurried)
        if (wanted and self._may_attend) or unseen == math.inf:
            return self._look_at(self._catch_up())
        # With intra refresh, a keyframe is only the start of a picture, and gives none by itself.
        due = packet.keyframe and unseen >= GLANCE_SECONDS
        if due and (frame := self._decoder.decode_alone(packet)):
            return self._glance_at_keyframe(packet, frame)
        limit = _HURRIED_UNSEEN_SECONDS if self._hurried else UNSEEN_SECONDS
        if unseen >= limit or len(self._waiting) > _MAX_WAITING_PACKETS:
            return self._glance_at_latest()
        return []

    @property
    def _may_attend(self) -> bool:
        """Once a camera has alarmed, the others need the CPU more."""
        return not (self._hurried and self._alarm.open)

    def _is_news(self, seen: _Seen) -> bool:
        return self._may_attend and self._alarm.tracker.is_news(self._judge(seen))

    def _glance_at_keyframe(self, keyframe: Packet, frame: Frame) -> list[Finding]:
        seen = self._see(frame)
        too_far_back = self._hurried and frame.time - self._waiting[0].time > UNSEEN_SECONDS
        if not too_far_back and self._is_news(seen):
            findings = self._look_at(f for f in self._catch_up() if f.time < frame.time)
            return findings + self._observe(seen)
        self._decoder.restart()
        self._waiting = [keyframe]
        return self._observe(seen)

    def _glance_at_latest(self) -> list[Finding]:
        recent = self._waiting[-1].time - 2 * UNSEEN_SECONDS
        frames = list(self._spaced(f for f in self._catch_up() if f.time >= recent))
        if not frames:
            return []
        seen = self._see(frames[-1])
        return self._look_at(frames[:-1] if self._is_news(seen) else []) + self._observe(seen)

    def _catch_up(self) -> Iterator[Frame]:
        packets, self._waiting = self._waiting, []
        for packet in packets:
            yield from self._decoder.decode(packet)

    def _spaced(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        previous = self.looked
        for frame in frames:
            if frame.time - previous >= LOOK_SECONDS:
                previous = frame.time
                yield frame

    def _look_at(self, frames: Iterable[Frame]) -> list[Finding]:
        return [found for f in self._spaced(frames) for found in self._observe(self._see(f))]

    def _see(self, frame: Frame) -> _Seen:
        pixels = frame.pixels()
        if self._retouch:
            self._retouch(pixels, frame.time)
        finer = pixels
        while max(finer.shape) > max(_FINE_SIDE, 2 * self._detect.size):
            finer = halve(finer)
        small = fit(finer, self._detect.size)
        grey, fine = (cast(Pixels, cv2.cvtColor(p, cv2.COLOR_RGB2GRAY)) for p in (small, finer))
        # In fractions, tracks and zones outlast a change of resolution.
        detections = self._detect.unscaled(small).scaled(1 / small.shape[1], 1 / small.shape[0])
        if close_ups := self._close_ups.look(pixels, small):
            detections = merged([detections, *close_ups])
        size = pixels.shape[1], pixels.shape[0]
        return _Seen(AnalysedFrame(frame.time, size, small, detections), pixels, grey, fine)

    def _judge(self, seen: _Seen) -> Look:
        found = seen.sight.detections
        liveliness = self._motion.liveliness(seen.grey, found.scaled(*seen.grey.shape[::-1]))
        specks = self._alarm.rules.is_speck(found.boxes)
        in_detail = found.select(specks).scaled(*seen.fine.shape[::-1])
        liveliness[specks] = self._fine_motion.liveliness(seen.fine, in_detail)
        return Look(found, liveliness)

    def _observe(self, seen: _Seen) -> list[Finding]:
        sight, health = seen.sight, self._health
        health.observe(self._start + sight.time, seen.grey)
        look = self._judge(seen)._replace(healthy=not (health.blank or health.view_fault))
        events = self._alarm.observe(self._start + sight.time, look)
        self._motion.remember(seen.grey)
        self._fine_motion.remember(seen.fine)
        self.latest, self.count = sight, self.count + 1
        self.whole = seen.pixels if self.eager else None
        return [Finding(event, sight, seen.pixels) for event in events]
