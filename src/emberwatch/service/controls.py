"""What people change about a camera while the service runs: its zones and sensitivity."""

from typing import Any

from emberwatch.config.settings import CameraSettings
from emberwatch.service.site import Site


class Controls:
    """One camera's. A change holds until the settings file says something new about that key."""

    def __init__(self, settings: CameraSettings, site: Site) -> None:
        self._filed = settings
        self._site = site
        self._id = f"changes:{settings.name}"
        row, filed = site.store.get("states", self._id), self._as_filed()
        saved = row["body"].items() if row else ()
        self._changes = {key: change for key, change in saved if change["instead_of"] == filed[key]}
        self._apply()

    def _as_filed(self) -> dict[str, Any]:
        keys = {"ignore", "sensitivity", "night_sensitivity"}
        return self._filed.model_dump(mode="json", include=keys)

    def _apply(self) -> None:
        changed = {key: change["value"] for key, change in self._changes.items()}
        self.settings = self._filed.model_copy(update=changed)

    def change(self, by: str, **values: Any) -> None:
        with self._site.change():
            for key, value in values.items():
                self._changes[key] = {"value": value, "instead_of": self._as_filed()[key]}
            self._apply()
            self._site.store.put("states", {"id": self._id, "body": self._changes})
            self._site.log("change", self._filed.name, by=by, settings=values)
