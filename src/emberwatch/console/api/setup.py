"""Adding and removing cameras and notifiers."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, StringConstraints

from emberwatch.config.added import Added, Kind
from emberwatch.config.settings import CameraSettings, Name, NotifierSettings, Strict, slug
from emberwatch.config.warnings import is_ntfy
from emberwatch.console.api.context import TheCamera, TheService, User
from emberwatch.console.api.views import Camera
from emberwatch.notifications.notifiers import make_notifier
from emberwatch.service.doctor import try_notifier
from emberwatch.service.service import Service

router = APIRouter(tags=["set-up"])

_Text = Annotated[str, StringConstraints(min_length=1, max_length=2000)]
_CAMERA_SCHEMES = ("rtsp://", "rtsps://", "http://", "https://")


class NewCamera(Strict):
    name: Name
    url: _Text
    user: _Text | None = None
    password: _Text | None = None


class NewNotifier(Strict):
    """http(s) is a webhook, unless it is ntfy's; mqtt(s) is a broker; the rest is Apprise's."""

    name: Name
    url: _Text


class Trial(BaseModel):
    ok: bool
    message: str


def _take_out(service: Service, kind: Kind, settings: CameraSettings | NotifierSettings) -> None:
    if not settings.added:
        raise HTTPException(409, "it comes from the settings file or the command line")
    Added(service.settings.data_dir).set(kind, settings.name, None)


def _notifier_named(service: Service, id: str) -> str:
    for name in service.site.outbox.senders:
        if id in (name, slug(name)):
            return name
    raise HTTPException(404, "there is no such notifier")


@router.post("/cameras", status_code=201)
def add_camera(new: NewCamera, service: TheService, user: User) -> Camera:
    settings, site = CameraSettings(**new.model_dump()).as_added(), service.site
    # The console must not be a way to read this machine's files.
    if not ((address := settings.address()).format or address.target.startswith(_CAMERA_SCHEMES)):
        raise HTTPException(422, "give an rtsp:// or http:// URL, or a webcam's number")
    with site.change():
        if new.name in service.cameras:
            raise HTTPException(409, "there is a camera of that name already")
        Added(service.settings.data_dir).set("cameras", new.name, new.model_dump(exclude={"name"}))
        site.log("add", new.name, by=user)
        service.add_camera(settings)
        return Camera.of(service.cameras[new.name], service)


@router.delete("/cameras/{camera}", status_code=204)
def remove_camera(camera: TheCamera, service: TheService, user: User) -> None:
    """Its incidents stay."""
    with service.site.change():
        name = camera.name
        _take_out(service, "cameras", camera.settings)
        service.site.log("remove", name, by=user)
        service.remove_camera(name)


@router.post("/notifiers", status_code=201)
def add_notifier(new: NewNotifier, service: TheService, user: User) -> Trial:
    """It is sent a test message."""
    url, site = new.url.strip(), service.site
    url = f"ntfy{url[4:]}" if is_ntfy(url) else url
    scheme = url.partition("://")[0].lower().removesuffix("s")
    values = {{"http": "webhook", "mqtt": "mqtt"}.get(scheme, "apprise"): url}
    settings = NotifierSettings.model_validate({"name": new.name, **values}).as_added()
    make_notifier(settings)
    with site.change():
        if new.name in site.outbox.senders:
            raise HTTPException(409, "there is a notifier of that name already")
        Added(service.settings.data_dir).set("notifiers", new.name, values)
        site.log("add", None, notifier=new.name, by=user)
        site.add_notifier(settings).start(service.acknowledge)
    return test_notifier(new.name, service)


@router.post("/notifiers/{notifier}/test")
def test_notifier(notifier: str, service: TheService) -> Trial:
    check = try_notifier(service.site.outbox.senders[_notifier_named(service, notifier)].settings)
    return Trial(ok=check.result == "ok", message=check.message)


@router.delete("/notifiers/{notifier}", status_code=204)
def remove_notifier(notifier: str, service: TheService, user: User) -> None:
    with service.site.change():
        name = _notifier_named(service, notifier)
        _take_out(service, "notifiers", service.site.outbox.senders[name].settings)
        service.site.log("remove", None, notifier=name, by=user)
        service.site.remove_notifier(name)
