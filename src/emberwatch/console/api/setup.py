"""Adding, editing and removing cameras, their zones, notifiers and relays."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field, SecretStr, create_model

from emberwatch.address import Address
from emberwatch.config.added import MODELS, Kind
from emberwatch.config.fields import Name, Secret, Strict, revealed, slug
from emberwatch.config.settings import Addable, CameraSettings
from emberwatch.config.warnings import is_ntfy
from emberwatch.config.zones import ZoneSettings
from emberwatch.console.api.context import ADMINS_ONLY, Admin, TheCamera, TheService
from emberwatch.console.api.views import Camera
from emberwatch.errors import RefusedError
from emberwatch.service.doctor import try_notifier
from emberwatch.service.editor import Editor
from emberwatch.service.service import Service

router = APIRouter(tags=["set-up"], dependencies=[ADMINS_ONLY])

_CAMERA_SCHEMES = ("rtsp", "rtsps", "http", "https", "onvif")
_NOTIFIER_KINDS = ("apprise", "webhook", "mqtt")
_MAX_ZONES = 50


def _keys_of(kind: Kind) -> Any:
    """Any of the keys that the settings file has."""
    known = MODELS[kind].model_fields.items()
    optional: dict[str, Any] = {key: (f.rebuild_annotation(), None) for key, f in known}
    return create_model(kind, __base__=Strict, **optional)


class NewCamera(_keys_of("cameras")):  # type: ignore[misc]
    name: Name
    url: Secret


class CameraChanges(_keys_of("cameras")):  # type: ignore[misc]
    pass


class NotifierChanges(_keys_of("notifiers")):  # type: ignore[misc]
    url: Secret | None = Field(None, description="Its kind is taken from its scheme.")


class NewNotifier(NotifierChanges):
    name: Name


class RelayChanges(_keys_of("relays")):  # type: ignore[misc]
    pass


class NewRelay(RelayChanges):
    name: Name


class Trial(BaseModel):
    ok: bool
    message: str


class Saved(BaseModel):
    settings: dict[str, Any] = Field(description="All but the secret ones.")
    secrets: dict[str, str] = Field(description="The secret keys that are set, with any host.")


def _given(body: BaseModel) -> dict[str, Any]:
    return {key: getattr(body, key) for key in body.model_fields_set}


def _named(service: Service, kind: Kind, id: str) -> Addable:
    for each in getattr(service.settings, kind):
        if id in (each.name, slug(each.name)):
            return each
    raise HTTPException(404, f"there is no such {kind.removesuffix('s')}")


def _saved(item: Addable) -> Saved:
    secrets = {key: value.get_secret_value() for key, value in item if isinstance(value, SecretStr)}
    # In an Apprise URL, even the host may be a token.
    hosts = {
        k: Address.parse(v).shown for k, v in secrets.items() if k.endswith("url") and "://" in v
    }
    settings = {key: v for key, v in item.values(defaults=True).items() if key not in secrets}
    return Saved(settings=settings, secrets=dict.fromkeys(secrets, "") | hosts)


def checked_camera(values: dict[str, Any]) -> dict[str, Any]:
    """The console must not be a way to read this machine's files."""
    for url in filter(None, (revealed(values.get(key)) for key in ("url", "sub_url"))):
        address = Address.parse(url)
        if not (address.format or address.scheme in _CAMERA_SCHEMES):
            cause = "an address starts with rtsp://, http:// or onvif://, or is a webcam's number"
            raise HTTPException(422, cause)
    return values


def _with_login(old: CameraSettings, changes: dict[str, Any]) -> dict[str, Any]:
    """A saved password follows a new address, but not to another host."""
    urls = [
        Address.parse(revealed(changes.get(key)) or "")
        for key in ("url", "sub_url")
        if changes.get(key)
    ]
    user, password = old.address().login
    known = {each.name for each in (old.address(), old.sub_address()) if each}
    if (
        password
        and "password" not in changes
        and any(each.name not in known and not each.login[1] for each in urls)
    ):
        raise HTTPException(422, "type the password again, as it would go to another host")
    if "url" not in changes:
        return changes
    own_login = urls[0].login[0] is not None
    return {
        "user": None if own_login else user,
        "password": None if own_login else password or None,
    } | changes


@router.post("/cameras", status_code=201)
def add_camera(new: NewCamera, service: TheService, user: Admin) -> Camera:
    with service.site.change():
        Editor(service, "cameras", user).add(checked_camera(_given(new)))
        return Camera.of(service.cameras[new.name], service)


@router.get("/cameras/{camera}/settings")
def camera_settings(camera: TheCamera) -> Saved:
    return _saved(camera.settings)


