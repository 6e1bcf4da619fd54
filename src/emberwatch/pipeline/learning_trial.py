"""Whether a camera should take on a new memory of look-alikes: recorded incidents, replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from emberwatch.detections import Box, Pixels, near
from emberwatch.media.clip_recorder import BEFORE_SECONDS
from emberwatch.media.flames import draw_flame, draw_smoke
from emberwatch.parallel import on_spare_cpu
from emberwatch.pipeline.frame_processor import Retouch
from emberwatch.pipeline.learning import Marked, memorise, places, without
from emberwatch.pipeline.look_alikes import NEAR_MARGIN, Example, LookAlikes, Memory
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import replay

LEAST_INCIDENTS, MOST_INCIDENTS, MOST_REAL = 8, 60, 4
_HELD_OUT = slice(0, 24, 3)
_LEAST_ALARMS = 3
_AFTER_ALARM_SECONDS = 25.0
"""Longer than the second look can hold an alarm back."""
_MOST_DELAY_SECONDS = 2.5

Kind = Literal["flame", "plume"]
_KINDS: dict[str, tuple[Kind, ...]] = {"fire": ("flame",), "smoke": ("flame", "plume")}
_DRAWINGS = {"flame": (draw_flame, 0.06, 0.35), "plume": (draw_smoke, 0.25, 0.7)}
"""With their least and greatest heights, as shares of the view."""


@dataclass
class Replayed:
    """An incident that was not learned from. Times are of its alarm in its clip, if it has one."""

    incident: int
    before: float | None
    after: float | None


@dataclass
class Drawn:
    """A drawn flame or plume at a look-alike's own place, with the new memory."""

    kind: Kind
    label: str
    """What the look-alike is taken for."""
    box: Box
    seconds: float | None
    """From when it appeared to the alarm, if there was one."""


@dataclass
class Evidence:
    learned_from: list[int] = field(default_factory=list)
    false_alarms: list[Replayed] = field(default_factory=list)
    real_fires: list[Replayed] = field(default_factory=list)
    drawn: list[Drawn] = field(default_factory=list)
    refusal: str | None = None
    """Why the camera may not use it."""

    def rests_on(self) -> list[int]:
        """The incidents that must be false for it to be sound."""
        return [*self.learned_from, *(row.incident for row in self.false_alarms)]


def learn(
    false: Sequence[Marked],
    real: Sequence[Marked],
    pipeline: Pipeline,
    sensitivity: float = 1,
    in_use: Memory | None = None,
) -> tuple[Memory | None, Evidence]:
    """Incidents come newest first. `in_use` is the memory to beat."""
    if len(false) < LEAST_INCIDENTS:
        cause = f"it takes {LEAST_INCIDENTS} incidents that are marked false and have clips"
        return None, Evidence(refusal=f"{cause}, and this camera has {len(false)}")
    held_out = false[_HELD_OUT]
    others = [incident for incident in false if incident not in held_out]
    learned_from = [incident.id for incident in others]
    if not (memory := memorise(others, pipeline)):
        return None, Evidence(learned_from, refusal="its false alarms have nothing in common")
    trial = _Trial(pipeline, sensitivity, in_use, held_out, real)
    evidence = trial.run(memory, learned_from)
    # A place where it would hide a fire is left to alarm as it did.
    unsafe = [Example(each.label, each.box) for each in evidence.drawn if each.seconds is None]
    if unsafe and (rest := without(memory, unsafe)):
        again = trial.run(rest, learned_from)
        return (memory, evidence) if again.refusal else (rest, again)
    return memory, evidence


class _Trial:
    def __init__(
        self,
        pipeline: Pipeline,
        sensitivity: float,
        in_use: Memory | None,
        false: Sequence[Marked],
        real: Sequence[Marked],
    ) -> None:
        self._pipeline, self._sensitivity = pipeline, sensitivity
        old = LookAlikes(in_use, pipeline.second_look) if in_use else None
        self._false, self._real = false, real
        self._before = self._alarm_times(false, old) | self._alarm_times(real, None)

    def run(self, memory: Memory, learned_from: list[int]) -> Evidence:
        new = LookAlikes(memory, self._pipeline.second_look)
        before, after = self._before, self._alarm_times([*self._false, *self._real], new)
        false, real = (
            [Replayed(each.id, before[each.id], after[each.id]) for each in incidents]
            for incidents in (self._false, self._real)
        )
        evidence = Evidence(learned_from, false, real)
        if not _objection(evidence):
            # In these, an alarm can only come from what is drawn.
            quiet = [e for e in self._false if before[e.id] is not None and after[e.id] is None]
            wanted = [(k, place) for place in places(memory.examples) for k in _KINDS[place.label]]
            evidence.drawn = on_spare_cpu(lambda pair: self._draw(*pair, quiet, new), wanted)
        evidence.refusal = _objection(evidence)
        return evidence

    def _alarm_times(
        self, incidents: Sequence[Marked], known: LookAlikes | None
    ) -> dict[int, float | None]:
        return dict(on_spare_cpu(lambda each: (each.id, self._alarm_time(each, known)), incidents))

    def _alarm_time(
        self, incident: Marked, known: LookAlikes | None, draw: Retouch | None = None
    ) -> float | None:
        until = (BEFORE_SECONDS if draw else incident.alarm) + _AFTER_ALARM_SECONDS
        found = replay(
            incident.clip,
            self._pipeline,
            self._sensitivity,
            draw,
            look_alikes=known,
            first_within=until,
        )
        return round(found.incidents[0].alarm, 1) if found.incidents else None

    def _draw(
        self, kind: Kind, place: Example, quiet: Sequence[Marked], known: LookAlikes
    ) -> Drawn:
        """As large as the look-alike, and over it in an incident that has it, if there is one."""
        (left, top, right, bottom), (draw, least, most) = place.box, _DRAWINGS[kind]

        def has_it(incident: Marked) -> bool:
            boxes = np.array([found.box for found in incident.boxes]).reshape(-1, 4)
            return bool(near(boxes, np.array([place.box]), NEAR_MARGIN).any())

        def retouch(pixels: Pixels, time: float) -> Pixels:
            if time < BEFORE_SECONDS:
                return pixels
            (height, width), grey = pixels.shape[:2], np.ptp(pixels[::16, ::16], axis=2).mean() < 3
            base = int((left + right) / 2 * width), min(int(bottom * height), height - 1)
            draw(pixels, base, min(max(bottom - top, least), most) * height, time)
            if grey:  # An infrared camera sees no colour in a flame either.
                pixels[:] = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
            return pixels

        time = self._alarm_time(max(quiet, key=has_it), known, retouch)
        return Drawn(kind, *place, time and round(time - BEFORE_SECONDS, 1))


def _objection(evidence: Evidence) -> str | None:
    rows = evidence.false_alarms
    before, after = sum(r.before is not None for r in rows), sum(r.after is not None for r in rows)
    if before < _LEAST_ALARMS:
        return (
            f"only {before} of the {len(rows)} incidents that were held out alarm when they are "
            "replayed, which is too few to show that it is better"
        )
    if 2 * after > before:
        return f"it does not halve the false alarms: {before} before, and {after} after"
    for row in evidence.real_fires:
        late = row.after is None or row.after > (row.before or 0) + _MOST_DELAY_SECONDS
        if row.before is not None and late:
            return f"it would miss or delay the real fire of incident {row.incident}"
    if missed := [each.kind for each in evidence.drawn if each.seconds is None]:
        return f"a drawn {missed[0]} at a look-alike's own place did not alarm"
    return None
