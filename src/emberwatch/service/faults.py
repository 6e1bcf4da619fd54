"""What is wrong with a camera or with the service, from when it starts until it is over."""

import time
from dataclasses import dataclass

from emberwatch.notifications.wording import SiteEvent
from emberwatch.service.event_log import EventLog

_GRACE_SECONDS = 5.0
"""A camera that is back this soon wakes nobody."""


@dataclass
class Fault:
    event: SiteEvent
    since: float
    told: bool = False


class Faults:
    """A camera has one fault at a time. The service has one of each kind."""

    def __init__(self, event_log: EventLog) -> None:
        self._event_log = event_log
        self.current: dict[str, Fault] = {}

    def of(self, camera: str) -> SiteEvent | None:
        fault = self.current.get(_key(camera, ""))
        return fault.event if fault else None

    def of_service(self) -> list[SiteEvent]:
        return [f.event for f in list(self.current.values()) if f.event["camera"] is None]

    def report(self, camera: str | None, kind: str, cause: str) -> bool:
        """Says whether it is news."""
        with self._event_log.change():
            known = self.current.get(key := _key(camera, kind))
            if known and known.event["fault"] == kind:
                return False
            event = self._event_log.log("fault", camera, fault=kind, cause=cause)
            self.current[key] = Fault(event, known.since if known else time.monotonic())
            return True

    def resolve(self, camera: str | None, kind: str = "") -> None:
        event_log = self._event_log
        with event_log.change():
            fault = self.current.pop(key := _key(camera, kind), None)
            # People who were told of a fault hear of its end, even after a restart.
            told = event_log.store.get("states", key) if fault or camera else None
            if ended := fault.event if fault else told and told["body"]:
                event = event_log.log("recovered", camera, fault=ended["fault"])
                if told:
                    event_log.store.delete("states", key)
                    event_log.outbox.post(event_log.outbox.due(), event)

    def forget(self, camera: str | None, kind: str = "") -> None:
        """Drop the fault of something that has been removed."""
        with self._event_log.change():
            self.current.pop(key := _key(camera, kind), None)
            self._event_log.store.delete("states", key)

    def track(self, kind: str, cause: str | None) -> None:
        """Set or end one of the service's faults."""
        if cause:
            self.report(None, kind, cause)
        elif _key(None, kind) in self.current:
            self.resolve(None, kind)

    def tick(self) -> None:
        event_log = self._event_log
        with event_log.change():
            for key, fault in self.current.items():
                if not fault.told and time.monotonic() - fault.since >= _GRACE_SECONDS:
                    fault.told = True
                    event_log.store.put("states", {"id": key, "body": fault.event})
                    event_log.outbox.post(event_log.outbox.due(), fault.event)


def _key(camera: str | None, kind: str) -> str:
    return f"service fault:{kind}" if camera is None else f"fault:{camera}"
