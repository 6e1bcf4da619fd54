import shutil
from pathlib import Path

import numpy as np
import pytest
from support import json_lines, run

from emberwatch.evaluation.clips import Clip, Trial, score_trials
from emberwatch.evaluation.conditions import CONDITIONS


def test_an_alarm_before_the_fire_is_false_and_catches_nothing():
    trials = [
        Trial(Clip(Path("early"), True, 5, "day"), {"rule": [1.0]}, [True, False]),
        Trial(Clip(Path("timely"), True, 2, "night"), {"rule": [4.5, 30.0]}, [True, True]),
        Trial(Clip(Path("calm"), False, 0, "night"), {"rule": [3.0, 40.0]}, [True]),
    ]
    everything, day, night = score_trials(trials)
    assert (everything.caught, everything.missed, everything.false_alarms) == (1, ["early"], 3)
    assert (everything.median_seconds_to_alarm, everything.fire_frames_detected) == (2.5, 0.75)
    assert (day.caught, night.caught, night.calm_clips) == (0, 1, 1)


def test_evaluate_scores_both_rules_on_a_folder_of_clips(tmp_path, fire_video, calm_video):
    for kind, video in (("fire", fire_video), ("no-fire", calm_video)):
        (tmp_path / kind).mkdir()
        shutil.copy(video, tmp_path / kind / "a.mp4")
    (tmp_path / "clips.csv").write_text("file,onset_s\r\nfire\\a.mp4,2\r\n", "utf-8-sig")
    rows = json_lines(run("evaluate", "--clips", tmp_path, "--json").stdout)
    assert [row["condition"] for row in rows] == [None, None, *CONDITIONS]
    assert [(row["caught"], row["false_alarms"]) for row in rows[:2]] == [(1, 0), (1, 0)]
    assert all(0.5 < row["median_seconds_to_alarm"] < 3.5 for row in rows[:2])
    assert {row["calm_minutes"] for row in rows} == {0.1}


@pytest.mark.parametrize(
    ("name", "shape", "red"),
    [
        ("sideways", (640, 360), (620, 20)),
        ("upside-down", (360, 640), (340, 620)),
        ("half-width", (360, 320), (20, 10)),
        ("third", (1080, 1920), (380, 404)),
        ("sixth", (1080, 1920), (370, 394)),
    ],
)
def test_a_condition_moves_the_picture_as_its_name_says(name, shape, red):
    pixels = np.zeros((360, 640, 3), np.uint8)
    pixels[:40, :40, 0] = 255
    changed = CONDITIONS[name].args[0](pixels, 0)
    assert (changed.shape[:2], changed[red].tolist()) == (shape, [255, 0, 0])
