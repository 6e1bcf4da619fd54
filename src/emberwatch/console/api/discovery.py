"""Finding cameras to add. Nothing is looked for unless an admin asks."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field, SecretStr, ValidationError

from emberwatch.address import Address
from emberwatch.config.fields import Secret, Strict, revealed
from emberwatch.console.api.context import ADMINS_ONLY, Admin, TheService
from emberwatch.console.api.setup import checked_camera
from emberwatch.discovery.brands import usual_urls
from emberwatch.discovery.importing import import_cameras
from emberwatch.discovery.onvif import read_channels
from emberwatch.discovery.probe import find_devices
from emberwatch.errors import EmberwatchError
from emberwatch.service.editor import Editor

router = APIRouter(prefix="/discovery", tags=["set-up"], dependencies=[ADMINS_ONLY])

_MAX_IMPORTED = 256


class Device(BaseModel):
    url: str
    name: str
    model: str


class Query(Strict):
    host: str = Field(min_length=1, max_length=300, description="With any port.")
    user: str | None = None
    password: Secret | None = None
    brand: str | None = Field(None, description="Give its usual paths, instead of asking it.")
    channel: int = Field(1, ge=1, le=1000, description="With `brand`.")


class Found(BaseModel):
    settings: dict[str, str | int]
    description: str


class File(Strict):
    content: str


class Outcome(BaseModel):
    added: list[str]
    remarks: list[str]


@router.post("/devices")
def list_devices() -> list[Device]:
    """The ONVIF cameras that answer on the local network."""
    return [Device(**each._asdict()) for each in find_devices()]


@router.post("/streams")
def list_streams(query: Query) -> list[Found]:
    """One for a camera, or one for each of a recorder's channels."""
    text = query.host if "://" in query.host else f"onvif://{query.host}"
    address = Address.parse(text, query.user, revealed(query.password))
    if query.brand:
        urls = usual_urls(query.brand, address.shown.partition("://")[2], query.channel)
        return [Found(settings=dict(urls), description="not tried")]
    if address.scheme != "onvif":
        raise HTTPException(422, "give only its address, like 192.168.1.20")
    return [
        Found(settings={"url": address.shown, "channel": each.number}, description=str(each))
        for each in read_channels(address)
    ]


@router.post("/import")
def import_file(file: File, service: TheService, user: Admin) -> Outcome:
    """Add the cameras of Frigate's or go2rtc's settings."""
    cameras, remarks = import_cameras("the file", file.content.encode())
    if len(cameras) > _MAX_IMPORTED:
        raise HTTPException(422, f"at most {_MAX_IMPORTED} cameras can be imported at once")
    added, editor = [], Editor(service, "cameras", user)
    for camera in cameras:
        name = camera.pop("name")
        try:
            if any("${" in url for url in camera.values()):
                raise EmberwatchError("its address has a variable; write its value into the file")
            editor.add(
                checked_camera({"name": name} | {k: SecretStr(v) for k, v in camera.items()})
            )
            added.append(name)
        except ValidationError as error:
            remarks.append(f"{name} was left out: {error.errors()[0]['msg']}")
        except EmberwatchError as error:
            remarks.append(f"{name} was left out: {error}")
    return Outcome(added=added, remarks=remarks)
