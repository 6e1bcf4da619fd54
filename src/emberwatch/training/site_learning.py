"""Fine-tuning on a site's own frames, without losing fires."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from emberwatch.datasets.formats import load_split
from emberwatch.datasets.samples import Sample
from emberwatch.datasets.yolo import YoloDataset
from emberwatch.detect.detector import Detector
from emberwatch.detect.model_file import SHIPPED_CHECKPOINT, SHIPPED_MODEL
from emberwatch.detections import Floats, intersection
from emberwatch.errors import InputError
from emberwatch.evaluation.boxes import MIN_SCORE, Outcome, run_predictor, score
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.export.model import export, save_model
from emberwatch.training.recipe import named_recipe
from emberwatch.training.trainer import LAST, Trainer

MAX_MAP50_LOSS = 0.03
_LEARNING_RATE = 3e-4
_SITE_SHARE = 0.15
_MAX_REPEATS = 50
_MISSES_KEPT = 0.75


class Result(NamedTuple):
    """One model on pictures that it was not trained on."""

    site_flagged: int
    site_calm: int
    fires_found: int
    fires: int
    map50: float


class Comparison(NamedTuple):
    before: Result
    after: Result

    @property
    def objection(self) -> str | None:
        if self.after.fires_found < self.before.fires_found:
            return "it finds fewer fires"
        if self.after.map50 < self.before.map50 - MAX_MAP50_LOSS:
            return f"its mAP50 is more than {MAX_MAP50_LOSS} lower"
        return None


def learn(
    site: Path, fires: Sequence[Path], folder: Path, minutes: float, group: ProcessGroup
) -> Path:
    """Train and export into `folder`, where a run that was stopped is resumed."""
    info = Checkpoint.load(SHIPPED_CHECKPOINT).info
    own, others = (len(load_split(data, "train", info.classes)) for data in ([site], fires))
    repeats = int(np.clip(_SITE_SHARE * others / own, 1, _MAX_REPEATS))
    recipe = named_recipe("fine-tune", minutes=minutes, size=info.size, validate_every=1000)
    recipe = replace(recipe, learning_rate=_LEARNING_RATE)
    Trainer([*fires, *[site] * repeats], recipe, folder, group, SHIPPED_CHECKPOINT).train()
    candidate = folder / "candidate.onnx"
    learned = export(folder / LAST, fires, candidate)

    # Set on val to miss clearly fewer fires than before, it is unlikely to miss more elsewhere.
    val = [sample for sample in load_split(fires, "val", info.classes) if sample.truth]
    before, after = (_strengths(*_look(model, val)) for model in (SHIPPED_MODEL, candidate))
    factor = np.clip(np.sort(after)[int(_MISSES_KEPT * (before < 1).sum())], 0.3, 1)
    thresholds = {name: float(factor * value) for name, value in learned.thresholds.items()}
    save_model(onnx.load(candidate), replace(learned, thresholds=thresholds), candidate)
    return candidate


def held_out(site: Path, fires: Sequence[Path]) -> tuple[list[Sample], list[Sample]]:
    """The site's `test` frames, and each fire dataset's `test`, or its `val` if it has none."""
    classes = Checkpoint.load(SHIPPED_CHECKPOINT).info.classes
    datasets = map(YoloDataset.open, fires)
    pictures = [
        s for d in datasets for s in d.samples("test", classes) or d.samples("val", classes)
    ]
    if not any(sample.truth for sample in pictures):
        raise InputError(fires[0], "it has no `test` or `val` boxes to check a new model on")
    return YoloDataset.open(site).samples("test", classes), pictures


def measure(model: Path, site: list[Sample], pictures: list[Sample]) -> Result:
    outcomes, thresholds = _look(model, site + pictures)
    hits = _strengths(outcomes, thresholds) >= 1
    burning = np.array([bool(outcome.truth) for outcome in outcomes])
    calm = hits[: len(site)][~burning[: len(site)]]
    map50 = score(outcomes[len(site) :], thresholds).map50 or 0
    return Result(int(calm.sum()), len(calm), int(hits[burning].sum()), int(burning.sum()), map50)


def _look(model: Path, samples: list[Sample]) -> tuple[list[Outcome], dict[str, float]]:
    detector = Detector(model, confidence=MIN_SCORE)
    return run_predictor(detector, samples), detector.info.thresholds


def _strengths(outcomes: list[Outcome], thresholds: dict[str, float]) -> Floats:
    """Each picture's best score over its threshold, among boxes on the fire if there is one."""
    best = []
    for outcome in outcomes:
        found = outcome.found
        if outcome.truth:
            found = found.select(intersection(found.boxes, outcome.truth.boxes).max(axis=1) > 0)
        best.append(max((box.score / thresholds[box.label] for box in found), default=0))
    return np.array(best)