@router.patch("/cameras/{camera}")
def change_camera(
    changes: CameraChanges, camera: TheCamera, service: TheService, user: Admin
) -> Camera:
    """Keys that are left out stay as they are. It holds until the file changes that key."""
    values = _with_login(camera.settings, checked_camera(_given(changes)))
    if len(values.get("ignore", ())) > _MAX_ZONES:
        raise HTTPException(422, f"a camera may have at most {_MAX_ZONES} zones")
    with service.site.change():
        Editor(service, "cameras", user).edit(camera.name, values)
        return Camera.of(service.cameras[values.get("name", camera.name)], service)


@router.delete("/cameras/{camera}", status_code=204)
def remove_camera(camera: TheCamera, service: TheService, user: Admin) -> None:
    """Its incidents stay."""
    Editor(service, "cameras", user).remove(camera.name)


def _put_zone(
    id: str | None, new: ZoneSettings | None, camera: TheCamera, service: Service, user: str
) -> Camera:
    with service.site.change():
        zones = {zone.id: zone for zone in camera.settings.ignore}
        if id and id not in zones:
            raise RefusedError("that zone has just been changed or removed; look again")
        if new:
            zones[id or new.id] = new
        kept = [zone for key, zone in zones.items() if new or key != id]
        return change_camera(CameraChanges(ignore=kept), camera, service, user)


@router.post("/cameras/{camera}/zones", status_code=201)
def add_zone(new: ZoneSettings, camera: TheCamera, service: TheService, user: Admin) -> Camera:
    return _put_zone(None, new, camera, service, user)


@router.put("/cameras/{camera}/zones/{zone}")
def change_zone(
    zone: str, new: ZoneSettings, camera: TheCamera, service: TheService, user: Admin
) -> Camera:
    return _put_zone(zone, new, camera, service, user)


@router.delete("/cameras/{camera}/zones/{zone}")
def remove_zone(zone: str, camera: TheCamera, service: TheService, user: Admin) -> Camera:
    return _put_zone(zone, None, camera, service, user)


def _notifier_values(body: BaseModel) -> dict[str, Any]:
    """http(s) is a webhook, unless it is ntfy's; mqtt(s) is a broker; the rest is Apprise's."""
    values = _given(body)
    if url := (revealed(values.pop("url", None)) or "").strip():
        url = f"ntfy{url[4:]}" if is_ntfy(url) else url
        scheme = url.partition("://")[0].lower().removesuffix("s")
        values[{"http": "webhook", "mqtt": "mqtt"}.get(scheme, "apprise")] = url
    # A new address takes nothing from the old one.
    new_address = any(map(values.get, _NOTIFIER_KINDS))
    return dict.fromkeys((*_NOTIFIER_KINDS, "user", "password") * new_address) | values


@router.post("/notifiers", status_code=201)
def add_notifier(new: NewNotifier, service: TheService, user: Admin) -> Trial:
    """It is sent a test message."""
    Editor(service, "notifiers", user).add(_notifier_values(new))
    return test_notifier(new.name, service)


@router.get("/notifiers/{notifier}/settings")
def notifier_settings(notifier: str, service: TheService) -> Saved:
    return _saved(_named(service, "notifiers", notifier))


@router.patch("/notifiers/{notifier}")
def change_notifier(
    notifier: str, changes: NotifierChanges, service: TheService, user: Admin
) -> Trial | None:
    """A new address or login is sent a test message."""
    name, values = _named(service, "notifiers", notifier).name, _notifier_values(changes)
    Editor(service, "notifiers", user).edit(name, values)
    untried = values.keys() & {"user", "password"}
    return test_notifier(values.get("name", name), service) if untried else None


@router.post("/notifiers/{notifier}/test")
def test_notifier(notifier: str, service: TheService) -> Trial:
    sender = service.site.outbox.senders[_named(service, "notifiers", notifier).name]
    check = try_notifier(sender.settings)
    sender.note(None if check.result == "ok" else check.message)
    return Trial(ok=check.result == "ok", message=check.message)


@router.delete("/notifiers/{notifier}", status_code=204)
def remove_notifier(notifier: str, service: TheService, user: Admin) -> None:
    Editor(service, "notifiers", user).remove(_named(service, "notifiers", notifier).name)


@router.post("/relays", status_code=201)
def add_relay(new: NewRelay, service: TheService, user: Admin) -> None:
    Editor(service, "relays", user).add(_given(new))


@router.get("/relays/{relay}/settings")
def relay_settings(relay: str, service: TheService) -> Saved:
    return _saved(_named(service, "relays", relay))


@router.patch("/relays/{relay}", status_code=204)
def change_relay(relay: str, changes: RelayChanges, service: TheService, user: Admin) -> None:
    Editor(service, "relays", user).edit(_named(service, "relays", relay).name, _given(changes))


@router.delete("/relays/{relay}", status_code=204)
def remove_relay(relay: str, service: TheService, user: Admin) -> None:
    """It is left switched off."""
    Editor(service, "relays", user).remove(_named(service, "relays", relay).name)
