"""Which of a camera's frames to decode and look at.

Decoding costs more than the network does. So a *quiet* camera only keeps its packets, and glances
at keyframes. When a glance finds something the camera turns *attentive*: it decodes the packets
that it kept, which gives the last seconds' evidence at once, and goes on looking often.
"""

import math
from collections.abc import Callable, Iterable, Iterator

from emberwatch.alarm.incidents import Alarm, Event
from emberwatch.detections import Detections, Pixels
from emberwatch.errors import InputError
from emberwatch.media.decoder import Frame, Packet
from emberwatch.media.video import Video

LOOK_SECONDS = 0.19
"""Between an attentive camera's looks: five a second, whatever the timestamps' rounding."""
GLANCE_SECONDS = 0.9
"""The least time between a quiet camera's looks, for cameras that send many keyframes."""
UNSEEN_SECONDS = 2.2
"""The most time between looks. Where keyframes are rarer, the frames between are decoded."""
_MAX_WAITING_PACKETS = 1000


class Looks:
    """One connection to one camera. `start` is where its stream begins on the alarm's clock."""

    def __init__(
        self, video: Video, detect: Callable[[Pixels], Detections], alarm: Alarm, start: float = 0
    ) -> None:
        self._video = video
        self._detect = detect
        self._alarm = alarm
        self._start = start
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
        detections = self._detect(frame.pixels())
        if self._alarm.tracker.is_news(detections):
            events = self._look_at(f for f in self._catch_up() if f.time < frame.time)
            return events + self._observe(frame, detections)
        self._video.decoder.restart()
        self._waiting = [keyframe]
        return self._observe(frame, detections)

    def _glance_at_latest(self) -> list[Event]:
        frames = list(self._spaced(self._catch_up()))
        if not frames:
            return []
        detections = self._detect(frames[-1].pixels())
        events = self._look_at(frames[:-1]) if self._alarm.tracker.is_news(detections) else []
        return events + self._observe(frames[-1], detections)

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
        events = []
        for frame in self._spaced(frames):
            events += self._observe(frame, self._detect(frame.pixels()))
        return events

    def _observe(self, frame: Frame, detections: Detections) -> list[Event]:
        self.looked = frame.time
        return self._alarm.observe(self._start + frame.time, detections)
