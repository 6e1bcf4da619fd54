"""Where every change goes: into the store first, and then to notifiers and listeners."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import RLock
from typing import Any

from emberwatch.notifications.outbox import Outbox
from emberwatch.notifications.wording import SiteEvent
from emberwatch.storage.record import timestamp
from emberwatch.storage.store import Store


class EventLog:
    def __init__(self, store: Store, outbox: Outbox) -> None:
        self.store = store
        self.outbox = outbox
        self.listeners: list[Callable[[SiteEvent], None]] = []
        """They are called with the event_log locked, so they must not block."""
        self._lock = RLock()
        self._depth = 0
        self._new: list[SiteEvent] = []

    @contextmanager
    def change(self) -> Iterator[None]:
        """One thread at a time. All that is staged inside reaches the store together."""
        with self._lock:
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth:
                    self._publish()

    def _publish(self) -> None:
        self.store.commit()
        self.outbox.dispatch()
        new, self._new = self._new, []
        for event in new:
            for listener in list(self.listeners):
                with suppress(Exception):  # A reader that has gone must not stop an alarm.
                    listener(event)

    def log(self, kind: str, camera: str | None, **details: Any) -> SiteEvent:
        now = time.time()
        event = {"event": kind, "camera": camera, "time": timestamp(now), "id": uuid.uuid4().hex}
        event |= details
        with self.change():
            row = {"time": now, "incident": event.get("incident"), "body": event}
            self.store.put("events", row | {"id": self.store.new_id("events")})
            self._new.append(event)
        return event
