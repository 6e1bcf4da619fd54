"""What a camera's frames show: each goes through the detector and into the alarm."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple, cast

import cv2
import numpy as np

from emberwatch.alarm.alarm import Alarm, Transition
from emberwatch.alarm.tracks import Look
from emberwatch.alarm.views import View
from emberwatch.detect.predictor import Predictor
from emberwatch.detect.resize import fit
from emberwatch.detect.second_look import SecondLook
from emberwatch.detect.tiles import merged
from emberwatch.detections import Detection, Detections, Pixels
from emberwatch.media.decoder import Frame, Packet
from emberwatch.media.scaling import halve
from emberwatch.pipeline.appearance import Appearance
from emberwatch.pipeline.close_ups import CloseUps
from emberwatch.pipeline.frame_sampler import FrameSampler, Sample
from emberwatch.pipeline.health import Health
from emberwatch.pipeline.heat import Heat
from emberwatch.pipeline.look_alikes import LookAlikes
from emberwatch.pipeline.main_stream import MainStream
from emberwatch.pipeline.motion import Motion
from emberwatch.pipeline.rhythm import Rhythm

_FINE_SIDE = 1280

Retouch = Callable[[Pixels, float], Pixels]
"""Changes a picture, given its time, before the detector sees it."""


class AnalysedFrame(NamedTuple):
    """A frame as the detector saw it. `time` is the stream's; boxes are in fractions."""

    time: float
    size: tuple[int, int]
    """The width and height of the camera's own picture: of a pair, the main stream's."""
    small: Pixels
    detections: Detections


class Finding(NamedTuple):
    """A transition, with the whole picture that brought it about."""

    transition: Transition
    frame: AnalysedFrame
    pixels: Pixels


class _Seen(NamedTuple):
    frame: AnalysedFrame
    pixels: Pixels
    grey: Pixels
    fine: Pixels
    """In colour, with enough detail left to show a speck's flicker."""
    heat: Heat
    main: Pixels | None
    """The same moment in a pair's main stream."""
    is_look_alike: Callable[[Detection], bool] | None


