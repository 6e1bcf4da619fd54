"""The numbers behind the alarm.

A detection's *strength* is its score over the model's own threshold for that class, so the same
rules suit a retrained model.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    weakest: float = 0.5
    """Detections of this strength are followed, and make a camera look closer."""
    break_even: float = 0.9
    """Evidence grows while a track is stronger than this, and drains while it is not."""
    strongest: float = 2.0
    """Strength counts up to here, so that a few confident frames cannot raise an alarm."""
    support: float = 0.5
    """How much of its strength a flame lends to smoke that it touches, and smoke to a flame."""
    confirm: float = 0.7
    """The evidence, in strength times seconds, that confirms a track."""
    same_track_iou: float = 0.2
    curious_seconds: float = 2.0
    """How long a new track is watched closely without any evidence."""
    forget_seconds: float = 5.0
    join_seconds: float = 10.0
    """Whatever is confirmed this soon after an alarm belongs to it, wherever it is in the view."""
    clear_seconds: float = 15.0
    faint_pace: float = 0.25
    """How fast the time to clearing runs while something too faint for evidence is still there."""
