"""What a model file says about itself."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelInfo:
    network: str
    classes: tuple[str, ...]
    size: int
    thresholds: dict[str, float]
    scores: dict[str, Any] = field(default_factory=dict)
