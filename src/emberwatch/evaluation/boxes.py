"""Scores for predicted boxes against labels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from numpy.typing import NDArray

from emberwatch.datasets.coco import document_of
from emberwatch.datasets.samples import Sample
from emberwatch.detect.predictor import Predictor
from emberwatch.detections import Detections, Floats, Pixels, iou
from emberwatch.media.pictures import read_picture

MIN_SCORE = 0.005
"""Predictors are run down to this score, so that PR curves reach their end."""
USUAL_THRESHOLD = 0.25
MATCH_IOU = 0.5


@dataclass(frozen=True, eq=False)
class Outcome:
    """One picture's labels beside its predictions, both in pixels."""

    sample: Sample
    truth: Detections
    found: Detections  # best first, and only of the classes that are labelled in this picture
    matches: NDArray[np.intp]  # for each found box, its row in `truth`, or -1

    @classmethod
    def of(cls, sample: Sample, found: Detections, width: int, height: int) -> "Outcome":
        return cls.matched(
            sample, sample.truth.scaled(width, height), found.of_classes(sample.labelled)
        )

    @classmethod
    def matched(cls, sample: Sample, truth: Detections, found: Detections) -> "Outcome":
        found = found.select(np.argsort(-found.scores, kind="stable"))
        quality = iou(found.boxes, truth.boxes) * (found.class_ids[:, None] == truth.class_ids)
        matches = np.full(len(found), -1)
        for row in np.flatnonzero((quality >= MATCH_IOU).any(axis=1)):
            if quality[row].max() >= MATCH_IOU:
                matches[row] = quality[row].argmax()
                quality[:, matches[row]] = 0
        return cls(sample, truth, found, matches)

    def reported(self, thresholds: dict[str, float]) -> NDArray[np.bool_]:
        """Which of `found` reach their class's threshold."""
        limits = np.array([thresholds[label] for label in self.found.labels], np.float32)
        return self.found.scores >= limits


def run_predictor(
    predict: Callable[[Pixels], Detections], samples: Iterable[Sample]
) -> list[Outcome]:
    outcomes = []
    for sample in samples:
        pixels = read_picture(sample.path)
        outcomes.append(Outcome.of(sample, predict(pixels), pixels.shape[1], pixels.shape[0]))
    return outcomes


class Curve(NamedTuple):
    """One class's counts as the threshold comes down through `scores`."""

    scores: Floats
    true_positives: NDArray[np.intp]
    labels: int

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], class_id: int) -> "Curve":
        mine = np.concatenate([outcome.found.class_ids for outcome in outcomes]) == class_id
        scores = np.concatenate([outcome.found.scores for outcome in outcomes])[mine]
        hits = np.concatenate([outcome.matches for outcome in outcomes])[mine] >= 0
        order = np.argsort(-scores, kind="stable")
        labels = sum(int((outcome.truth.class_ids == class_id).sum()) for outcome in outcomes)
        return cls(scores[order], hits[order].cumsum(), labels)

    @property
    def precision(self) -> Floats:
        return self.true_positives / np.arange(1, len(self.scores) + 1)

    @property
    def recall(self) -> Floats:
        return self.true_positives / max(self.labels, 1)

    def best_threshold(self) -> float:
        """The middle of the scores where F1 is within 3% of its peak. The peak itself is noise."""
        if not self.true_positives.any():
            return USUAL_THRESHOLD
        f1 = self.true_positives / (np.arange(1, len(self.scores) + 1) + self.labels)
        plateau = self.scores[f1 >= 0.97 * f1.max()]
        return float(np.floor(float(np.median(plateau)) * 1000) / 1000)


@dataclass(frozen=True)
class ClassScores:
    ap50: float | None
    ap50_95: float | None
    threshold: float
    precision: float
    recall: float
    f1: float
    tp: int
    fp: int
    fn: int
    ap50_small: float | None


@dataclass(frozen=True)
class Scores:
    """A figure is `None` where the labels hold nothing to measure it on."""

    pictures: int
    map50: float | None
    map50_95: float | None
    ap50_small: float | None
    ap50_95_small: float | None
    box_free_pictures: int
    box_free_flagged: float | None
    box_free_flagged_at_95: float | None
    """At the one threshold that gives a box in 95% of the pictures that have any."""
    classes: dict[str, ClassScores]


