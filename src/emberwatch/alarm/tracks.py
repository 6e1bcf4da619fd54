"""Following boxes from look to look, and weighing the evidence that each is real."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from emberwatch.alarm.rules import Rules
from emberwatch.alarm.second_opinion import SecondOpinion
from emberwatch.alarm.views import View
from emberwatch.alarm.zones import Zones
from emberwatch.detections import Box, Detection, Detections, Floats, area, intersection, iou, near

_LONGEST_STEP_SECONDS = 0.34
_LONGEST_SLOW_STEP_SECONDS = 1.5
_MOST_FROM_ONE_LOOK = 0.5
_LONGEST_REPEAT_SECONDS = 30.0
_FOLLOW = 0.3
_LIVELINESS_FOLLOW = 0.1
_TOUCH_MARGIN = 0.1
_MOST_LOOK_ALIKES = 8


class Look(NamedTuple):
    """What one frame showed."""

    detections: Detections
    liveliness: Floats | float = 1.0
    """For each detection, from 0 to 1: how much it moves as fire does."""
    healthy: bool = True
    """A frozen or covered picture may still show a fire, but cannot show that one is out."""
    view: View | None = None
    interval: float = 0
    """The seconds between the camera's new pictures, whether or not they are looked at."""
    repeat: bool = False
    """Whether it is the same picture as the last."""
    frozen: bool = False
    """Whether it has been so for too long to say how things stand now."""
    second_look: Callable[[Detection], float] | None = None
    """A stronger network's belief in a detection, from 0 to 1. It is dear to ask."""
    is_look_alike: Callable[[Detection], bool] | None = None
    """Whether a detection is something that the camera has learned is no fire. It is dear too."""


class Spot(NamedTuple):
    """What a track has been: its best score, its place, its largest area and its movement."""

    label: str
    score: float
    box: Box
    largest: float
    liveliness: float


class _Weighed(NamedTuple):
    detection: Detection
    strength: float
    liveliness: float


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
    best_score: float = 0
    largest: float = 0
    liveliness: float = 0
    opinion: SecondOpinion = field(default_factory=SecondOpinion)
    confirmed: bool = False

    @property
    def spot(self) -> Spot:
        box = tuple(self.place.tolist())
        return Spot(self.latest.label, self.best_score, box, self.largest, self.liveliness)

    def follow(self, time: float, detection: Detection, liveliness: float) -> None:
        self.place += _FOLLOW * (detection.box - self.place)
        self.latest, self.seen = detection, time
        self.best_score = max(self.best_score, detection.score)
        self.largest = max(self.largest, area(np.array(detection.box)).item())
        pace = max(_LIVELINESS_FOLLOW, 1 / (1 + len(self.history)))
        self.liveliness += pace * (liveliness - self.liveliness)


