"""The test button: a drawn flame whose alarm goes through the store and the notifiers."""

import uuid
from dataclasses import dataclass, field
from time import monotonic

LIMIT_SECONDS = 40.0


@dataclass
class Drill:
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: float = field(default_factory=monotonic)
    incident: int | None = None
    """The one that it raised, once it has passed."""
    cancelled: str | None = None
    """Why a real alarm has put an end to it."""

    @property
    def over(self) -> bool:
        return bool(self.incident or self.cancelled) or monotonic() - self.started > LIMIT_SECONDS
