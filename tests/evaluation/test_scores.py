import json
from pathlib import Path

import pytest
from support import CLASSES, boxes, run, shapes_dataset

from emberwatch.datasets.formats import load_split
from emberwatch.datasets.samples import Sample
from emberwatch.errors import InputError
from emberwatch.evaluation.boxes import Curve, Outcome, score, score_as_one_class
from emberwatch.evaluation.coco import read_predictions

HALF = dict.fromkeys(CLASSES, 0.5)
BIG, SMALL, NOWHERE = (0, 0, 50, 50), (80, 80, 100, 100), (60, 0, 100, 40)


def outcome(truth, found, labelled=CLASSES):
    labels = boxes(*[(label, 1, box) for label, box in truth]).scaled(0.01, 0.01)
    return Outcome.of(Sample(Path("a.png"), labels, frozenset(labelled)), boxes(*found), 100, 100)


def test_scores_worked_out_by_hand():
    outcomes = [
        outcome([("fire", BIG), ("fire", SMALL)], [("fire", 0.9, BIG), ("fire", 0.4, SMALL)]),
        outcome([], [("fire", 0.8, NOWHERE)]),
        outcome([], [("smoke", 0.1, NOWHERE)]),
        outcome([("smoke", BIG)], [("smoke", 0.7, (0, 0, 50, 36))]),
    ]
    scores = score(outcomes, HALF)
    fire, smoke = scores.classes.values()
    # Precision is 1 at 51 of COCO's 101 recall steps, and 2/3 at the rest.
    assert fire.ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert (fire.tp, fire.fp, fire.fn, fire.precision, fire.recall, fire.f1) == (
        1,
        1,
        1,
        0.5,
        0.5,
        0.5,
    )
    # An IoU of 0.72 passes five of the ten thresholds.
    assert (smoke.ap50, smoke.ap50_95) == pytest.approx((1, 0.5))
    assert scores.map50 == pytest.approx((fire.ap50 + 1) / 2)
    assert scores.ap50_small == pytest.approx(1)
    assert (scores.box_free_pictures, scores.box_free_flagged) == (2, 0.5)
    assert scores.box_free_flagged_at_95 == 0.5  # 0.8 is above the 0.7 of the smoke picture.
    assert Curve.of(outcomes, 0).best_threshold() == 0.4


def test_a_second_box_on_one_fire_is_a_false_positive():
    fire = score([outcome([("fire", BIG)], [("fire", 0.6, BIG)] * 2)], HALF).classes["fire"]
    assert (fire.tp, fire.fp) == (1, 1)


def test_smoke_taken_for_flame_is_right_as_one_class():
    outcomes = [outcome([("smoke", BIG)], [("fire", 0.9, BIG), ("fire", 0.2, NOWHERE)])]
    merged = score_as_one_class(outcomes, HALF)
    assert (score(outcomes, HALF).classes["smoke"].tp, merged.tp, merged.fp) == (0, 1, 0)


def test_a_class_that_is_not_labelled_is_not_scored():
    found = [("fire", 0.9, BIG), ("smoke", 0.9, NOWHERE)]
    scores = score([outcome([("fire", BIG)], found, labelled=["fire"])], HALF)
    assert list(scores.classes) == ["fire"]
    assert scores.map50 == pytest.approx(1)


def test_finding_nothing_scores_zero_and_having_no_labels_scores_nothing():
    assert score([outcome([("fire", BIG)], [])], HALF).map50 == 0
    assert score([outcome([], [("fire", 0.9, BIG)])], HALF).map50 is None


def perfect_rows(root, first, names=("smoke", "fire")):
    return [
        {
            "image_id": int(sample.path.stem),
            "category_id": names.index(label) + first,
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "score": 0.9,
        }
        for sample in load_split([root], "val", CLASSES)
        for label, _, (x1, y1, x2, y2) in sample.truth.scaled(96, 96)
    ]


@pytest.mark.parametrize("form", ["from 0", "from 1", "whole file"])
def test_the_command_scores_another_detector_s_predictions(tmp_path, form):
    root = shapes_dataset(tmp_path / "set", ("smoke", "fire"))
    document = perfect_rows(root, first=form != "from 0")
    if form == "whole file":
        document = {
            "annotations": [row | {"image_id": row["image_id"] + 50} for row in document],
            "images": [{"id": n + 50, "file_name": f"val\\{n}.png"} for n in range(4)],
            "categories": [{"id": 1, "name": "Smoke"}, {"id": 2, "name": "Fire"}],
        }
    (tmp_path / "p.json").write_text(json.dumps(document))
    result = run("evaluate", "--predictions", "p.json", "--data", root, "--json", cwd=tmp_path)
    assert json.loads(result.stdout)["map50_95"] == pytest.approx(1)
    written = {path.name for path in (tmp_path / "runs/evaluate").iterdir()}
    assert written == {"scores.json", "pr_curves.png", "mistakes.png"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image_id": "x"}, "names no pictures"),
        ({"category_id": 1}, "from 0 or from 1"),
        ({"bbox": None}, "not COCO"),
    ],
)
def test_doubtful_predictions_are_refused(tmp_path, change, cause):
    root = shapes_dataset(tmp_path / "set")
    (tmp_path / "p.json").write_text(json.dumps([row | change for row in perfect_rows(root, 0)]))
    with pytest.raises(InputError, match=f"p.json: .*{cause}"):
        read_predictions(tmp_path / "p.json", load_split([root], "val", CLASSES), CLASSES)
