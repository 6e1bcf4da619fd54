"""What changes as a run goes from progress 0 to 1: learning rate, picture size and mosaic."""

import math
from random import Random

from emberwatch.detect.resize import MULTIPLE
from emberwatch.training.data.batches import Plan
from emberwatch.training.recipe import Recipe

_WARM_UP = 0.02
_FINAL_RATE = 0.02
_SMALL_PICTURES_UNTIL = 0.45
_MOSAIC_FADES_FROM = 0.85


def rate_factor(progress: float) -> float:
    """A short linear warm-up, then a cosine."""
    cosine = _FINAL_RATE + (1 - _FINAL_RATE) * (1 + math.cos(math.pi * progress)) / 2
    return cosine * min(1, 0.05 + progress / _WARM_UP)


def sizes(recipe: Recipe) -> list[int]:
    """The sides of the training pictures, in rising order."""
    scales = recipe.scales if recipe.multi_scale else (1,)
    return [max(2, round(recipe.size * scale / MULTIPLE)) * MULTIPLE for scale in scales]


def plan_step(recipe: Recipe, step: int, progress: float) -> Plan:
    """Small, cheap pictures first; then every size, each for an equal share of the time."""
    choices = sizes(recipe)[: 2 if progress < _SMALL_PICTURES_UNTIL else None]
    random = Random(f"size {recipe.seed} {step}")
    (size,) = random.choices(choices, weights=[side**-2 for side in choices])
    return Plan(step, size, (1 if progress < _MOSAIC_FADES_FROM else 0.3))
