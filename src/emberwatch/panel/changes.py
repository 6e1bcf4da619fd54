"""What the panel gives out: events to log, messages to deliver, and state to store."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from emberwatch.panel.record import Record

SiteEvent = dict[str, Any]
"""As `watch --json` prints it."""


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Now(NamedTuple):
    wall: float
    """Only for telling people when."""
    steady: float
    """For every delay. It never jumps, and runs on from one start to the next."""


class Message(NamedTuple):
    notifier: str
    event: SiteEvent
    token: str | None
    """Of the incident whose snapshot goes with it."""


@dataclass
class Changes:
    """All that follows from the inputs of one moment. It is stored whole, or not at all."""

    now: Now
    events: list[SiteEvent] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    records: dict[int, Record] = field(default_factory=dict)
    state_changed: bool = False
    """Whether `Panel.state` has."""

    def log(self, kind: str, camera: str | None, **details: Any) -> SiteEvent:
        event = {"event": kind, "camera": camera, "time": timestamp(self.now.wall)}
        self.events.append(event | {"id": uuid.uuid4().hex} | details)
        return self.events[-1]

    def send(self, notifiers: Iterable[str], event: SiteEvent, token: str | None = None) -> None:
        self.messages += [Message(notifier, event, token) for notifier in notifiers]

    def save(self, record: Record) -> None:
        self.records[record.id] = record
