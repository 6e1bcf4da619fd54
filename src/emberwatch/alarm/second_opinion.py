"""What the second look has said of one track. It may delay an alarm, and never prevents one."""

import math
from collections import deque
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from emberwatch.alarm.rules import Rules

_BELIEFS = 3
_FIRST_APART_SECONDS, _APART_SECONDS, _IDLE_APART_SECONDS = 0.35, 1.5, 30.0


@dataclass
class SecondOpinion:
    beliefs: deque[float] = field(default_factory=lambda: deque(maxlen=_BELIEFS))
    asked_at: float = -math.inf
    accepted: bool = False
    held_since: float | None = None
    held_area: float = 0

    @property
    def belief(self) -> float:
        return fmean(self.beliefs) if self.beliefs else 0

    def is_due(self, time: float, has_evidence: bool) -> bool:
        if self.accepted or not (has_evidence or self.belief > 0.5):
            return time - self.asked_at >= _IDLE_APART_SECONDS
        few = len(self.beliefs) < _BELIEFS
        return time - self.asked_at >= (_FIRST_APART_SECONDS if few else _APART_SECONDS)

    def add(self, time: float, belief: float) -> None:
        self.beliefs.append(belief)
        self.asked_at = time

    def sureness(self, rules: Rules) -> float:
        """From 0 to 1."""
        return max(0, (self.belief - rules.sure_belief) / (1 - rules.sure_belief))

    def holds_back(
        self, rules: Rules, time: float, evidence: float, area: float, largest: float
    ) -> bool:
        """Whether a track that has its evidence must wait. Call it at every look."""
        if not evidence:
            self.accepted, self.held_since = False, None
        if evidence >= rules.confirm and not self.accepted:
            if self.held_since is None:
                self.held_since, self.held_area = time, largest
            delay = np.interp(self.belief, rules.doubted_beliefs, rules.doubt_seconds).item()
            grown = area >= rules.doubt_growth * self.held_area
            self.accepted = time - self.held_since >= delay or grown
        return not self.accepted
