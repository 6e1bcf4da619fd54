"""Whether a camera that sends pictures is really seeing."""

import math
from collections import deque
from collections.abc import Collection
from datetime import datetime
from typing import Any

from emberwatch.config.settings import ViewFault
from emberwatch.pipeline.appearance import DARK, Appearance
from emberwatch.pipeline.freezing import Freezing
from emberwatch.pipeline.known_views import KnownViews

Learned = dict[str, Any]
"""What a camera has learned of itself, fit for JSON."""

CAUSES = {
    "frozen": "the picture has stopped changing",
    "covered": "the picture has no detail: the lens may be covered",
    "no_signal": "it shows a recorder's notice instead of a picture",
    "blurred": "the picture has lost its focus: the lens may be dirty or sprayed",
    "moved": "it no longer shows its own view: it may have been turned, or something is in the way",
}
_COVERED_SECONDS, _CARD_SECONDS = 8.0, 15.0
_SUDDEN_SECONDS = 5.0
_NIGHT_SECONDS = 3 * 3600
_APART_SECONDS = 0.9
_FAINT = 1.5
"""With less detail than this, as in thick fog, a view cannot be recognised."""


class Health:
    def __init__(
        self,
        ignored: Collection[ViewFault] = (),
        learned: Learned | None = None,
        standing: str | None = None,
    ) -> None:
        """A fault that was `standing` before a restart holds until a picture disproves it."""
        self._standing = standing
        learned = learned or {}
        self._ignored = ignored
        self.views = KnownViews(learned.get("views", []), learned.get("last_number", 1))
        self._light: dict[str, bool] = learned.get("light", {})
        """For each hour of the day: whether it could see all through it, when it last ran."""
        self._hour: tuple[int, bool] | None = None
        self.clock: datetime | None = None
        """The local time, for a live camera."""
        self.view_fault: ViewFault | None = None
        self.blank = False
        """Whether the latest picture is as a covered camera's, however briefly so far."""
        self.card = self._has_seen = False
        self._freezing = Freezing()
        self._details: deque[tuple[float, float]] = deque()
        self._seeing_at = self._uncarded_at = 0.0
        self._pitch_dark_at = -math.inf

    @property
    def clear(self) -> bool:
        """Whether the picture could show that a fire is out. Incidents know their own views."""
        return not (self.blank or self.card) and self.view_fault in (None, "moved")

    def learned(self) -> Learned:
        views = {"views": self.views.saved(), "last_number": self.views.last_number}
        return views | {"light": dict(self._light)}

    def accept(self) -> None:
        """A person says that the view is as it should be."""
        self.views.forget()
        self._standing = None
        self._light, self._hour, self.blank, self.view_fault = {}, None, False, None
        self._details.clear()

    def observe(self, time: float, now: Appearance, keyframes: int) -> None:
        """`keyframes` counts the stream's so far."""
        if self._details and time - self._details[-1][0] < _APART_SECONDS:
            return
        first, dark = not self._details, now.brightness < DARK
        self.blank = "covered" not in self._ignored and self._is_blank(time, now)
        self._note_light(now.detail >= 1)
        self.card = card = now.is_card
        self._seeing_at = time if first or not self.blank else self._seeing_at
        self._uncarded_at = time if first or not card else self._uncarded_at
        faults: dict[ViewFault | None, bool] = {
            "no_signal": time - self._uncarded_at >= _CARD_SECONDS,
            "covered": time - self._seeing_at >= _COVERED_SECONDS,
            "frozen": self._freezing.observe(time, now.grey, keyframes, dark or self.blank),
        }
        if not (dark or card or self.blank or now.detail < _FAINT):
            faults[self.views.observe(time, now)] = True
        else:
            self.views.skip(time)
            if self.view_fault in ("blurred", "moved"):
                self._standing = self.view_fault  # Nightfall does not put a camera right.
        remaining: dict[ViewFault, bool] = {
            "no_signal": card,
            "covered": now.detail < 1,
            "frozen": not self._freezing.has_changed,
            "blurred": bool(self.views) and not self.views.at_home,
            "moved": bool(self.views) and not self.views.at_home,
        }
        self._standing = next(
            (k for k, has in remaining.items() if has and k == self._standing), None
        )
        faults |= {kind: True for kind in remaining if kind == self._standing}
        standing = (
            kind for kind, has in faults.items() if kind and has and kind not in self._ignored
        )
        self.view_fault = next(standing, None)

    def _is_blank(self, time: float, now: Appearance) -> bool:
        while len(self._details) > 1 and self._details[0][0] < time - _SUDDEN_SECONDS:
            self._details.popleft()
        # Dusk and fog take the detail away slowly. A hand, a bag or a failed lamp takes it at once.
        sudden = any(earlier >= 3 for _, earlier in self._details)
        # Where it is known to be pitch dark, it is only a light that came and went.
        sudden = sudden and time - self._pitch_dark_at > _NIGHT_SECONDS
        self._details.append((time, now.detail))
        if now.detail >= 1:
            self._has_seen = True
            return False
        dark = now.brightness < DARK
        if self.blank or sudden or (self._should_be_light() if dark else now.featureless):
            return True
        self._pitch_dark_at = time if dark else self._pitch_dark_at
        return False

    def _should_be_light(self) -> bool:
        """The hours either side count too, as dawn and dusk move through the year.

        If it has been dark since the start, it is enough that none of them is known to be dark.
        """
        hours = [(self.clock.hour + step) % 24 for step in (-1, 0, 1)] if self.clock else []
        known = [self._light.get(str(hour)) for hour in hours]
        return bool(known and known[1]) and (all(known) if self._has_seen else False not in known)

    def _note_light(self, seeing: bool) -> None:
        if not self.clock or self.blank:
            return
        hour = self.clock.hour
        seeing &= self._hour[1] if self._hour and self._hour[0] == hour else True
        self._hour = hour, seeing
        if self._light.get(str(hour)) != seeing:
            self._light[str(hour)] = seeing
            self.views.version += 1
