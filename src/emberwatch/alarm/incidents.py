"""One camera's alarm: confirmed tracks open incidents, and calm clears them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from emberwatch.alarm.rules import Rules
from emberwatch.alarm.tracks import Look, Track, Tracker
from emberwatch.detections import Detection, Floats, near

_NEAR_MARGIN = 0.5
_LONGEST_CALM_STEP_SECONDS = 2.5


@dataclass(eq=False)
class Incident:
    """Times are seconds of the camera's stream."""

    peak: Detection
    """The best-scoring detection: of flame once flame is confirmed, and of smoke until then."""
    start: float
    alarm: float
    end: float
    """When the fire was last seen."""
    tracks: list[Track]
    calm_seconds: float = 0

    @property
    def places(self) -> Floats:
        return np.array([self.peak.box, *(track.place for track in self.tracks)])

    def to_json(self) -> dict[str, Any]:
        times = {"start": self.start, "alarm": self.alarm, "end": self.end}
        return self.peak.to_json() | {name: round(time, 2) for name, time in times.items()}


class Transition(NamedTuple):
    kind: Literal["alarm", "escalate", "clear"]
    incident: Incident
    peak: Detection
    """The incident's peak at that moment."""


class Alarm:
    def __init__(self, thresholds: Mapping[str, float], rules: Rules | None = None) -> None:
        self.rules = rules or Rules()
        self.thresholds = thresholds
        self.tracker = Tracker(thresholds, self.rules)
        self.open: list[Incident] = []
        self._time: float | None = None

    @property
    def attentive(self) -> bool:
        """Whether the alarm wants several looks a second."""
        return bool(self.open) or self.tracker.undecided(self._time or 0)

    def resume(self, peak: Detection) -> Incident:
        """Carry on an incident from before a restart. Call it before the first look."""
        self.open.append(Incident(peak, 0, 0, 0, []))
        return self.open[-1]

    def observe(self, time: float, look: Look) -> list[Transition]:
        """Take what one frame shows. Times must not go back."""
        if self._time is None:
            for resumed in self.open:
                resumed.alarm = time
        seconds = 0 if self._time is None else time - self._time
        self._time = time
        seen, events = self.tracker.update(time, seconds, look), []
        for incident in self.open:
            # A gap in the video is no proof that the fire is out, and a faint box is little.
            pace = self.rules.faint_pace if set(seen) & set(incident.tracks) else 1
            incident.calm_seconds += look.healthy * pace * min(seconds, _LONGEST_CALM_STEP_SECONDS)
        for track in sorted(seen, key=lambda track: track.latest.label != "fire"):
            events += self._account_for(track, time)
        for incident in list(self.open):
            if incident.calm_seconds >= self.rules.clear_seconds:
                self.open.remove(incident)
                events.append(Transition("clear", incident, incident.peak))
        return events

    def _account_for(self, track: Track, time: float) -> list[Transition]:
        confirmed = track.evidence >= self.rules.confirm
        incident = self._incident_of(track, time, confirmed)
        if incident is None:
            if not confirmed:
                return []
            self.open.append(Incident(track.latest, track.rising_since, time, time, [track]))
            return [Transition("alarm", self.open[-1], track.latest)]

        if confirmed and track not in incident.tracks:
            incident.tracks = [t for t in incident.tracks if t in self.tracker.tracks] + [track]
        if track.evidence:
            incident.end, incident.calm_seconds = time, 0
        if confirmed and track.latest.label == "fire" != incident.peak.label:
            incident.peak = track.latest
            return [Transition("escalate", incident, incident.peak)]
        if track.latest.label == incident.peak.label and track.latest.score > incident.peak.score:
            incident.peak = track.latest
        return []

    def _incident_of(self, track: Track, time: float, confirmed: bool) -> Incident | None:
        for incident in self.open:
            if track in incident.tracks:
                return incident
        for incident in self.open:
            if near(track.place[None], incident.places, _NEAR_MARGIN).any() or (
                confirmed and time - incident.alarm <= self.rules.join_seconds
            ):
                return incident
        return None
