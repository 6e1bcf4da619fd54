"""What is wrong with a camera or with the service, from when it starts until it is over."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from emberwatch.panel.changes import Changes, SiteEvent

GRACE_SECONDS = 5.0
"""A camera that is back this soon wakes nobody."""
_LONGEST_HOLD_SECONDS = 3600.0


def hold_seconds(relapses: int) -> float:
    """How long good news must last before it is told, if it has been wrong so often."""
    return 0 if relapses < 2 else min(15 * 2 ** min(relapses, 10), _LONGEST_HOLD_SECONDS)


@dataclass
class Fault:
    event: SiteEvent
    since: float
    """When it last began, or ended."""
    told: list[str] = field(default_factory=list)
    """The kinds that people have heard of, and not yet heard the end of."""
    recovery: SiteEvent | None = None
    relapses: int = 0


@dataclass
class Faults:
    """A camera has one fault at a time. The service, whose `camera` is `None`, has one a kind."""

    known: dict[str, Fault]

    def standing(self) -> list[SiteEvent]:
        return [fault.event for fault in list(self.known.values()) if not fault.recovery]

    def of(self, camera: str | None, kind: str = "") -> SiteEvent | None:
        fault = self.known.get(_key(camera, kind))
        return fault.event if fault and not fault.recovery else None

    def of_service(self) -> list[SiteEvent]:
        return [event for event in self.standing() if event["camera"] is None]

    def report(self, changes: Changes, camera: str | None, kind: str, cause: str) -> None:
        standing = self.of(camera, kind)
        if standing and standing["fault"] == kind:
            return
        event, now = changes.log("fault", camera, fault=kind, cause=cause), changes.now.steady
        fault = self.known.setdefault(_key(camera, kind), Fault(event, now))
        fault.event, fault.since, fault.recovery = event, fault.since if standing else now, None
        changes.state_changed = True

    def resolve(self, changes: Changes, camera: str | None, kind: str = "") -> None:
        if event := self.of(camera, kind):
            fault = self.known[_key(camera, kind)]
            fault.recovery = changes.log("recovered", camera, fault=event["fault"])
            fault.since, changes.state_changed = changes.now.steady, True

    def forget(self, changes: Changes, camera: str | None, kind: str = "") -> None:
        """Drop the fault of something that has been removed. It has not recovered."""
        changes.state_changed |= self.known.pop(_key(camera, kind), None) is not None

    def tell(self, changes: Changes, notifiers: Sequence[str]) -> None:
        for key, fault in list(self.known.items()):
            lasted, kind = changes.now.steady - fault.since, fault.event["fault"]
            if not fault.recovery:
                if kind in fault.told or lasted < GRACE_SECONDS:
                    continue
                changes.send(notifiers, fault.event)
                fault.told.append(kind)
            elif fault.told and lasted >= hold_seconds(fault.relapses):
                changes.send(notifiers, fault.recovery)
                fault.told, fault.relapses = [], fault.relapses + 1
            elif not fault.told and (not fault.relapses or lasted >= 2 * _LONGEST_HOLD_SECONDS):
                del self.known[key]
            else:
                continue
            changes.state_changed = True


def _key(camera: str | None, kind: str) -> str:
    return f"service fault:{kind}" if camera is None else f"fault:{camera}"
