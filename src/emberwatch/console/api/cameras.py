"""Cameras: their state and pictures, and what can be changed about them."""

import asyncio
from time import monotonic

from fastapi import APIRouter, HTTPException, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from emberwatch.config.fields import Strict
from emberwatch.console.api.context import Admin, Operator, TheCamera, TheService, gives
from emberwatch.console.api.views import Camera
from emberwatch.errors import RefusedError
from emberwatch.media.pictures import to_jpeg
from emberwatch.panel.panel import MAX_SNOOZE_MINUTES

router = APIRouter(prefix="/cameras", tags=["cameras"])

_LIVE_SECONDS = 3.0


class Snooze(Strict):
    minutes: float = Field(ge=0, le=MAX_SNOOZE_MINUTES, description="0 ends a snooze.")


class Fingerprint(Strict):
    certificate: str = Field(description="As the camera's `certificate` gave it.")


class DrillResult(BaseModel):
    passed: bool
    incident: int | None
    undelivered: list[str] = Field(description="Notifiers that have not taken its messages yet.")
    cause: str | None = Field(description="Why it failed.")


@router.get("")
def list_cameras(service: TheService) -> list[Camera]:
    return [Camera.of(camera, service) for camera in service.cameras.values()]


@router.get("/{camera}")
def get_camera(camera: TheCamera, service: TheService) -> Camera:
    return Camera.of(camera, service)


@router.get("/{camera}/picture", **gives("image/jpeg"))
async def picture(camera: TheCamera, service: TheService, live: bool = False) -> Response:
    """The latest look, with its boxes. `live` asks for larger and more frequent ones."""
    if live:
        camera.eager_until = monotonic() + _LIVE_SECONDS
    if not (latest := camera.picture):
        raise HTTPException(404, "the camera has sent no picture yet")
    headers = {"X-View": str(camera.view or "")}
    pixels = latest.drawn() if live else latest.drawn(service.pipeline.detector.size)
    return Response(to_jpeg(pixels, quality=80), media_type="image/jpeg", headers=headers)


@router.post("/{camera}/snooze")
def snooze(request: Snooze, camera: TheCamera, service: TheService, user: Operator) -> Camera:
    """Incidents are recorded but not notified meanwhile. Faults still are."""
    with service.site.change() as panel:
        panel.snooze(camera.name, request.minutes, user)
    return Camera.of(camera, service)


@router.post("/{camera}/drill")
async def drill(camera: TheCamera, service: TheService, user: Operator) -> DrillResult:
    """Run a drill, and answer when it is over. It gives way to a real alarm, with 409."""
    started = await run_in_threadpool(camera.start_drill)
    while not (started.result or camera.removed or camera.ended or service.stop.is_set()):
        await asyncio.sleep(0.1)
    if started.result in (None, "cancelled"):
        raise RefusedError(f"the drill was cancelled: {started.cause or 'the camera is gone'}")
    return DrillResult(
        passed=started.result == "passed",
        incident=started.incident,
        undelivered=started.undelivered,
        cause=started.cause,
    )


@router.get("/{camera}/view-change", **gives("image/jpeg"))
def view_change(camera: TheCamera, service: TheService) -> Response:
    """The view that it knew, beside the one that last raised a fault."""
    if content := service.site.files.read(camera.views.token, "snapshot.jpg"):
        return Response(content, media_type="image/jpeg")
    raise HTTPException(404, "its view has not changed")


@router.post("/{camera}/accept-view")
def accept_view(camera: TheCamera, service: TheService, user: Operator) -> Camera:
    """Have a camera whose view has changed forget the old one, and learn this."""
    camera.accept_view(user)
    return Camera.of(camera, service)


@router.post("/{camera}/accept-certificate")
def accept_certificate(
    shown: Fingerprint, camera: TheCamera, service: TheService, user: Admin
) -> Camera:
    """Trust a changed certificate, and so send the camera its password again."""
    camera.accept_certificate(shown.certificate, user)
    return Camera.of(camera, service)


@router.post("/{camera}/reconnect", status_code=204)
def reconnect(camera: TheCamera, service: TheService, user: Operator) -> None:
    """Try a faulty camera now, though it may be waiting out a refused login."""
    with service.site.change() as panel:
        if not camera.removed and panel.faults.of(camera.name):
            service.restart_camera(camera.name)
