"""Scores for alarms: fires caught, false alarms and time to alarm, beside a plain rule."""

import csv
import io
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from emberwatch.address import Address
from emberwatch.datasets.yolo_labels import read_text
from emberwatch.errors import InputError
from emberwatch.evaluation.conditions import CONDITIONS
from emberwatch.evaluation.conditions import grey as turn_grey
from emberwatch.media.files import VIDEO_SUFFIXES, media_files
from emberwatch.media.video import Video
from emberwatch.parallel import cores, in_threads
from emberwatch.pipeline.frame_sampler import LOOK_SECONDS
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import replay

_OURS = "Emberwatch"
_PLAIN_HITS, _PLAIN_LOOKS = 4, 5


class Clip(NamedTuple):
    path: Path
    burns: bool
    onset: float = 0
    light: str = ""


class Trial(NamedTuple):
    clip: Clip
    alarms: dict[str, list[float]]
    """When each rule alarmed."""
    hits: list[bool]
    """For each look from the onset on, whether the detector had any box."""
    seconds: float = 0


@dataclass(frozen=True)
class ClipScores:
    rule: str
    light: str | None
    fires: int
    caught: int
    median_seconds_to_alarm: float | None
    fire_frames_detected: float | None
    calm_clips: int
    false_alarms: int
    missed: list[str]
    calm_minutes: float
    false_in: list[str]
    condition: str | None = None


def find_clips(folder: Path) -> list[Clip]:
    """From `fire/` and `no-fire/`. A `clips.csv` may give `onset_s` and `light` by `file`."""
    table, rows = folder / "clips.csv", {}
    if table.exists():
        reader = csv.DictReader(io.StringIO(read_text(table)))
        if "file" not in (reader.fieldnames or ()):
            raise InputError(table, "it needs a `file` column, with commas between the columns")
        rows = {folder / row["file"].replace("\\", "/"): row for row in reader}
    clips = []
    for kind in ("fire", "no-fire"):
        for path in media_files(folder / kind, VIDEO_SUFFIXES):
            row = rows.get(path, {})
            try:
                onset = float(row.get("onset_s") or 0)
            except ValueError:
                raise InputError(table, f"the onset_s of {path.name} is not a number") from None
            clips.append(Clip(path, kind == "fire", onset, row.get("light") or ""))
    if not clips:
        raise InputError(folder, "it has no videos in fire/ or no-fire/")
    return clips


def score_clips(
    clips: Sequence[Clip],
    pipeline: Pipeline,
    sensitivity: float,
    grey: bool,
    conditions: Sequence[str],
) -> Iterator[ClipScores]:
    """As they are, beside the plain rule; and then under each of `conditions`."""
    trials = list(in_threads(lambda c: try_clip(c, pipeline, sensitivity, grey), clips, cores()))
    yield from score_trials(trials)
    for name in conditions:
        play = partial(CONDITIONS[name], pipeline, sensitivity)
        alarms = in_threads(play, (clip.path for clip in clips), cores())
        tried = [
            Trial(trial.clip, {_OURS: times}, [], trial.seconds)
            for trial, times in zip(trials, alarms, strict=True)
        ]
        yield replace(_score(_OURS, None, tried), condition=name)


def try_clip(clip: Clip, pipeline: Pipeline, sensitivity: float = 1, grey: bool = False) -> Trial:
    result = replay(clip.path, pipeline, sensitivity, turn_grey if grey else None)
    if result.damage:
        raise result.damage
    thresholds, recent = pipeline.detector.info.thresholds, deque[bool](maxlen=_PLAIN_LOOKS)
    plain, hits, last_look, last_alarming = [], [], -1.0, -float("inf")
    with Video(Address.file(clip.path)) as video:
        for frame in video.frames():
            if frame.time - last_look < LOOK_SECONDS:
                continue
            last_look, pixels = frame.time, frame.pixels()
            found = pipeline.detector(turn_grey(pixels, frame.time) if grey else pixels)
            recent.append(any(box.score * sensitivity >= thresholds[box.label] for box in found))
            hits += [recent[-1]] * (frame.time >= clip.onset)
            if sum(recent) >= _PLAIN_HITS:
                plain += [frame.time] * (frame.time - last_alarming > pipeline.rules.clear_seconds)
                last_alarming = frame.time
    alarms = [incident.alarm for incident in result.incidents]
    return Trial(clip, {_OURS: alarms, "4 of the last 5": plain}, hits, result.seconds)


def score_trials(trials: Sequence[Trial]) -> list[ClipScores]:
    """For each rule: all clips, and then each kind of light."""
    lights = sorted({trial.clip.light for trial in trials} - {""})
    groups = {"all": trials} | {k: [t for t in trials if t.clip.light == k] for k in lights}
    return [_score(rule, *group) for rule in trials[0].alarms for group in groups.items()]


def _score(rule: str, light: str | None, trials: Sequence[Trial]) -> ClipScores:
    fires, delays, missed, false_alarms = [t for t in trials if t.clip.burns], [], [], list[str]()
    for clip, alarms, *_ in trials:
        # An alarm from before a fire could be seen is a false one, and catches nothing.
        in_time = [time - clip.onset for time in alarms[rule] if clip.burns and time >= clip.onset]
        false_alarms += [clip.path.name] * (len(alarms[rule]) - len(in_time))
        delays += in_time[:1]
        missed += [clip.path.name] * (clip.burns and not in_time)
    hits = [hit for trial in fires for hit in trial.hits]
    return ClipScores(
        rule,
        light,
        fires=len(fires),
        caught=len(delays),
        median_seconds_to_alarm=round(median(delays), 2) if delays else None,
        fire_frames_detected=round(sum(hits) / len(hits), 3) if hits else None,
        calm_clips=len(trials) - len(fires),
        false_alarms=len(false_alarms),
        false_in=false_alarms,
        calm_minutes=round(sum(t.seconds for t in trials if not t.clip.burns) / 60, 1),
        missed=missed,
    )
