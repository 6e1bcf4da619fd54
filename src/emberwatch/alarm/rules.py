"""The numbers behind the alarm.

A detection's *strength* is its score over a bar. The bar is a multiple of the model's own
threshold for that class, so the same rules suit a retrained model. Evidence grows while a track's
strength is above 1, and drains while it is below.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from emberwatch.detections import Floats, area

SENSITIVITIES = {"low": 0.75, "normal": 1.0, "high": 1.3}
"""What every strength is multiplied by."""


@dataclass(frozen=True)
class Rules:
    fire_bar: float = 1.1
    smoke_bar: float = 1.3
    """Higher, as bare roads, walls and glare look more like smoke than anything does like flame."""
    weakest: float = 0.5
    """Detections of this strength are followed, and make a camera look closer."""
    strongest: float = 2.0
    """Strength counts up to here, so that a few confident frames cannot raise an alarm."""
    still_share: float = 0.5
    """What is left of the strength of something that does not move as fire does."""
    support: float = 0.5
    """How much of its strength a flame lends to smoke that it touches, and smoke to a flame."""
    confirm: float = 1.0
    """The evidence, in strength times seconds, that confirms a track."""
    speck_side: float = 0.05
    """A box whose sides are on average below this share of the view's is a *speck*."""
    speck_pace: float = 0.33
    """How fast a speck's evidence changes. A wide view holds many small, bright things."""
    worth_asking: float = 0.6
    """The strength from which a track gets a second look."""
    doubted_beliefs: tuple[float, ...] = (0.25, 0.5, 0.7)
    doubt_seconds: tuple[float, ...] = (20.0, 6.0, 0.0)
    """How long a track that has its evidence must last, at each of those beliefs."""
    doubt_growth: float = 2.5
    """It need not wait once its area is this many times the largest that it had until then."""
    sure_belief: float = 0.85
    sure_boost: float = 0.6
    """The share that strength gains, as belief rises from `sure_belief` to 1."""
    same_track_iou: float = 0.2
    curious_seconds: float = 2.0
    """How long a new track is watched closely without any evidence."""
    forget_seconds: float = 5.0
    join_seconds: float = 10.0
    """Whatever is confirmed this soon after an alarm belongs to it, wherever it is in the view."""
    clear_seconds: float = 15.0
    hidden_seconds: float = 5.0
    """After this long out of view, nobody knows how a fire stands."""
    dismissed_growth: float = 1.5
    dismissed_rise: float = 0.15
    dismissed_liveliness: float = 0.5
    """How far the area, score and movement of what was marked false may rise unnoticed."""
    faint_pace: float = 0.25
    """How fast the time to clearing runs while something too faint for evidence is still there."""

    def is_speck(self, boxes: Floats) -> NDArray[np.bool_]:
        """For boxes in fractions of the view."""
        return area(boxes) < self.speck_side**2

    def bars(self, thresholds: Mapping[str, float]) -> dict[str, float]:
        """The score, for each class, that has a strength of 1."""
        return {
            name: max(threshold, 1e-3) * (self.smoke_bar if name == "smoke" else self.fire_bar)
            for name, threshold in thresholds.items()
        }
