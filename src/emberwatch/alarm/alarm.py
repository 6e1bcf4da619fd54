"""One camera's alarm: confirmed tracks open incidents, and a calm, clear view ends them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from emberwatch.alarm.incidents import Incident
from emberwatch.alarm.rules import Rules
from emberwatch.alarm.tracks import Look, Track, Tracker
from emberwatch.alarm.views import Match, View
from emberwatch.detections import Detection, iou, near

_NEAR_MARGIN = 0.5
_LONGEST_STEP_SECONDS = 2.5


class Transition(NamedTuple):
    kind: Literal["alarm", "escalate", "hidden", "clear", "replaced"]
    """`escalate` is smoke turning to flame. Only a dismissed incident is `replaced`."""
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
        self._calm_view: View | None = None

    @property
    def alarmed(self) -> bool:
        """Whether it is following a fire."""
        return any(not (each.dismissed or self._is_hidden(each)) for each in self.open)

    @property
    def attentive(self) -> bool:
        """Whether the alarm wants several looks a second."""
        return self.alarmed or self.tracker.undecided(self._time or 0)

    def dismiss(self, incident: Incident, dismissed: bool) -> None:
        """What was dismissed counts as faint and familiar for as long as it stays as it was."""
        if dismissed and not incident.dismissed:
            for track in incident.tracks:
                track.evidence = 0
            incident.tracks = []
        incident.dismissed = dismissed

    def observe(self, time: float, look: Look) -> list[Transition]:
        """Take what one frame shows. Times must not go back."""
        seconds = 0 if self._time is None else time - self._time
        self._time = time
        if any(not incident.dismissed for incident in self.open):
            # What was learned must never make a fire seem to be out.
            look = look._replace(is_look_alike=None)
        matches = {incident: incident.match(look.view) for incident in self.open}
        self.tracker.dismissed = [
            spot
            for incident, match in matches.items()
            if incident.dismissed and match != "elsewhere"
            for spot in incident.spots
        ]
        strengths, transitions = self.tracker.update(time, seconds, look), []
        for track in sorted(strengths, key=lambda track: track.latest.label != "fire"):
            transitions += self._account_for(track, time, look, matches)
        for incident in list(self.open):
            in_view = look.healthy and matches.get(incident, "same") == "same"
            transitions += self._follow(incident, time, seconds, look, strengths, in_view)
        if look.healthy and not (self.open or any(t.evidence for t in self.tracker.tracks)):
            self._calm_view = look.view
        return transitions

    def _is_hidden(self, incident: Incident) -> bool:
        return incident.hidden_seconds >= self.rules.hidden_seconds

    def _account_for(
        self, track: Track, time: float, look: Look, matches: Mapping[Incident, Match]
    ) -> list[Transition]:
        confirmed = track.confirmed
        incident = self._incident_of(track, time, confirmed, matches)
        if incident is None:
            return self._open(track, time, look) if confirmed else []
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

    def _open(self, track: Track, time: float, look: Look) -> list[Transition]:
        incident = Incident(track.latest, track.rising_since, time, time, [track])
        incident.remember(look.view)
        # A fire at night lights the scene, which looks as it did before once the fire is out.
        before = self._calm_view
        if before and look.view and before.match(look.view, incident.places) == "same":
            incident.views["before"] = before
        replaced = [old for old in self.open if old.dismissed and _touches(track, old)]
        self.open = [old for old in self.open if old not in replaced] + [incident]
        ended = [Transition("replaced", old, old.peak) for old in replaced]
        return [*ended, Transition("alarm", incident, incident.peak)]

    def _incident_of(
        self, track: Track, time: float, confirmed: bool, matches: Mapping[Incident, Match]
    ) -> Incident | None:
        for incident in self.open:
            if track in incident.tracks:
                return incident
        candidates = [
            incident
            for incident in self.open
            if not incident.dismissed
            # At another stop of a patrol, the same part of the picture is another place.
            and not (self._is_hidden(incident) and matches.get(incident) == "elsewhere")
            and (
                _touches(track, incident)
                or (confirmed and time - incident.alarm <= self.rules.join_seconds)
            )
        ]
        return max(candidates, key=lambda i: iou(track.place[None], i.places).max(), default=None)

    def _follow(
        self,
        incident: Incident,
        time: float,
        seconds: float,
        look: Look,
        strengths: Mapping[Track, float],
        in_view: bool,
    ) -> list[Transition]:
        # A gap in the video is no proof that the fire is out.
        step, was_hidden = min(seconds, _LONGEST_STEP_SECONDS), self._is_hidden(incident)
        strength = max((strengths.get(track, 0) for track in incident.tracks), default=0)
        if strength > 1 and not look.frozen:
            incident.sightings, incident.hidden_seconds = incident.sightings + 1, 0
            incident.remember(look.view)
        elif not in_view:
            incident.hidden_seconds += step
        elif incident.dismissed and any(_touches(track, incident) for track in strengths):
            incident.calm_seconds = incident.hidden_seconds = 0
            incident.views |= {"latest": look.view} if look.view else {}
        else:
            incident.hidden_seconds = 0
            # A repeated picture says nothing new, and a faint box says little.
            held = look.repeat and any(track.evidence for track in incident.tracks)
            if incident.end < time and not held:
                incident.calm_seconds += step * (self.rules.faint_pace if strength else 1)
        if incident.calm_seconds >= self.rules.clear_seconds:
            self.open.remove(incident)
            return [Transition("clear", incident, incident.peak)]
        hidden = self._is_hidden(incident) and not was_hidden
        return [Transition("hidden", incident, incident.peak)] if hidden else []


def _touches(track: Track, incident: Incident) -> bool:
    return bool(near(track.place[None], incident.places, _NEAR_MARGIN).any())
