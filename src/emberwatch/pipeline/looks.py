"""Which of a camera's frames to decode and look at.

Decoding costs more than the network does. So a *quiet* camera only keeps its packets, and glances
at keyframes. When a glance finds something the camera turns *attentive*: it decodes the packets
that it kept, which gives the last seconds' evidence at once, and goes on looking often.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import cv2

from emberwatch.alarm.incidents import Alarm, Event
from emberwatch.alarm.tracks import Look
from emberwatch.detect.predictor import Predictor
from emberwatch.detect.resize import fit
from emberwatch.detections import Detections, Pixels
from emberwatch.errors import InputError
from emberwatch.media.decoder import Frame, Packet
from emberwatch.media.video import Video
from emberwatch.pipeline.motion import Motion

LOOK_SECONDS = 0.19
"""Between an attentive camera's looks: five a second, whatever the timestamps' rounding."""
GLANCE_SECONDS = 0.9
"""The least time between a quiet camera's looks, for cameras that send many keyframes."""
UNSEEN_SECONDS = 2.2
"""The most time between looks. Where keyframes are rarer, the frames between are decoded."""
_MAX_WAITING_PACKETS = 1000


class _Sight(NamedTuple):
    """A frame at the detector's size, and the factors that lead back to the camera's."""

    time: float
    grey: Pixels
    detections: Detections
    scale: tuple[float, float]


class Looks:
    """One connection to one camera. `start` is where its stream begins on the alarm's clock."""

    def __init__(self, video: Video, detect: Predictor, alarm: Alarm, start: float = 0) -> None:
        self._video = video
        self._detect = detect
        self._alarm = alarm
        self._start = start
        self._motion = Motion()
        self._waiting: list[Packet] = []
        self.looked = -math.inf
        """The stream time of the latest look."""

    def run(self) -> Iterator[list[Event]]:
        """The events of each packet in turn, until the stream ends."""
        failure = None
        try:
            for packet in self._video.packets():
                yield self._take(packet)
        except InputError as error:
            failure = error
        # A camera's last seconds matter most when it was the fire that ended them.
        yield self._look_at(self._catch_up()) + self._look_at(self._video.decoder.drain())
        if failure:
            raise failure
        self._video.require_frames()

    def _take(self, packet: Packet) -> list[Event]:
        self._waiting.append(packet)
        unseen = packet.time - self.looked
        if self._alarm.attentive or unseen == math.inf:
            return self._look_at(self._catch_up())
        # With intra refresh, a keyframe is only the start of a picture, and gives none by itself.
        due = packet.keyframe and unseen >= GLANCE_SECONDS
        if due and (frame := self._video.decoder.decode_alone(packet)):
            return self._glance_at_keyframe(packet, frame)
        if unseen >= UNSEEN_SECONDS or len(self._waiting) > _MAX_WAITING_PACKETS:
            return self._glance_at_latest()
        return []

    def _glance_at_keyframe(self, keyframe: Packet, frame: Frame) -> list[Event]:
        sight = self._see(frame)
        if self._alarm.tracker.is_news(self._judge(sight)):
            events = self._look_at(f for f in self._catch_up() if f.time < frame.time)
            return events + self._observe(sight)
        self._video.decoder.restart()
        self._waiting = [keyframe]
        return self._observe(sight)

    def _glance_at_latest(self) -> list[Event]:
        frames = list(self._spaced(self._catch_up()))
        if not frames:
            return []
        sight = self._see(frames[-1])
        news = self._alarm.tracker.is_news(self._judge(sight))
        return self._look_at(frames[:-1] if news else []) + self._observe(sight)

    def _catch_up(self) -> Iterator[Frame]:
        packets, self._waiting = self._waiting, []
        for packet in packets:
            yield from self._video.decoder.decode(packet)

    def _spaced(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        previous = self.looked
        for frame in frames:
            if frame.time - previous >= LOOK_SECONDS:
                previous = frame.time
                yield frame

    def _look_at(self, frames: Iterable[Frame]) -> list[Event]:
        return [
            event for frame in self._spaced(frames) for event in self._observe(self._see(frame))
        ]

    def _see(self, frame: Frame) -> _Sight:
        pixels = frame.pixels()
        small = fit(pixels, self._detect.size)
        grey = cast(Pixels, cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
        scale = pixels.shape[1] / small.shape[1], pixels.shape[0] / small.shape[0]
        return _Sight(frame.time, grey, self._detect(small), scale)

    def _judge(self, sight: _Sight) -> Look:
        liveliness = self._motion.liveliness(sight.grey, sight.detections)
        return Look(sight.detections.scaled(*sight.scale), liveliness)

    def _observe(self, sight: _Sight) -> list[Event]:
        events = self._alarm.observe(self._start + sight.time, self._judge(sight))
        self._motion.remember(sight.grey)
        self.looked = sight.time
        return events
