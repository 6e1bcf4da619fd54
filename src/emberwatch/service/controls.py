"""What people change while the service runs: snoozes, zones and sensitivity."""

import time
from datetime import datetime
from typing import Any

from emberwatch.alarm.incidents import Alarm
from emberwatch.alarm.rules import SENSITIVITIES
from emberwatch.alarm.zones import Zones
from emberwatch.config.settings import CameraSettings
from emberwatch.config.times import Hours
from emberwatch.service.event_log import EventLog
from emberwatch.storage.record import timestamp

MAX_SNOOZE_MINUTES = 720


def local_time() -> datetime:
    return datetime.fromtimestamp(time.time())


class Controls:
    """One camera's. A change holds until the settings file says something new about that key."""

    def __init__(self, settings: CameraSettings, alarm: Alarm, event_log: EventLog) -> None:
        self._filed = settings
        self._alarm = alarm
        self._event_log = event_log
        self._name = settings.name
        filed = self._as_filed()
        self._changes = {
            key: change
            for key, change in self._load("changes").items()
            if change["instead_of"] == filed[key]
        }
        self._apply()
        self._snooze_ends: float | None = None
        if snooze := self._load("snooze"):
            # If the clock was set back, it still lasts no longer than was asked for.
            left = min(snooze["until"] - time.time(), snooze["seconds"])
            self._snooze_ends = time.monotonic() + left

    def _load(self, kind: str) -> dict[str, Any]:
        row = self._event_log.store.get("states", f"{kind}:{self._name}")
        return row["body"] if row else {}

    def _save(self, kind: str, body: dict[str, Any]) -> None:
        self._event_log.store.put("states", {"id": f"{kind}:{self._name}", "body": body})

    def _as_filed(self) -> dict[str, Any]:
        keys = {"ignore", "sensitivity", "night_sensitivity"}
        return self._filed.model_dump(mode="json", include=keys)

    def _apply(self) -> None:
        changed = {key: change["value"] for key, change in self._changes.items()}
        self.settings = self._filed.model_copy(update=changed)
        self._alarm.tracker.zones = Zones(self.settings.ignore)

    def change(self, by: str, **values: Any) -> None:
        with self._event_log.change():
            for key, value in values.items():
                self._changes[key] = {"value": value, "instead_of": self._as_filed()[key]}
            self._apply()
            self._save("changes", dict(self._changes))
            self._event_log.log("change", self._name, by=by, settings=values)

    @property
    def snoozed_seconds(self) -> float:
        ends = self._snooze_ends
        return 0 if ends is None else max(0, ends - time.monotonic())

    @property
    def silenced(self) -> bool:
        periods = self.settings.periods_at(local_time())
        return self.snoozed_seconds > 0 or any(period.silent for period in periods)

    def snooze(self, minutes: float, by: str | None) -> None:
        """For no minutes ends a snooze."""
        seconds = 60 * min(minutes, MAX_SNOOZE_MINUTES)
        until, who = time.time() + seconds, {"by": by} if by else {}
        with self._event_log.change():
            self._snooze_ends = time.monotonic() + seconds if seconds else None
            self._save("snooze", {"until": until, "seconds": seconds} if seconds else {})
            if seconds:
                self._event_log.log("snooze", self._name, until=timestamp(until), **who)
            else:
                self._event_log.log("wake", self._name, **who)

    def tick(self, night: Hours) -> None:
        level = self.settings.sensitivity_at(local_time(), night)
        self._alarm.tracker.sensitivity = SENSITIVITIES[level]
        if self._snooze_ends is not None and not self.snoozed_seconds:
            self.snooze(0, None)
