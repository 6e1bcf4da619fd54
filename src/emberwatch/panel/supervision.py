"""The half of the panel that knows nothing of fires: what can see, what is silenced, and faults."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from emberwatch.panel.changes import Changes, Now
from emberwatch.panel.faults import Fault, Faults
from emberwatch.panel.outages import Outages
from emberwatch.panel.routes import Route, Routes

_LONG_OUTAGE_SECONDS = 120.0
"""An unreliable camera that is out for this long is simply offline."""
_OF_SOME_USE = ("moved", "slow", "unreliable", "main_stream", "sub_stream")


@dataclass
class CameraState:
    silent_hours: bool = False
    online: bool = False
    """Whether it has been looked at since the start."""
    attentive: bool = False
    disabled: bool = False
    """Its ignore zones hide everything."""


class Supervision:
    def __init__(self, now: Now, routes: Mapping[str, Route], state: Mapping[str, Any]) -> None:
        self.changes = Changes(now)
        self.routes = Routes(dict(routes))
        self.cameras: dict[str, CameraState] = {}
        self.faults = Faults({key: Fault(**each) for key, each in state.get("faults", {}).items()})
        self._outages = {name: Outages(**each) for name, each in state.get("outages", {}).items()}
        self._snoozes: dict[str, float] = dict(state.get("snoozes", {}))
        self.snoozed_by: dict[str, str] = dict(state.get("snoozed_by", {}))

    def state(self) -> dict[str, Any]:
        faults = {key: asdict(fault) for key, fault in self.faults.known.items()}
        outages = {name: asdict(each) for name, each in self._outages.items()}
        snoozes = {"snoozes": dict(self._snoozes), "snoozed_by": dict(self.snoozed_by)}
        return {"faults": faults, "outages": outages, **snoozes}

    @property
    def _now(self) -> float:
        return self.changes.now.steady

    def is_seeing(self, camera: str) -> bool:
        state = self.cameras.get(camera, CameraState())
        return state.online and not (state.disabled or self.faults.of(camera))

    def could_see_a_fire(self, camera: str) -> bool:
        """Some faults leave a camera of some use."""
        state, fault = self.cameras.get(camera, CameraState()), self.faults.of(camera)
        useful = not fault or fault["fault"] in _OF_SOME_USE
        return state.online and useful and not state.disabled

    def snoozed_seconds(self, camera: str) -> float:
        return max(0, self._snoozes.get(camera, 0) - self._now)

    def is_silenced(self, camera: str) -> bool:
        silent_hours = self.cameras.get(camera, CameraState()).silent_hours
        return silent_hours or self.snoozed_seconds(camera) > 0

    def coverage(self, camera: str) -> tuple[str, str | None]:
        """`watching` if a fire there would be seen and told. Else why not, and any cause."""
        state, fault = self.cameras[camera], self.faults.of(camera)
        if fault:
            return fault["fault"], fault["cause"]
        if state.disabled or not state.online:
            return "disabled" if state.disabled else "connecting", None
        if self.snoozed_seconds(camera):
            return "snoozed", self.snoozed_by.get(camera)
        return "silent hours" if state.silent_hours else "watching", None

    def add_camera(self, name: str, area: str | None, unattended: bool = False) -> None:
        """Or start it afresh. It has not been seen until it is looked at."""
        self.cameras[name], self._outages[name] = CameraState(), self._outages.get(name, Outages())
        self.route_camera(name, area, unattended)

    def route_camera(self, name: str, area: str | None, unattended: bool) -> None:
        (self.routes.unattended.add if unattended else self.routes.unattended.discard)(name)
        self.routes.areas.pop(name, None)
        if area:
            self.routes.areas[name] = area

    def rename_camera(self, old: str, new: str) -> None:
        """Its route is to be given again."""
        self.faults.rename(old, new)
        tables: list[dict[str, Any]] = [self.cameras, self._outages, self._snoozes, self.snoozed_by]
        for table in tables:
            if old in table:
                table[new] = table.pop(old)
        self.route_camera(old, None, unattended=False)
        self.changes.state_changed = True

    def looked(
        self,
        camera: str,
        attentive: bool,
        fault: tuple[str, str] | None = None,
        token: str | None = None,
    ) -> None:
        """`fault` is a kind and a cause, and `token` names a picture of it."""
        state, outages = self.cameras[camera], self._outages[camera]
        if not state.online:
            self.changes.log("online", camera)
        state.online, state.attentive = True, attentive
        self.changes.state_changed |= outages.end(self._now)
        if outages.unreliable:
            self._unreliable(camera)
        elif fault:
            self.faults.report(self.changes, camera, *fault, token)
        else:
            self.faults.resolve(self.changes, camera)

    def _unreliable(self, camera: str) -> None:
        percent = 5 * int(20 * self._outages[camera].watched(self._now))
        cause = f"it keeps dropping out, and is watched for about {percent}% of the time"
        self.faults.report(self.changes, camera, "unreliable", cause)

    def set_service_faults(self, causes: Mapping[str, str], unproven: Collection[str] = ()) -> None:
        """All that the service has now, by kind. The `unproven` stay as they were."""
        for kind, cause in causes.items():
            self.faults.report(self.changes, None, kind, cause)
        for kind in (event["fault"] for event in self.faults.of_service()):
            if kind not in causes and kind not in unproven:
                self.faults.resolve(self.changes, None, kind)

    def drill_ended(self, camera: str, result: str, **details: Any) -> None:
        """`result` is passed, failed, missed or cancelled."""
        self.changes.log("drill", camera, result=result, **details)
        if result in ("failed", "missed"):
            cause = (
                f"the drill {'failed' if result == 'failed' else 'was missed'}: {details['cause']}"
            )
            event = self.changes.log("fault", camera, fault="drill", cause=cause)
            self.changes.send(self.routes.first_contacts(camera), event)

    def lost(self, camera: str, cause: str, kind: str = "offline") -> None:
        """It may be said again and again while the camera is away."""
        outages = self._outages[camera]
        self.changes.state_changed |= outages.begin(self._now)
        if outages.unreliable and self._now - (outages.since or 0) < _LONG_OUTAGE_SECONDS:
            self._unreliable(camera)
        else:
            self.faults.report(self.changes, camera, kind, cause)

    def remove_camera(self, name: str) -> None:
        self.faults.forget(self.changes, name)
        self.cameras.pop(name, None)
        self._outages.pop(name, None)
        self.routes.areas.pop(name, None)
        self.routes.directions.pop(name, None)
        self.snoozed_by.pop(name, None)
        self.changes.state_changed |= self._snoozes.pop(name, None) is not None
