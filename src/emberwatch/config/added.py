"""What was added and changed in the console. The settings file is never rewritten."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from emberwatch.config.private_files import read_private, write_private
from emberwatch.config.settings import (
    Addable,
    CameraSettings,
    NotifierSettings,
    RelaySettings,
    Settings,
)
from emberwatch.errors import InputError

Kind = Literal["cameras", "notifiers", "relays"]
MODELS: dict[Kind, type[Addable]] = {
    "cameras": CameraSettings,
    "notifiers": NotifierSettings,
    "relays": RelaySettings,
}
_Item = TypeVar("_Item", bound=Addable)


def _digest(filed: Addable, key: str) -> str:
    return hashlib.sha256(json.dumps(filed.values().get(key)).encode()).hexdigest()[:12]


class Added:
    """Each kind's additions by name, and under `changes`, those to what the file has."""

    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "added.json"
        self._content = read_private(self.path)

    def save(self) -> None:
        write_private(self.path, self._content)

    def changes(self, kind: Kind) -> dict[str, dict[str, Any]]:
        return self._content.setdefault("changes", {}).setdefault(kind, {})

    def put(self, kind: Kind, old: Addable | None, new: Addable | None, filed: Settings) -> None:
        """Add, edit or remove one."""
        if new and not new.added:
            (original,) = (each for each in getattr(filed, kind) if each.name == new.filed_as)
            values, was = new.values(defaults=True) | new.values(), original.values()
            self.changes(kind)[new.filed_as] = {
                key: {"value": value, "instead_of": _digest(original, key)}
                for key, value in values.items()
                if new.values().get(key) != was.get(key)
            }
            return
        entries = list(self._content.get(kind, {}).items())
        place = next((n for n, each in enumerate(entries) if old and each[0] == old.name), None)
        values = {
            key: value for key, value in (new.values() if new else {}).items() if key != "name"
        }
        span = slice(len(entries), None) if place is None else slice(place, place + 1)
        entries[span] = [(new.name, values)] if new else []
        self._content[kind] = dict(entries)

    def applied_to(self, filed: Settings) -> Settings:
        """Where a name is in both, the settings file wins."""
        combined: dict[str, Any] = {}
        for kind, model in MODELS.items():
            originals, changes = getattr(filed, kind), self.changes(kind)
            items = [_changed(each, changes.get(each.name, {})) for each in originals]
            names = [each.name for each in items]
            items = [
                each.changed({"name": each.filed_as}) if names.count(each.name) > 1 else each
                for each in items
            ]
            names, added = [each.name for each in items], self._content.get(kind, {}).items()
            more = [model(name=name, **values) for name, values in added if name not in names]
            combined[kind] = items + [each.as_added() for each in more]
        settings = filed.model_copy(update=combined)
        settings._filed = filed
        return settings


def _changed(filed: _Item, changes: dict[str, Any]) -> _Item:
    """A change holds until the file says something new about that key."""
    standing = {k: c["value"] for k, c in changes.items() if c["instead_of"] == _digest(filed, k)}
    with suppress(ValidationError):  # It may not go with what the file says now.
        return filed.changed(standing) if standing else filed
    return filed


def with_added(settings: Settings) -> Settings:
    """Damage must not stop the file's cameras."""
    path = settings.data_dir / "added.json"
    filed = settings.model_copy(update={kind: getattr(settings.filed, kind) for kind in MODELS})
    filed._filed = filed._damage = None
    try:
        return Added(settings.data_dir).applied_to(filed)
    except (InputError, ValidationError, AttributeError, TypeError, KeyError):
        filed._damage = InputError(path, "it is damaged")
    except OSError as error:
        filed._damage = InputError(path, error)
    return filed