def _coco_precision(outcomes: Sequence[Outcome]) -> Floats:
    """COCO's precision table: (IoU thresholds, recall steps, classes, areas); -1 is no data."""
    truth = COCO(document_of([outcome.truth for outcome in outcomes]))
    found = COCO(document_of([outcome.found for outcome in outcomes]))
    evaluation = COCOeval_faster(truth, found, "bbox", print_function=lambda *_: None)
    evaluation.evaluate()
    evaluation.accumulate()
    return np.asarray(evaluation.eval["precision"])[..., -1]


def _mean(precision: Floats) -> float | None:
    measured = precision[precision >= 0]
    return float(measured.mean()) if measured.size else None


def _flagged_at_95(outcomes: Sequence[Outcome]) -> float | None:
    best = np.array([outcome.found.scores.max(initial=0) for outcome in outcomes])
    burns = np.array([len(outcome.truth) > 0 for outcome in outcomes])
    if burns.all() or not burns.any():
        return None
    return float(np.mean(best[~burns] >= np.quantile(best[burns], 0.05, method="lower")))


def score(outcomes: Sequence[Outcome], thresholds: dict[str, float]) -> Scores:
    """AP over all predictions; counts and flagged pictures at each class's threshold."""
    names = outcomes[0].truth.classes
    precision = _coco_precision(outcomes)
    any_size, small = precision[..., 0], precision[..., 1]
    classes = {}
    for class_id, name in enumerate(names):
        if not any(name in outcome.sample.labelled for outcome in outcomes):
            continue
        curve = Curve.of(outcomes, class_id)
        reported = int((curve.scores >= thresholds[name]).sum())
        tp = int(curve.true_positives[reported - 1]) if reported else 0
        classes[name] = ClassScores(
            ap50=_mean(any_size[0, :, class_id]),
            ap50_95=_mean(any_size[:, :, class_id]),
            threshold=thresholds[name],
            precision=tp / max(reported, 1),
            recall=tp / max(curve.labels, 1),
            f1=2 * tp / max(reported + curve.labels, 1),
            tp=tp,
            fp=reported - tp,
            fn=curve.labels - tp,
            ap50_small=_mean(small[0, :, class_id]),
        )
    flagged = [o.reported(thresholds).any() for o in outcomes if not len(o.truth)]
    return Scores(
        pictures=len(outcomes),
        map50=_mean(any_size[0]),
        map50_95=_mean(any_size),
        ap50_small=_mean(small[0]),
        ap50_95_small=_mean(small),
        box_free_pictures=len(flagged),
        box_free_flagged=float(np.mean(flagged)) if flagged else None,
        box_free_flagged_at_95=_flagged_at_95(outcomes),
        classes=classes,
    )


def score_as_one_class(outcomes: Sequence[Outcome], thresholds: dict[str, float]) -> ClassScores:
    """The reported boxes again, with smoke taken for flame, or flame for smoke, counted right."""

    def merged(boxes: Detections) -> Detections:
        return Detections(boxes.boxes, boxes.scores, np.zeros_like(boxes.class_ids), ("any",))

    rematched = [
        Outcome.matched(
            replace(o.sample, labelled=frozenset({"any"})),
            merged(o.truth),
            merged(o.found.select(o.reported(thresholds))),
        )
        for o in outcomes
    ]
    return score(rematched, {"any": 0}).classes["any"]


def tune_and_score(
    predict: Predictor, samples: Iterable[Sample]
) -> tuple[dict[str, float], Scores]:
    """Each class's threshold of best F1, and the scores there. For val, never for test.

    A class without a box in `samples` keeps the threshold that it has.
    """
    outcomes = run_predictor(predict, samples)
    boxed = {label for outcome in outcomes for label in outcome.truth.labels}
    thresholds = predict.info.thresholds | {
        name: Curve.of(outcomes, index).best_threshold()
        for index, name in enumerate(predict.info.classes)
        if name in boxed
    }
    return thresholds, score(outcomes, thresholds)
