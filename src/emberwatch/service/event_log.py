"""The panel's changes in the store, from which it is restored, and its events for listeners."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from emberwatch.panel.changes import Changes, Now, SiteEvent
from emberwatch.panel.panel import Panel
from emberwatch.panel.record import Record
from emberwatch.storage.store import Store

_MARK_SECONDS = 60.0


class EventLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.listeners: list[Callable[[SiteEvent], None]] = []
        """They are called with the site locked, so they must not block."""
        # Only the wall clock knows how long the service was stopped, and it may have been set back.
        wall, steady, stopped = self._state("clock") or (0, 0, None)
        last = Now(wall, steady)
        self.last_run = None if stopped is None else (last.wall, stopped)
        """When the service was last known to run, and whether it then stopped cleanly."""
        self.stopping, self.announced = False, 0
        self._marked_at = -math.inf
        self._steady_offset = last.steady + max(0, time.time() - last.wall) - time.monotonic()

    def now(self) -> Now:
        return Now(time.time(), time.monotonic() + self._steady_offset)

    def is_due_a_mark(self) -> bool:
        """After a crash, the last mark says when the downtime began."""
        return time.monotonic() - self._marked_at > _MARK_SECONDS

    def saved(self) -> tuple[list[Record], dict[str, Any] | None]:
        """The panel's `records` and `state`."""
        rows = self._store.query("SELECT * FROM incidents WHERE ended IS NULL ORDER BY id")
        return list(map(Record.from_row, rows)), self._state("panel")

    def _state(self, id: str) -> Any:
        return (row := self._store.get("states", id)) and row["body"]

    def stage(self, changes: Changes, panel: Panel) -> None:
        store = self._store
        for event in changes.events:
            row = {"time": changes.now.wall, "incident": event.get("incident"), "body": event}
            store.put("events", row | {"id": store.new_id("events")})
        if changes.state_changed:
            store.put("states", {"id": "panel", "body": panel.state()})
        if changes.state_changed or changes.records:
            store.put("states", {"id": "clock", "body": [*changes.now, self.stopping]})
            self._marked_at = time.monotonic()
        for record in changes.records.values():
            store.put("incidents", asdict(record))

    def announce(self, events: Iterable[SiteEvent]) -> None:
        for event in events:
            self.announced += 1
            for listener in list(self.listeners):
                with suppress(Exception):  # A reader that has gone must not stop an alarm.
                    listener(event)
