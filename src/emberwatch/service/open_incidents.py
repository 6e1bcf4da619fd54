"""Open incidents, and who is told of them when.

Incidents that share a notification form a *case*. Every delay is on the monotonic clock.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from emberwatch.detections import Detection
from emberwatch.notifications.wording import SiteEvent
from emberwatch.service.event_log import EventLog
from emberwatch.storage.record import Record, Verdict, timestamp

_GROWTH = 4.0
_LEAST_GROWTH = 0.005
"""An acknowledged fire notifies again at so many times its extent, plus this share of the view."""


@dataclass(eq=False)
class _Case:
    records: list[Record]
    told: list[str] = field(default_factory=list)
    unanswered_since: float | None = None
    reminded: float = 0


class OpenIncidents:
    def __init__(
        self,
        event_log: EventLog,
        reminder_seconds: float,
        area_of: Callable[[str], str | None],
        silenced: Callable[[str], bool],
    ) -> None:
        self._event_log = event_log
        self._reminder_seconds = reminder_seconds
        self._area_of = area_of
        self._silenced = silenced
        self._cases: dict[int, _Case] = {}
        self.open: dict[int, Record] = {}
        for row in event_log.store.query(
            "SELECT * FROM incidents WHERE cleared IS NULL ORDER BY id"
        ):
            self.open[row["id"]] = record = Record(**row)
            case = self._cases.setdefault(record.lead, _Case([], record.told))
            case.reminded = time.monotonic()
            case.records.append(record)
            if case.told and not record.acknowledged_by:
                case.unanswered_since = time.monotonic() - max(0, time.time() - record.alarm)

    def of(self, camera: str) -> list[Record]:
        return [record for record in list(self.open.values()) if record.camera == camera]

    def find(self, id: int) -> Record | None:
        row = None if id in self.open else self._event_log.store.get("incidents", id)
        return Record(**row) if row else self.open.get(id)

    def save(self, record: Record) -> None:
        self._event_log.store.put("incidents", asdict(record))

    def raise_alarm(self, record: Record) -> None:
        with self._event_log.change():
            record.lead = self._case_to_share(record) or record.id
            case = self._cases.setdefault(record.lead, _Case([]))
            case.records.append(record)
            self.open[record.id] = record
            record.told = case.told
            self.save(record)
            self._event_log.log("alarm", record.camera, **self._alarm_details(record))
            self._press(case)

    def _case_to_share(self, record: Record) -> int | None:
        """Another camera's in the same area, unless people think that it has been dealt with."""
        area = self._area_of(record.camera)
        for lead, case in self._cases.items() if area and not record.drill else ():
            if all(
                self._area_of(other.camera) == area
                and other.camera != record.camera
                and not (other.drill or other.acknowledged_by)
                for other in case.records
            ):
                flame_is_news = record.label == "fire" and not self._has_flame(case)
                if flame_is_news and case.told and not self._is_quiet(record):
                    continue
                return lead
        return None

    @staticmethod
    def _has_flame(case: _Case) -> bool:
        return any(record.label == "fire" for record in case.records)

    def _is_quiet(self, record: Record) -> bool:
        return not record.drill and self._silenced(record.camera)

    def _details(self, record: Record) -> dict[str, Any]:
        others = [r.camera for r in self._cases[record.lead].records if r is not record]
        extras = {
            "area": self._area_of(record.camera),
            "also": others,
            "silenced": self._is_quiet(record),
        }
        return record.details() | {key: value for key, value in extras.items() if value}

    def _alarm_details(self, record: Record) -> dict[str, Any]:
        """The same `id` whenever and to whomever it goes."""
        return self._details(record) | {"id": record.token, "time": timestamp(record.alarm)}

    def _press(self, case: _Case) -> None:
        """Tell whoever is due to hear of a case that nobody has answered, and remind the rest."""
        record = next(
            (r for r in case.records if not (r.acknowledged_by or self._is_quiet(r))), None
        )
        if record is None:
            case.unanswered_since = None
            return
        now, outbox = time.monotonic(), self._event_log.outbox
        if case.unanswered_since is None:
            case.unanswered_since = now
        if not case.told:
            case.reminded = now
        elif now - case.reminded >= self._reminder_seconds:
            case.reminded = now
            self._tell(
                case, self._event_log.log("reminder", record.camera, **self._details(record))
            )
        due = outbox.due(float("inf") if record.drill else now - case.unanswered_since)
        if new := [name for name in due if name not in case.told]:
            event = {"event": "alarm", "camera": record.camera} | self._alarm_details(record)
            outbox.post(new, event, record.token)
            case.told += new
            for member in case.records:
                member.told = case.told
                self.save(member)

    def _tell(self, case: _Case, event: SiteEvent) -> None:
        token = self.open[event["incident"]].token if event["incident"] in self.open else None
        self._event_log.outbox.post(case.told, event, token)

    def tick(self) -> None:
        with self._event_log.change():
            for case in self._cases.values():
                self._press(case)

    def follow(self, record: Record, peak: Detection, extent: float) -> bool:
        """Note how an incident stands, and say whether it has outgrown its acknowledgement."""
        if not record.acknowledged_by:
            record.extent = max(record.extent, extent)
        if peak.label == record.label:
            record.score, record.box = peak.score, peak.box
        return bool(record.acknowledged_by) and extent > _GROWTH * record.extent + _LEAST_GROWTH

    def escalate(self, record: Record, cause: str, flame: Detection | None = None) -> None:
        """It needs acknowledging anew."""
        with self._event_log.change():
            case = self._cases[record.lead]
            known = flame and self._has_flame(case) and not record.acknowledged_by
            if flame:
                record.label, record.score, record.box, record.extent = *flame, 0
            record.acknowledged_by = None
            self.save(record)
            details = self._details(record)
            event = self._event_log.log("escalate", record.camera, **details, cause=cause)
            if not (known or self._is_quiet(record)):
                case.reminded = time.monotonic()
                self._tell(case, event)

    def acknowledge(self, record: Record, by: str, alone: bool = False) -> None:
        """That goes for the incidents that share its notification too, unless `alone`."""
        with self._event_log.change():
            shared = record.id in self.open and not alone
            for member in self._cases[record.lead].records if shared else [record]:
                if not member.acknowledged_by:
                    member.acknowledged_by = by
                    self.save(member)
                    self._event_log.log("acknowledge", member.camera, **member.details(), by=by)

    def judge(self, record: Record, verdict: Verdict | None, note: str, by: str) -> None:
        """Calling it false answers the alarm. It changes nothing in how the camera watches."""
        with self._event_log.change():
            if verdict == "false":
                self.acknowledge(record, by, alone=True)
            record.verdict, record.note = verdict, note
            self.save(record)
            self._event_log.log("mark", record.camera, incident=record.id, verdict=verdict, by=by)

    def clear(self, record: Record, cause: str | None = None) -> None:
        """Without a `cause`, the fire was seen to be out. With one, nobody is told that it is."""
        with self._event_log.change():
            case, details = self._cases[record.lead], self._details(record)
            case.records.remove(record)
            del self.open[record.id]
            record.cleared = time.time()
            self.save(record)
            if not case.records:
                del self._cases[record.lead]
            if cause:
                self._event_log.log("close", record.camera, **details, cause=cause)
                return
            event = self._event_log.log("clear", record.camera, **details)
            if not case.records:
                self._tell(case, event)
