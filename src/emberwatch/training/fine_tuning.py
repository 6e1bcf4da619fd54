"""Training on from a checkpoint: which settings it keeps, and whether it got better."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from emberwatch.datasets.formats import load_split, merged_classes
from emberwatch.evaluation.boxes import MIN_SCORE, run_predictor, score
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.recipe import Recipe, named_recipe, stored_recipe
from emberwatch.training.trainer import LAST


def recipe_for(
    start: Path, data: Sequence[Path], folder: Path, name: str | None, options: dict[str, Any]
) -> Recipe:
    """The start's network and size. A run that is resumed keeps the recipe that it began with."""
    given = {key: value for key, value in options.items() if value is not None}
    if (folder / LAST).exists():
        return replace(stored_recipe(Checkpoint.load(folder / LAST).run["identity"]), **given)
    saved = Checkpoint.load(start)
    name = name or ("add-classes" if saved.unknown(merged_classes(data)) else "fine-tune")
    return named_recipe(name, **{"network": saved.info.network, "size": saved.info.size} | given)


def map50(checkpoint: Path, data: Sequence[Path]) -> float:
    """On `val`, at the checkpoint's own size. A class that it does not know scores 0."""
    saved = Checkpoint.load(checkpoint)
    classes = saved.info.classes + saved.unknown(merged_classes(data))
    predict = saved.predictor(confidence=MIN_SCORE)
    samples = load_split(data, "val", classes)
    outcomes = run_predictor(lambda pixels: replace(predict(pixels), classes=classes), samples)
    return score(outcomes, dict.fromkeys(classes, 1)).map50 or 0
