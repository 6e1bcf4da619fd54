"""Adding, editing and removing cameras, notifiers and relays while the service runs."""

from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from emberwatch.config.added import MODELS, Added, Kind
from emberwatch.config.settings import (
    Addable,
    CameraSettings,
    NotifierSettings,
    RelaySettings,
    Settings,
)
from emberwatch.errors import RefusedError
from emberwatch.notifications.notifiers import make_notifier
from emberwatch.notifications.relays import Relay
from emberwatch.service.identities import free_name
from emberwatch.service.service import Service


class Editor:
    """Each change is checked whole, and saved, before it applies."""

    def __init__(self, service: Service, kind: Kind, by: str) -> None:
        self._service, self._site, self._kind, self._by = service, service.site, kind, by

    def add(self, values: Mapping[str, Any]) -> None:
        with self._site.change():
            self._apply(None, new := MODELS[self._kind].model_validate(values).as_added())
            self._log("add", new)

    def edit(self, name: str, changes: Mapping[str, Any]) -> None:
        with self._site.change():
            old = self._find(name)
            new = old.changed(changes)
            keys = [key for key, value in new if value != getattr(old, key)]
            if not keys:
                return
            self._apply(old, new)
            if "name" in keys:
                keys.remove("name")
                self._log("rename", new, was=name)
            if keys:
                values = new.values(defaults=True) | new.values()
                secret = {key for key, v in (*old, *new) if isinstance(v, SecretStr)} | {"user"}
                self._log("change", new, settings={k: k in secret or values[k] for k in keys})

    def remove(self, name: str) -> None:
        with self._site.change():
            if not (old := self._find(name)).added:
                raise RefusedError("it comes from the settings file or the command line")
            self._apply(old, None)
            self._log("remove", old)

    def _find(self, name: str) -> Addable:
        for each in getattr(self._service.settings, self._kind):
            if each.name == name:
                return each
        raise RefusedError("it has just been renamed or removed; look again")

    def _log(self, event: str, item: Addable, **details: Any) -> None:
        camera = item.name if self._kind == "cameras" else None
        other = {} if camera else {self._kind.removesuffix("s"): item.name}
        self._site.log(event, camera, **other, **details, by=self._by)

    def _apply(self, old: Addable | None, new: Addable | None) -> None:
        service, before = self._service, self._service.settings
        self._check(old, new)
        added = Added(before.data_dir)
        added.put(self._kind, old, new, before.filed)
        followers = self._naming(old, new)
        for each, changed in followers:
            added.put("notifiers", each, changed, before.filed)
        after = added.applied_to(before.filed)
        if _gap(after) and not _gap(before):
            raise RefusedError(_gap(after))
        renamed = self._kind == "cameras" and new and new.name != (old and old.name)
        if renamed and new:
            free_name(new.name, self._site)
        added.save()
        if renamed and old and new:
            self._site.rename_camera(old.name, new.name)
        service.settings = after
        self._start(old.name if old else None, new)
        for each, changed in followers:
            self._start(each.name, changed)
        self._site.roster.save()

    def _check(self, old: Addable | None, new: Addable | None) -> None:
        others = [each for each in getattr(self._service.settings, self._kind) if each is not old]
        if new and any(new.name == each.name for each in others):
            raise RefusedError(f"there is a {self._kind.removesuffix('s')} of that name already")
        if isinstance(new, NotifierSettings):
            make_notifier(new)
        elif isinstance(new, RelaySettings):
            Relay(new)

    def _naming(self, old: Addable | None, new: Addable | None) -> list[tuple[Addable, Addable]]:
        """The notifiers that are limited to a camera that is renamed, before and after."""
        if not (self._kind == "cameras" and old and new and old.name != new.name):
            return []
        return [
            (each, each.changed({"cameras": [new.name if n == old.name else n for n in names]}))
            for each in self._service.settings.notifiers
            if old.name in (names := each.cameras or ())
        ]

    def _start(self, name: str | None, new: Addable | None) -> None:
        service, site = self._service, self._site
        if isinstance(new, CameraSettings):
            service.change_camera(name, new) if name else service.add_camera(new)
        elif isinstance(new, NotifierSettings):
            sender = site.replace_notifier(name, new) if name else site.add_notifier(new)
            sender.notifier.show(service.outputs.shown(site))
            sender.start(service.acknowledge)
        elif self._kind == "relays":
            service.outputs.replace_relay(name, new if isinstance(new, RelaySettings) else None)
        elif name:
            service.remove_camera(name) if self._kind == "cameras" else site.remove_notifier(name)


def _gap(settings: Settings) -> str | None:
    try:
        settings.require_a_first_contact()
    except ValueError as error:
        return str(error)
    return None
