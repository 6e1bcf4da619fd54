"""The test button: a drawn flame whose alarm goes through the store and the notifiers."""

import uuid
from dataclasses import dataclass, field
from time import monotonic

from emberwatch.service.site import Site

LIMIT_SECONDS = 40.0
_DELIVERY_SECONDS = 10.0


@dataclass
class Drill:
    camera: str
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    deadline: float = field(default_factory=lambda: monotonic() + LIMIT_SECONDS)
    incident: int | None = None
    """The one that it raised."""
    undelivered: list[str] = field(default_factory=list)
    result: str | None = None
    cause: str | None = None

    def alarmed(self, incident: int) -> None:
        self.incident, self.deadline = incident, monotonic() + _DELIVERY_SECONDS

    def advance(self, site: Site) -> None:
        """Inside a change of the site. Once it has a `result`, that has been recorded."""
        panel, late = site.panel, monotonic() > self.deadline
        fault, state = panel.faults.of(self.camera), panel.state_of(self.camera)
        self.undelivered = site.outbox.holding(self.incident) if self.incident else []
        if obstacle := panel.drill_obstacle(self.camera):
            self._end(site, "cancelled", obstacle)
        elif fault and not panel.could_see_a_fire(self.camera):
            self._end(site, "failed", f"the camera cannot see: {fault['cause']}")
        elif state == "disabled":
            self._end(site, "failed", "its ignore zones hide the whole picture")
        elif not self.incident:
            if late:
                unseen = "the camera has sent no picture" if state == "connecting" else None
                self._end(site, "failed", unseen or "the flame raised no alarm")
        elif not panel.routes.takers("drill", self.camera):
            self._end(site, "failed", "it alarmed, but there is no notifier to tell")
        elif not self.undelivered:
            self._end(site, "passed")
        elif late:
            self._end(
                site, "failed", f"it alarmed, but did not reach {', '.join(self.undelivered)}"
            )

    def _end(self, site: Site, result: str, cause: str | None = None) -> None:
        details = {"cause": cause, "incident": self.incident}
        site.panel.drill_ended(self.camera, result, **{k: v for k, v in details.items() if v})
        self.cause, self.result = cause, result