class FrameProcessor:
    """One camera's. It outlasts connections, so that one fire stays one incident."""

    def __init__(
        self,
        detect: Predictor,
        alarm: Alarm,
        health: Health | None = None,
        retouch: Retouch | None = None,
        second_look: SecondLook | None = None,
    ) -> None:
        self._detect = detect
        self._alarm = alarm
        self._health = health or Health()
        self._retouch = retouch
        self._second_look = second_look
        self._motion, self._fine_motion = Motion(), Motion(specks=True)
        self._close_ups = CloseUps(detect)
        self._heat: Heat | None = None
        self._hurried = False
        self._repeated = False
        self._keyframes = 0
        self._changed_at = 0.0
        self.start = 0.0
        """Where the current stream begins on the alarm's clock."""
        self.rhythm = Rhythm()
        self.eager = False
        """Set it to have a quiet camera looked at as often as an attentive one."""
        self.whole: Pixels | None = None
        """The latest picture at its own size, while `eager`."""
        self.latest: AnalysedFrame | None = None
        self.count = 0
        self.main: MainStream | None = None
        """Set it while the frames are a pair's sub-stream's."""
        self.sharp: Pixels | None = None
        """The latest look's picture from `main`, if it had one."""
        self.look_alikes: LookAlikes | None = None

    def take(
        self, sampler: FrameSampler, packets: Sequence[Packet], hurried: bool = False
    ) -> Iterator[Finding]:
        self._hurried = hurried
        for packet in packets:
            self.rhythm.add(self.start, packet.time)
            self._keyframes += packet.keyframe
        return self.process(sampler.sample(packets, self._attentive, hurried))

    def process(self, samples: Iterable[Sample]) -> Iterator[Finding]:
        for frame, earlier in samples:
            seen = self._see(frame)
            if earlier and self._may_attend and self._alarm.tracker.is_news(self._judge(seen)):
                for before in earlier:
                    yield from self._observe(self._see(before))
            yield from self._observe(seen)

    def detect(self, frame: Frame) -> tuple[Pixels, Detections]:
        """A frame's boxes, close-ups included, without telling the alarm."""
        seen = self._see(frame)
        return seen.pixels, seen.frame.detections

    def _attentive(self) -> bool:
        wanted = self._alarm.attentive or (self.eager and not self._hurried)
        wanted = wanted or bool(self.main and self.main.following)
        return wanted and self._may_attend

    @property
    def _may_attend(self) -> bool:
        """Once a camera has alarmed, the others need the CPU more."""
        return not (self._hurried and self._alarm.alarmed)

    def _see(self, frame: Frame) -> _Seen:
        pixels = frame.pixels()
        if self._retouch:
            pixels = self._retouch(pixels, frame.time)
        finer = self._finer(pixels)
        small = fit(finer, self._detect.size)
        grey = cast(Pixels, cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
        # In fractions, tracks and zones outlast a change of resolution.
        detections = self._detect.unscaled(small).scaled(1 / small.shape[1], 1 / small.shape[0])
        self._heat = heat = Heat(small, self._heat)
        close_ups, size = self._close_ups.look(pixels, heat), (pixels.shape[1], pixels.shape[0])
        detail = self.main and self.main.detail_at(self.start + frame.time, heat)
        if close_ups := close_ups + (detail.close_ups if detail else []):
            detections = merged([detections, *close_ups])
        size = (self.main and self.main.size) or size
        analysed = AnalysedFrame(frame.time, size, small, detections)
        main = detail.pixels if detail else None
        known = None
        if self.look_alikes:
            known = cache(partial(self.look_alikes.recognise, pixels, main))
        return _Seen(analysed, pixels, grey, finer, heat, main, known)

    def _finer(self, pixels: Pixels) -> Pixels:
        while max(pixels.shape) > max(_FINE_SIDE, 2 * self._detect.size):
            pixels = halve(pixels)
        return pixels

    def _judge(self, seen: _Seen) -> Look:
        found = seen.frame.detections
        in_pixels = found.scaled(*seen.grey.shape[::-1])
        if self._motion.is_repeat(seen.grey, in_pixels):
            return Look(found, 0, repeat=True, is_look_alike=seen.is_look_alike)
        liveliness = self._motion.liveliness(seen.grey, in_pixels)
        specks = self._alarm.rules.is_speck(found.boxes)
        in_detail = found.select(specks).scaled(*seen.fine.shape[1::-1])
        liveliness[specks] = self._fine_motion.liveliness(seen.fine, in_detail)
        if self.main and seen.main is not None and specks.any():
            fine = self._finer(seen.main)
            in_detail = found.select(specks).scaled(*fine.shape[1::-1])
            sharper = self.main.motion.liveliness(fine, in_detail, if_unknown=0)
            liveliness[specks] = np.maximum(liveliness[specks], sharper)
        return Look(found, liveliness, is_look_alike=seen.is_look_alike)

    def _observe(self, seen: _Seen) -> list[Finding]:
        time, health, look = self.start + seen.frame.time, self._health, self._judge(seen)
        view = View.of(seen.grey)
        health.observe(time, Appearance(seen.frame.small, seen.grey, view), self._keyframes)
        self._alarm.tracker.zones.view = health.views.number
        look = look._replace(
            healthy=health.clear and not self._lacks_detail(),
            frozen=health.view_fault == "frozen",
            second_look=partial(_belief, self._second_look, seen) if self._second_look else None,
            view=view,
            interval=max(self.rhythm.seconds or 0, (time - self._changed_at) * self._repeated),
        )
        transitions = self._alarm.observe(time, look)
        self._repeated = look.repeat
        if not look.repeat:
            self._changed_at = time
            self._motion.remember(seen.grey)
            self._fine_motion.remember(seen.fine)
        if self.main:
            self.main.observe(time, seen.heat)
            if seen.main is not None:
                self.main.motion.remember(self._finer(seen.main))
        self.latest, self.count, self.sharp = seen.frame, self.count + 1, seen.main
        best = seen.pixels if seen.main is None else seen.main
        self.whole = best if self.eager else None
        return [Finding(transition, seen.frame, best) for transition in transitions]

    def _lacks_detail(self) -> bool:
        """A sub-stream cannot show that a speck is out."""
        if not self.main or (self.main.decoded and not self.main.fault):
            return False
        return any(self._alarm.rules.is_speck(each.places).all() for each in self._alarm.open)


def _belief(second_look: SecondLook, seen: _Seen, found: Detection) -> float:
    best = 0.0
    for pixels in (seen.main, seen.pixels):
        if pixels is not None and best < 0.5:
            best = max(best, second_look.belief(pixels, found.scaled(*pixels.shape[1::-1])))
    return best
