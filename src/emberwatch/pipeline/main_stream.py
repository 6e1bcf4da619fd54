"""A pair's main stream: when it should be open, and what its pixels add to the sub-stream's looks.

It can only add. A main stream that is late, frozen or wrong hides nothing that the sub-stream sees.
"""

import math
from typing import NamedTuple, cast

import cv2
import numpy as np

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.tracks import Track
from emberwatch.alarm.views import View
from emberwatch.detect.predictor import Predictor
from emberwatch.detections import Detections, Pixels
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.scaling import halve
from emberwatch.pipeline.close_ups import CloseUps
from emberwatch.pipeline.heat import Heat
from emberwatch.pipeline.main_frames import MainFrames
from emberwatch.pipeline.motion import Motion
from emberwatch.pipeline.new_spots import NewSpots, Point

ROUTINE_SECONDS = 180.0
"""The longest between checks, which also show that the stream works."""
DIFFERENT = "the two streams do not show the same place"
_FOLLOW_SECONDS, _AGAIN_SECONDS = 1.2, 3.0
_AT_THE_SPOT = 0.01
_FAINT_SECONDS, _FAINT_SHARE = 15.0, 0.02
"""For how long at once, and for what share of all time, faint specks may hold it open."""
_LINGER_SECONDS = 1.0
_KEPT_SECONDS = 12.0
_WORTH_CONFIRMING, _BELIEVED = 0.3, 0.7
_ALIKE, _RECOGNISABLE = 0.15, 1.5
_DIFFERENT_CHECKS, _FROZEN_LOOKS = 3, 25


class Detail(NamedTuple):
    pixels: Pixels
    close_ups: list[Detections]


class MainStream:
    """Times are the alarm's."""

    def __init__(self, detect: Predictor, alarm: Alarm, first_check: float = 0) -> None:
        self._alarm = alarm
        self._close_ups, self._spots = CloseUps(detect), NewSpots()
        self._frames: MainFrames | None = None
        self._heat: Heat | None = None
        self._unchecked: Pixels | None = None
        """A keyframe that waits for the sub-stream's first look, to be compared with it."""
        self._points: list[Point] = []
        self._now, self._check_at = 0.0, first_check
        self._follow_until = self._needed_at = -math.inf
        self._faint_seconds, self._again = _FAINT_SECONDS, False
        self._differences = self._repeats = 0
        self._sample: Pixels | None = None
        self.motion = Motion(specks=True)
        self.decoded = False
        """Whether the present connection has given a picture."""
        self.size: tuple[int, int] | None = None

    @property
    def wanted(self) -> bool:
        return self._now >= self._check_at or self.needed

    @property
    def needed(self) -> bool:
        """For more than a check."""
        return self._now - self._needed_at < _LINGER_SECONDS

    @property
    def following(self) -> bool:
        """Whether a check has just found something, which the alarm has yet to see."""
        return self._now < self._follow_until

    @property
    def fault(self) -> str | None:
        if self._differences >= _DIFFERENT_CHECKS:
            return DIFFERENT
        return "its picture has stopped changing" if self._repeats >= _FROZEN_LOOKS else None

    def advance(self, now: float, buffer: PacketBuffer | None, eager: bool, hurried: bool) -> None:
        """Before the sub-stream's packets up to `now` are looked at. `buffer` is its own."""
        step, self._now = max(0, now - self._now), now
        self._faint_seconds = min(_FAINT_SECONDS, self._faint_seconds + _FAINT_SHARE * step)
        rising = [track for track in self._alarm.tracker.tracks if track.evidence]
        specks = [track for track in rising if self._alarm.rules.is_speck(track.place)]
        if self.following or self._is_needed(rising, specks, eager, hurried):
            self._needed_at = now
        elif specks and buffer and self._faint_seconds > step and not hurried:
            self._needed_at, self._faint_seconds = now, self._faint_seconds - step
        if buffer is not (self._frames and self._frames.buffer):
            self._frames = MainFrames(buffer) if buffer else None
            self.motion, self.decoded, self._unchecked = Motion(specks=True), False, None
        if not (frames := self._frames):
            return
        frames.buffer.forget_before(frames.buffer.latest - _KEPT_SECONDS)
        if (now >= self._check_at or not self.decoded) and (keyframe := frames.new_keyframe()):
            self._unchecked = pixels = keyframe.pixels()
            self.decoded, self.size = True, (pixels.shape[1], pixels.shape[0])
        if self.decoded and self._heat:
            if self._unchecked is not None:
                self._check(self._unchecked, self._heat)
                self._unchecked = None
            frames.align(now)  # Until then, it gives no frames.

    def _is_needed(
        self, rising: list[Track], specks: list[Track], eager: bool, hurried: bool
    ) -> bool:
        """When the CPU is short, only for what the sub-stream cannot judge."""
        alarm = self._alarm
        small = [alarm.rules.is_speck(each.places).all() for each in alarm.open]
        if hurried and (len(specks) < len(rising) or not all(small)):
            return False
        likely = (
            track.evidence >= _WORTH_CONFIRMING
            or (track in specks and track.opinion.belief >= _BELIEVED)
            for track in rising
        )
        return bool(alarm.open) or any(likely) or (eager and not hurried)

    def _check(self, pixels: Pixels, heat: Heat) -> None:
        self._differences = (self._differences + 1) * differ(heat.small, halve(pixels))
        found, new = self._close_ups.look(pixels, heat, self._points), False
        if found and not (self._differences or self._alarm.alarmed):
            boxes = np.concatenate([each.boxes for each in found])
            points = np.reshape(self._points, (-1, 1, 2))
            inside = (points > boxes[:, :2] - _AT_THE_SPOT) & (points < boxes[:, 2:] + _AT_THE_SPOT)
            new = bool(inside.all(axis=2).any())
            self._follow_until, self._needed_at = self._now + _FOLLOW_SECONDS, self._now
        doubtful = 0 < self._differences < _DIFFERENT_CHECKS
        # A new flame that is faint now may not be in a moment.
        self._again = new and not self._again
        wait = _AGAIN_SECONDS if self._again else 10 if doubtful else ROUTINE_SECONDS
        self._points, self._check_at = self._points * self._again, self._now + wait
        if self._repeats >= _FROZEN_LOOKS:
            self._needed_at = self._now  # Only frames in a row can show that it moves again.

    def observe(self, time: float, heat: Heat) -> None:
        """Take each of the sub-stream's looks."""
        self._heat = heat
        if points := self._spots.observe(time, heat):
            self._points, self._check_at = (points + self._points)[:6], min(self._check_at, time)

    def detail_at(self, time: float, heat: Heat) -> Detail | None:
        needed = self.needed and not self._differences
        if not (needed and self._frames and (frame := self._frames.at(time))):
            return None
        pixels = frame.pixels()
        before, self._sample = self._sample, pixels[::16, ::16].copy()
        repeat = before is not None and np.array_equal(before, self._sample)
        self._repeats = self._repeats + bool(heat.change.any()) if repeat else 0
        return None if repeat else Detail(pixels, self._close_ups.look(pixels, heat))


def differ(sub: Pixels, main: Pixels) -> bool:
    """Whether two pictures are plainly of different places."""
    first, second = (
        View.of(cast(Pixels, cv2.cvtColor(p, cv2.COLOR_RGB2GRAY))) for p in (sub, main)
    )
    return bool(np.median(first.detail) >= _RECOGNISABLE and first.likeness(second) < _ALIKE)