class Tracker:
    def __init__(self, thresholds: Mapping[str, float], rules: Rules) -> None:
        self._bars = rules.bars(thresholds)
        self.rules = rules
        self.tracks: list[Track] = []
        self.sensitivity = 1.0
        self.zones = Zones()
        self.dismissed: list[Spot] = []
        self._repeated_seconds = 0.0

    def update(self, time: float, seconds: float, look: Look) -> dict[Track, float]:
        """Take a look that stands for `seconds` of video. Gives each seen track's strength."""
        rules = self.rules
        self._repeated_seconds = self._repeated_seconds + seconds if look.repeat else 0
        # A repeated picture is no evidence that a flame stands still, until it is plainly frozen.
        repeat = look.repeat and self._repeated_seconds < _LONGEST_REPEAT_SECONDS
        forget = rules.forget_seconds + 2 * look.interval
        self.tracks = [t for t in self.tracks if repeat or time - t.seen <= forget]
        strengths: dict[Track, float] = {}
        for detection, strength, liveliness in self._weigh(look):
            track = self._match(detection)
            if track is None:
                track = Track(detection, np.array(detection.box), born=time, seen=time)
                self.tracks.append(track)
            if track not in strengths:
                track.follow(time, detection, track.liveliness if repeat else liveliness)
                strengths[track] = strength
        if look.second_look:
            self._ask(time, look.second_look, strengths)
        strengths = {
            track: strength * (1 + rules.sure_boost * track.opinion.sureness(rules))
            for track, strength in strengths.items()
        }
        # One look is one piece of evidence, however long the wait for it was. It counts for more
        # where the camera has no more to give, but it still takes three to confirm anything.
        step = min(seconds, _LONGEST_STEP_SECONDS)
        slow_step = max(step, min(look.interval, _LONGEST_SLOW_STEP_SECONDS) * (not look.repeat))
        for track in self.tracks:
            if not track.evidence:
                track.rising_since = time
            excess = min(strengths.get(track, 0), rules.strongest) - 1
            gain = min(excess * (slow_step if track.history else step), _MOST_FROM_ONE_LOOK)
            if rules.is_speck(track.place):
                gain *= max(rules.speck_pace, track.opinion.sureness(rules))
            if gain > 0 or not repeat:
                track.evidence = min(max(track.evidence + gain, 0), rules.confirm)
            held = track.opinion.holds_back(
                rules, time, track.evidence, area(track.place).item(), track.largest
            )
            track.confirmed = track.evidence >= rules.confirm and not (look.second_look and held)
            track.history.append((time, strengths.get(track, 0), track.evidence))
        return strengths

    def _ask(
        self, time: float, second_look: Callable[[Detection], float], strengths: dict[Track, float]
    ) -> None:
        """One track a look: the strongest of those that have been asked about least."""
        due = [
            track
            for track, strength in strengths.items()
            if strength > self.rules.worth_asking and track.opinion.is_due(time, track.evidence > 0)
        ]
        if track := min(due, key=lambda track: len(track.opinion.beliefs), default=None):
            track.opinion.add(time, second_look(track.latest))

    def is_news(self, look: Look) -> bool:
        """Whether a look holds more than the faint, familiar things, such as a lamp."""
        return any(
            strength > 1 or not (self._match(found) or self.rules.is_speck(np.array(found.box)))
            for found, strength, _ in self._weigh(look)
        )

    def undecided(self, time: float) -> bool:
        rules = self.rules
        return any(
            t.evidence or (time - t.born < rules.curious_seconds and not rules.is_speck(t.place))
            for t in self.tracks
        )

    def _weigh(self, look: Look) -> list[_Weighed]:
        """The detections worth following, strongest first."""
        rules, found = self.rules, look.detections
        if not len(found):
            return []
        own = found.scores / np.array([self._bars[name] for name in found.labels])
        liveliness = np.broadcast_to(look.liveliness, own.shape)
        # A speck has no shape to tell it from a lamp by, so it must flicker.
        still = rules.still_share * ~rules.is_speck(found.boxes)
        own = own * (still + (1 - still) * liveliness)
        own = own * self.sensitivity * ~self.zones.hide(found.boxes, found.labels)
        followed = own >= rules.weakest
        found, own, liveliness = found.select(followed), own[followed], liveliness[followed]
        touching = near(found.boxes, found.boxes, _TOUCH_MARGIN)
        familiar = np.array(list(map(self._was_dismissed, found, liveliness)), bool)
        if look.is_look_alike:
            for index, detection in islice(enumerate(found), _MOST_LOOK_ALIKES):
                familiar[index] = familiar[index] or look.is_look_alike(detection)
        # Anything new beside it calls that into question.
        familiar &= ~(touching & ~familiar & (own > 1)).any(axis=1)
        partners = touching & (found.class_ids[:, None] != found.class_ids) & ~familiar
        strengths = own + rules.support * (partners * own).max(axis=1, initial=0)
        strengths[familiar] = rules.weakest
        weighed = map(_Weighed, found, strengths.tolist(), liveliness.tolist())
        return sorted(weighed, key=lambda each: -each.strength)

    def _was_dismissed(self, detection: Detection, liveliness: float) -> bool:
        rules, box = self.rules, np.array([detection.box])
        return any(
            spot.label == detection.label
            and iou(box, np.array([spot.box])) >= rules.same_track_iou
            and area(box) <= rules.dismissed_growth * spot.largest
            and detection.score <= spot.score + rules.dismissed_rise
            and liveliness <= spot.liveliness + rules.dismissed_liveliness
            for spot in self.dismissed
        )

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
