"""Who is due which message about the incidents.

The incidents of one area, or of one camera that has no area, are a *group*. An urgent message
names every incident of its group that is calling for an answer, so sharing one never loses a fire.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from emberwatch.panel.changes import Changes, SiteEvent, timestamp
from emberwatch.panel.record import Record
from emberwatch.panel.routes import Routes

SHARE_SECONDS = 10.0
"""How long more cameras of an area are gathered for, once its alarm has gone out."""


@dataclass
class HeldClear:
    """Nobody is told that a fire is out while another goes on in its group."""

    event: SiteEvent
    token: str
    told: list[str]
    own_alarm: bool


@dataclass
class Dispatch:
    routes: Routes
    reminder_seconds: float
    open: Mapping[int, Record]
    held: list[HeldClear]

    def group_of(self, camera: str) -> tuple[str, str]:
        area = self.routes.areas.get(camera)
        return ("area", area) if area else ("camera", camera)

    def peers(self, camera: str) -> list[Record]:
        group = self.group_of(camera)
        return [each for each in list(self.open.values()) if self.group_of(each.camera) == group]

    def details(self, record: Record) -> dict[str, Any]:
        named = [] if record.drill else [r for r in self.peers(record.camera) if r.sounding]
        extras = {
            "area": self.routes.areas.get(record.camera),
            **self.routes.directions.get(record.camera, {}),
            "also": sorted({each.camera for each in named} - {record.camera}),
            "other_incidents": [each.id for each in named if each is not record],
            "silenced": record.progress.silenced,
            "unanswered": record.sounding and record.cleared is not None and not record.drill,
        }
        return record.details() | {key: value for key, value in extras.items() if value}

    def alarm_details(self, record: Record) -> dict[str, Any]:
        """The same `id` whenever and to whomever it goes."""
        return self.details(record) | {"id": record.token, "time": timestamp(record.alarm)}

    def tell(self, changes: Changes) -> None:
        groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
        burning = set()
        for record in self.open.values():
            if record.sounding:
                groups[self.group_of(record.camera)].append(record)
            heard_of = record.told or not record.progress.silenced
            if heard_of and record.cleared is None and not record.dismissed:
                burning.add(self.group_of(record.camera))
        for sounding in groups.values():
            self._remind(changes, sounding)
            self._announce(changes, sounding)
        for group in dict.fromkeys(self.group_of(each.event["camera"]) for each in self.held):
            if group not in burning:
                self._release_clears(changes, group)

    def _announce(self, changes: Changes, sounding: list[Record]) -> None:
        """Tell each notifier of what it is due to hear of for the first time."""
        now, follow_ups = changes.now.steady, defaultdict(list)
        takers = {record: self.routes.of_fire(record.camera) for record in sounding}
        for name, route in self.routes.by_name.items():
            untold, delay = (
                [r for r in sounding if name in takers[r] and name not in r.told],
                route.delay,
            )
            waited = {record: now - record.progress.unanswered_since for record in untold}
            if not (due := [record for record in waited if waited[record] >= delay]):
                continue
            sent = [record for record in sounding if name in record.told]
            if news := [r for r in due if not any(_stands_for(other, r) for other in sent)]:
                record = _most_urgent(news)
                event = {"event": "alarm", "camera": record.camera} | self.alarm_details(record)
                self._send(changes, [name], event, record, sounding)
            elif max(waited.values()) >= delay + SHARE_SECONDS:
                follow_ups[_most_urgent(due)].append(name)
        for record, names in follow_ups.items():
            details = self.details(record) | {"cause": "more cameras see it"}
            event = changes.log("escalate", record.camera, **details)
            self._send(changes, names, event, record, sounding)

    def _remind(self, changes: Changes, sounding: list[Record]) -> None:
        now, told = changes.now.steady, [record for record in sounding if record.told]
        if any(now - each.progress.reminded_at >= self.reminder_seconds for each in told):
            record = _most_urgent(told)
            event = changes.log("reminder", record.camera, **self.details(record))
            names = [name for name in self.routes.by_name if any(name in r.told for r in told)]
            self._send(changes, names, event, record, sounding)
            for each in sounding:
                each.progress.reminded_at = now

    def _send(
        self,
        changes: Changes,
        names: Sequence[str],
        event: SiteEvent,
        subject: Record,
        named: list[Record],
    ) -> None:
        changes.send(names, event, subject.token)
        lead = subject.id if event["event"] == "alarm" else next(r.lead for r in named if r.told)
        for record in named:
            if not record.told:
                record.progress.reminded_at = changes.now.steady
                record.lead = lead
            record.told = record.told + [name for name in names if name not in record.told]
            changes.save(record)

    def hold_clear(self, changes: Changes, record: Record, event: SiteEvent) -> None:
        if record.told:
            self.held.append(HeldClear(event, record.token, record.told, record.lead == record.id))
            changes.state_changed = True

    def _release_clears(self, changes: Changes, group: tuple[str, str]) -> None:
        """One for each alarm that a notifier was sent."""
        clears = [each for each in self.held if self.group_of(each.event["camera"]) == group]
        self.held = [each for each in self.held if each not in clears]
        for name, route in self.routes.by_name.items():
            told = [each for each in clears if name in each.told and "clear" in route.topics]
            for each in [each for each in told if each.own_alarm] or told[-1:]:
                changes.send([name], each.event, each.token)
        changes.state_changed = True


def _stands_for(sent: Record, new: Record) -> bool:
    """Whether people who have heard of `sent` can wait a moment to hear of `new`."""
    as_bad = sent.label == "fire" or new.label != "fire"
    return sent.camera != new.camera and sent.cleared is None and as_bad


def _most_urgent(records: list[Record]) -> Record:
    return min(records, key=lambda r: (r.cleared is not None, r.label != "fire", r.id))
