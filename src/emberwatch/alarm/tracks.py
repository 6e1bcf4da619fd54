"""Following boxes from look to look, and weighing the evidence that each is real."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from emberwatch.alarm.rules import Rules
from emberwatch.alarm.zones import Zones
from emberwatch.detections import Detection, Detections, Floats, area, intersection, iou, near

_LONGEST_STEP_SECONDS = 0.34
_FOLLOW = 0.3
_TOUCH_MARGIN = 0.1


class Look(NamedTuple):
    """What one frame showed."""

    detections: Detections
    liveliness: Floats | float = 1.0
    """For each detection, from 0 to 1: how much it moves as fire does."""
    healthy: bool = True
    """A frozen or covered picture may still show a fire, but cannot show that one is out."""


@dataclass(eq=False)
class Track:
    latest: Detection
    place: Floats
    """Trails the detections, so that something that travels leaves its track behind."""
    born: float
    seen: float
    evidence: float = 0
    rising_since: float = 0
    history: deque[tuple[float, float, float]] = field(default_factory=lambda: deque(maxlen=200))
    """The time, strength and evidence of its latest looks."""


class Tracker:
    def __init__(self, thresholds: Mapping[str, float], rules: Rules) -> None:
        self._bars = rules.bars(thresholds)
        self.rules = rules
        self.tracks: list[Track] = []
        self.sensitivity = 1.0
        self.zones = Zones()

    def update(self, time: float, seconds: float, look: Look) -> list[Track]:
        """Take a look that stands for `seconds` of video, and return the tracks seen in it."""
        rules = self.rules
        self.tracks = [t for t in self.tracks if time - t.seen <= rules.forget_seconds]
        strengths: dict[Track, float] = {}
        for detection, strength in self._weigh(look):
            track = self._match(detection)
            if track is None:
                track = Track(detection, np.array(detection.box), born=time, seen=time)
                self.tracks.append(track)
            if track not in strengths:
                track.place += _FOLLOW * (detection.box - track.place)
                track.latest, track.seen = detection, time
                strengths[track] = strength
        # One look is one piece of evidence, however long the wait for it was.
        step = min(seconds, _LONGEST_STEP_SECONDS)
        for track in self.tracks:
            if not track.evidence:
                track.rising_since = time
            gain = step * (min(strengths.get(track, 0), rules.strongest) - 1)
            if rules.is_speck(track.place):
                gain *= rules.speck_pace
            track.evidence = min(max(track.evidence + gain, 0), rules.confirm)
            track.history.append((time, strengths.get(track, 0), track.evidence))
        return list(strengths)

    def is_news(self, look: Look) -> bool:
        """Whether a look holds more than the faint, familiar things, such as a lamp."""
        return any(
            strength > 1 or not (self._match(found) or self.rules.is_speck(np.array(found.box)))
            for found, strength in self._weigh(look)
        )

    def undecided(self, time: float) -> bool:
        rules = self.rules
        return any(
            t.evidence or (time - t.born < rules.curious_seconds and not rules.is_speck(t.place))
            for t in self.tracks
        )

    def _weigh(self, look: Look) -> list[tuple[Detection, float]]:
        """The detections worth following, strongest first."""
        rules = self.rules
        if not len(look.detections):
            return []
        own = look.detections.scores / np.array([self._bars[n] for n in look.detections.labels])
        # A speck has no shape to tell it from a lamp by, so it must flicker.
        still = rules.still_share * ~rules.is_speck(look.detections.boxes)
        own = own * (still + (1 - still) * look.liveliness)
        own = own * self.sensitivity * ~self.zones.hide(look.detections.boxes)
        detections, own = look.detections.select(own >= rules.weakest), own[own >= rules.weakest]
        partners = near(detections.boxes, detections.boxes, _TOUCH_MARGIN)
        partners &= detections.class_ids[:, None] != detections.class_ids
        strengths = own + rules.support * (partners * own).max(axis=1, initial=0)
        return sorted(zip(detections, strengths.tolist(), strict=True), key=lambda pair: -pair[1])

    def _match(self, detection: Detection) -> Track | None:
        """Of the tracks in that place, the one with most evidence: flames split and merge."""
        tracks = [track for track in self.tracks if track.latest.label == detection.label]
        places = np.array([track.place for track in tracks]).reshape(-1, 4)
        fits = iou(box := np.array([detection.box]), places)[0]
        if self.rules.is_speck(box[0]):
            # A speck's size is uncertain, so lying mostly inside one another is enough.
            inside = intersection(box, places)[0] / np.minimum(area(box), area(places))
            fits = np.maximum(
                fits, self.rules.same_track_iou * 1.5 * inside * self.rules.is_speck(places)
            )
        matches = [i for i, fit in enumerate(fits) if fit >= self.rules.same_track_iou]
        return (
            tracks[max(matches, key=lambda i: (tracks[i].evidence, fits[i]))] if matches else None
        )
