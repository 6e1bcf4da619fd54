"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    network: str = "ember"
    size: int = 384
    batch: int = 16
    epochs: int = 40
    minutes: float | None = None
    """Wall-clock time that the schedule is fitted into. It replaces `epochs`."""
    patience: int = 30
    """Stop after this many epochs without a better val score."""
    validate_every: int = 1
    seed: int = 0
    pretrained: bool = True
    multi_scale: bool = True

    learning_rate: float = 2e-3
    backbone_rate_factor: float = 0.35
    weight_decay: float = 0.05
    box_gain: float = 4.0
    mosaic: float = 0.5
