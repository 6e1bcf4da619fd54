"""The shipped model on real pictures and clips, which are not part of the repository."""

import pytest

from emberwatch import Detector
from emberwatch.datasets.formats import load_split
from emberwatch.evaluation.boxes import MIN_SCORE, run_predictor, score
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import replay


def test_map50_on_held_out_pictures_is_what_the_docs_say(shared_data):
    detector = Detector(confidence=MIN_SCORE)
    samples = load_split([shared_data / "fire-and-smoke"], "test", detector.info.classes)
    assert score(run_predictor(detector, samples), detector.info.thresholds).map50 == pytest.approx(
        0.404, abs=0.015
    )


def test_alarms_on_real_clips(shared_data):
    pipeline = Pipeline()
    fires, calm = (
        {
            path.name: len(replay(path, pipeline).incidents)
            for path in (shared_data / "clips" / kind).iterdir()
        }
        for kind in ("fire", "no-fire")
    )
    assert sum(count > 0 for count in fires.values()) >= 29, fires
    assert sum(calm.values()) <= 1, calm
