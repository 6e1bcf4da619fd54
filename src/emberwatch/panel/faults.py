"""What is wrong with a camera or with the service, from when it starts until it is over."""

from collections import defaultdict
from dataclasses import dataclass, field

from emberwatch.panel.changes import Changes, SiteEvent
from emberwatch.panel.routes import Routes

GRACE_SECONDS = 5.0
"""A camera that is back this soon wakes nobody."""
_TOGETHER_SECONDS = 20.0
"""How long the news that a camera is back waits for those that failed with it."""
_REPEAT_SECONDS = 86400.0
_LONGEST_HOLD_SECONDS = 3600.0


def hold_seconds(relapses: int) -> float:
    """How long good news must last before it is told, if it has been wrong so often."""
    return 0 if relapses < 2 else min(15 * 2 ** min(relapses, 10), _LONGEST_HOLD_SECONDS)


@dataclass(eq=False)
class Fault:
    event: SiteEvent
    since: float
    """When it last began, or ended."""
    told: list[str] = field(default_factory=list)
    """The kinds that people have heard of, and not yet heard the end of."""
    told_at: float | None = None
    token: str | None = None
    """Of a picture that shows it."""
    recovery: SiteEvent | None = None
    relapses: int = 0

    @property
    def kind(self) -> str:
        return self.event["fault"]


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

    def report(
        self, changes: Changes, camera: str | None, kind: str, cause: str, token: str | None = None
    ) -> None:
        standing = self.of(camera, kind)
        if standing and standing["fault"] == kind:
            changes.state_changed |= standing["cause"] != cause
            self.known[_key(camera, kind)].event = standing | {"cause": cause}
            return
        event, now = changes.log("fault", camera, fault=kind, cause=cause), changes.now.steady
        fault = self.known.setdefault(_key(camera, kind), Fault(event, now))
        fault.event, fault.since, fault.recovery = event, fault.since if standing else now, None
        fault.token, changes.state_changed = token, True

    def resolve(self, changes: Changes, camera: str | None, kind: str = "") -> None:
        if event := self.of(camera, kind):
            fault = self.known[_key(camera, kind)]
            fault.recovery = changes.log("recovered", camera, fault=event["fault"])
            fault.since, changes.state_changed = changes.now.steady, True

    def forget(self, changes: Changes, camera: str | None, kind: str = "") -> None:
        """Drop the fault of something that has been removed. It has not recovered."""
        changes.state_changed |= self.known.pop(_key(camera, kind), None) is not None

    def rename(self, old: str, new: str) -> None:
        if fault := self.known.pop(_key(old, ""), None):
            self.known[_key(new, "")], fault.event = fault, fault.event | {"camera": new}
            fault.recovery = fault.recovery and fault.recovery | {"camera": new}

    def tell(self, changes: Changes, routes: Routes) -> None:
        now = changes.now.steady
        self._tell_faults(changes, routes)
        self._tell_recoveries(changes, routes)
        for key, fault in list(self.known.items()):
            stale = not fault.relapses or now - fault.since >= 2 * _LONGEST_HOLD_SECONDS
            if fault.recovery and not fault.told and stale:
                del self.known[key]
                changes.state_changed = True

    def _tell_faults(self, changes: Changes, routes: Routes) -> None:
        """Cameras that fail together, as when their switch does, share a message."""
        now, standing = changes.now.steady, [f for f in self.known.values() if not f.recovery]
        new = [fault for fault in standing if fault.kind not in fault.told]
        kinds = {fault.kind for fault in new if now - fault.since >= GRACE_SECONDS}
        due = [fault for fault in new if fault.kind in kinds]
        for fault in standing:
            if fault not in new and now - (fault.told_at or fault.since) >= _REPEAT_SECONDS:
                camera, details = fault.event["camera"], {"cause": fault.event["cause"]}
                fault.event = changes.log("fault", camera, fault=fault.kind, **details, again=True)
                due.append(fault)
        _send(changes, routes, [(fault.event, fault.token) for fault in due])
        for fault in due:
            fault.told, fault.told_at = sorted({*fault.told, fault.kind}), now

    def _tell_recoveries(self, changes: Changes, routes: Routes) -> None:
        now, together = changes.now.steady, defaultdict(list)
        for fault in self.known.values():
            if fault.told:
                together[fault.told_at, fault.event["camera"] is None and fault.kind].append(fault)
        for faults in together.values():
            waited = {f: now - f.since - hold_seconds(f.relapses) for f in faults if f.recovery}
            due = [fault for fault in waited if waited[fault] >= 0]
            if len(due) == len(faults) or any(waited[f] >= _TOGETHER_SECONDS for f in due):
                _send(changes, routes, [(f.recovery, None) for f in due if f.recovery])
                for fault in due:
                    fault.told, fault.relapses = [], fault.relapses + 1


def _send(changes: Changes, routes: Routes, news: list[tuple[SiteEvent, str | None]]) -> None:
    """To each notifier, one message for each kind. A fault with a picture has its own."""
    shared = defaultdict(list)
    for event, token in news:
        changes.state_changed = True
        for name in routes.first_contacts(event["camera"]):
            shared[name, event["fault"], token].append(event)
    for (name, _, token), (first, *others) in shared.items():
        also = {"also": [event["camera"] for event in others]} if others else {}
        changes.send([name], first | also, token)


def _key(camera: str | None, kind: str) -> str:
    return f"service fault:{kind}" if camera is None else f"fault:{camera}"
