"""How long each camera was watching. Time that no period covers is time that nobody watched."""

from collections.abc import Mapping

from emberwatch.panel.changes import Now
from emberwatch.storage.store import Row, Store

_SAVE_SECONDS = 60.0
_LONGEST_STEP_SECONDS = 30.0
"""After a longer one, the service hung or the clock jumped."""


class Periods:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: dict[str, Row] = {}
        self._saved_at = 0.0

    def record(self, now: Now, states: Mapping[str, tuple[str, str | None]]) -> None:
        """Call it often, with each camera's state and its cause."""
        for camera, period in list(self._open.items()):
            unbroken = 0 <= now.wall - period["end"] <= _LONGEST_STEP_SECONDS
            if unbroken:
                period["end"] = now.wall
            if not unbroken or camera not in states or states[camera][0] != period["state"]:
                self._store.put("periods", self._open.pop(camera))
        for camera in states.keys() - self._open.keys():
            (state, cause), id = states[camera], self._store.new_id("periods")
            times = dict.fromkeys(("start", "end"), now.wall)
            self._open[camera] = {
                "id": id,
                "camera": camera,
                "state": state,
                "cause": cause,
            } | times
            self._store.put("periods", self._open[camera])
        if now.steady - self._saved_at >= _SAVE_SECONDS:
            self._saved_at = now.steady
            self.save()

    def save(self) -> None:
        for period in self._open.values():
            self._store.put("periods", period)

    def close(self, camera: str) -> None:
        if period := self._open.pop(camera, None):
            self._store.put("periods", period)
