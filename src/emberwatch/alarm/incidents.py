"""One fire as one camera follows it. Boxes are in fractions of the view."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from emberwatch.alarm.tracks import Spot, Track
from emberwatch.alarm.views import Match, View
from emberwatch.detections import Box, Detection, Floats, area, iou

_MAX_SPOTS = 16
_SAME_SPOT_IOU = 0.2
_DETAIL_OF_A_GOOD_VIEW = 0.7

Memory = dict[str, Any]
"""What it takes to carry on with an incident after a restart, fit for JSON."""


class Sighting(NamedTuple):
    """How a fire stands, in a picture that showed it."""

    peak: Detection
    extents: dict[str, float]
    """The share of the view that flame and smoke each take up."""
    flames: list[Box]


@dataclass(eq=False)
class Incident:
    """Times are seconds of the camera's stream."""

    peak: Detection
    """The best-scoring detection: of flame once flame is confirmed, and of smoke until then."""
    start: float
    alarm: float
    end: float
    """When the fire was last seen."""
    tracks: list[Track] = field(default_factory=list)
    spots: list[Spot] = field(default_factory=list)
    """All that has burned. They outlast the tracks."""
    views: dict[str, View] = field(default_factory=dict)
    """Of its place: `before` the fire, at the `alarm`, and the `latest` that was as sharp."""
    calm_seconds: float = 0
    hidden_seconds: float = 0
    sightings: int = 0
    """The looks that have shown it."""
    dismissed: bool = False
    """A person has marked it as false."""

    @classmethod
    def resumed(cls, peak: Detection, memory: Memory) -> "Incident":
        spots = [Spot(*spot) for spot in memory.get("spots", ())]
        views = {name: View.from_text(text) for name, text in memory.get("views", {}).items()}
        spots = spots or [Spot(*peak, area(np.array(peak.box)).item(), 1)]
        return cls(peak, -np.inf, -np.inf, -np.inf, spots=spots, views=views)

    def memory(self) -> Memory:
        views = {name: view.to_text() for name, view in self.views.items()}
        return {"spots": list(self.spots), "views": views}

    @property
    def places(self) -> Floats:
        return np.array([self.peak.box, *(spot.box for spot in self.spots)])

    def sighting(self) -> Sighting:
        burning = [track for track in self.tracks if track.evidence]
        extents = dict.fromkeys((track.latest.label for track in burning), 0.0)
        for track in burning:
            extents[track.latest.label] += area(track.place).item()
        flames = [track.spot.box for track in burning if track.latest.label == "fire"]
        return Sighting(self.peak, extents, flames)

    def match(self, view: View | None) -> Match:
        if view is None or not self.views:
            return "same"
        matches = {known.match(view, self.places) for known in self.views.values()}
        return "same" if "same" in matches else "blind" if "blind" in matches else "elsewhere"

    def remember(self, view: View | None) -> None:
        """Call it with a look that shows the fire."""
        current = [track.spot for track in self.tracks if track.evidence]
        older = [spot for spot in self.spots if not any(_same(spot, new) for new in current)]
        self.spots = (current + older)[:_MAX_SPOTS]
        if view:
            first = self.views.setdefault("alarm", view)
            # Following a view that smoke is filling would make the smoke pass for the place.
            if view.detail.mean() >= _DETAIL_OF_A_GOOD_VIEW * first.detail.mean():
                self.views["latest"] = view

    def to_json(self) -> dict[str, Any]:
        times = {"start": self.start, "alarm": self.alarm, "end": self.end}
        return self.peak.to_json() | {name: round(time, 2) for name, time in times.items()}


def _same(a: Spot, b: Spot) -> bool:
    return a.label == b.label and iou(np.array([a.box]), np.array([b.box])).item() > _SAME_SPOT_IOU
