"""Training on from a checkpoint: which settings it keeps, and whether it got better."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from emberwatch.datasets.formats import load_split
from emberwatch.evaluation.boxes import MIN_SCORE, run_predictor, score
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.recipe import Recipe, named_recipe, stored_recipe
from emberwatch.training.trainer import LAST


def recipe_for(start: Path, folder: Path, name: str | None, options: dict[str, Any]) -> Recipe:
    """The start's network and size. A run that is resumed keeps the recipe that it began with."""
    given = {key: value for key, value in options.items() if value is not None}
    if (folder / LAST).exists():
        return replace(stored_recipe(Checkpoint.load(folder / LAST).run["identity"]), **given)
    info = Checkpoint.load(start).info
    return named_recipe(name or "fine-tune", **{"network": info.network, "size": info.size} | given)


def map50(checkpoint: Path, data: Sequence[Path]) -> float:
    """On `val`, at the checkpoint's own size."""
    saved = Checkpoint.load(checkpoint)
    samples = load_split(data, "val", saved.info.classes)
    outcomes = run_predictor(saved.predictor(confidence=MIN_SCORE), samples)
    return score(outcomes, saved.info.thresholds).map50 or 0
