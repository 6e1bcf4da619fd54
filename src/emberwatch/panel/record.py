"""An incident as the site knows it: what is seen of it, and who has answered."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from emberwatch.alarm.incidents import Memory
from emberwatch.detections import Box, Detection

Verdict = Literal["real", "false"]
Sight = Literal["seen", "no_longer_seen", "unknown"]


@dataclass
class Progress:
    """What the panel's rules go by. Times are on its steady clock."""

    unanswered_since: float = 0
    acknowledged_at: float = 0
    reminded_at: float = 0
    lost_at: float | None = None
    """When its place last went out of view."""
    clears_at: float | None = None
    """Set while a fire that keeps coming back is out, but not yet said to be."""
    silenced: bool = False
    """It began in a silence, or was snoozed, and nothing has shown that it outlasted that."""
    extents: dict[str, float] = field(default_factory=dict)
    flames: list[Box] = field(default_factory=list)
    """With `extents`: the most that there was to see before it was acknowledged."""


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
    """The incident whose `alarm` message stands for it, which may be itself."""
    sight: Sight = "seen"
    cleared: float | None = None
    """When its camera stopped following it."""
    ended: float | None = None
    """When it was over: cleared, and in need of no answer."""
    revision: int = 1
    """It rises whenever there is more to answer for than people have been shown."""
    drill: bool = False
    told: list[str] = field(default_factory=list)
    """The notifiers that have been given a message that names it."""
    acknowledged_by: str | None = None
    answered: float | None = None
    answered_by: str | None = None
    """With `answered`, the first acknowledgement. It stays when the incident needs another."""
    verdict: Verdict | None = None
    note: str = ""
    frame_boxes: list[Detection] = field(default_factory=list)
    """What the model saw in the stored frame."""
    evidence: list[tuple[float, float, float]] = field(default_factory=list)
    """Seconds from the alarm, strength and evidence."""
    bytes: int | None = None
    progress: Progress = field(default_factory=Progress)
    memory: Memory = field(default_factory=dict)

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Record":
        return replace(cls(**row), progress=Progress(**row["progress"]))

    @property
    def peak(self) -> Detection:
        return Detection(self.label, self.score, self.box)

    @property
    def dismissed(self) -> bool:
        """Marked as false. Its camera goes on following it, so that it does not alarm again."""
        return self.verdict == "false"

    @property
    def followed(self) -> bool:
        """Whether its camera has yet to show that it is out."""
        return self.cleared is None and self.progress.clears_at is None

    @property
    def sounding(self) -> bool:
        """Whether it is calling for an answer."""
        return self.ended is None and not (self.acknowledged_by or self.progress.silenced)

    def details(self) -> dict[str, Any]:
        """What every event about it says."""
        details = {"incident": self.id, **self.peak.scaled(*self.size).to_json()}
        details |= {"sight": self.sight, "revision": self.revision}
        return details | ({"drill": True} if self.drill else {})
