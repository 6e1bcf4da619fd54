"""An incident as it is stored."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from emberwatch.detections import Box, Detection

Verdict = Literal["real", "false"]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(eq=False)
class Record:
    id: int
    token: str
    """Names its files. Unlike `id`, it does not start again if the store is lost."""
    camera: str
    label: str
    score: float
    box: Box
    size: tuple[int, int]
    start: float
    alarm: float
    lead: int
    """The incident whose notification it shares, or its own id."""
    cleared: float | None = None
    drill: bool = False
    told: list[str] = field(default_factory=list)
    """The notifiers that have been given the alarm."""
    extent: float = 0
    """The largest share of the picture that it took up while it was not acknowledged."""
    acknowledged_by: str | None = None
    verdict: Verdict | None = None
    note: str = ""
    frame_boxes: list[Detection] = field(default_factory=list)
    """What the model saw in the stored frame."""
    evidence: list[tuple[float, float, float]] = field(default_factory=list)
    """Seconds from the alarm, strength and evidence."""
    bytes: int | None = None

    @property
    def peak(self) -> Detection:
        return Detection(self.label, self.score, self.box)

    def details(self) -> dict[str, Any]:
        """What every event about it says."""
        drill = {"drill": True} if self.drill else {}
        return {"incident": self.id, **self.peak.scaled(*self.size).to_json(), **drill}
