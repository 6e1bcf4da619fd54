"""Cameras: their state and pictures, and what can be changed about them."""

import asyncio
from time import monotonic

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from emberwatch.config.settings import Sensitivity, Strict, Zone
from emberwatch.console.api.context import ThePost, TheService, User, gives
from emberwatch.console.api.views import Camera
from emberwatch.media.drawing import draw
from emberwatch.media.pictures import to_jpeg
from emberwatch.media.scaling import shrink
from emberwatch.service.controls import MAX_SNOOZE_MINUTES

router = APIRouter(prefix="/cameras", tags=["cameras"])

_LIVE_SECONDS = 3.0
_LIVE_SIDE = 1280


class Changes(Strict):
    """Keys that are left out stay as they are."""

    ignore: list[Zone] = Field([], max_length=50)
    sensitivity: Sensitivity = "normal"
    night_sensitivity: Sensitivity | None = None


class Snooze(Strict):
    minutes: float = Field(ge=0, le=MAX_SNOOZE_MINUTES, description="0 ends a snooze.")


class DrillResult(BaseModel):
    passed: bool
    incident: int | None
    undelivered: list[str] = Field(description="Notifiers that have not taken its messages yet.")


@router.get("")
def list_cameras(service: TheService) -> list[Camera]:
    return [Camera.of(post) for post in service.posts.values()]


@router.get("/{camera}")
def get_camera(post: ThePost) -> Camera:
    return Camera.of(post)


@router.get("/{camera}/picture", **gives("image/jpeg"))
async def picture(post: ThePost, live: bool = False) -> Response:
    """The latest look, with its boxes. `live` asks for larger and more frequent ones."""
    camera = post.camera
    if live:
        camera.eager_until = monotonic() + _LIVE_SECONDS
    if not (view := camera.view):
        raise HTTPException(404, "the camera has sent no picture yet")
    sight, whole = view.sight, view.whole if live else None
    pixels = sight.upright() if whole is None else shrink(whole, _LIVE_SIDE)
    if boxes := camera.reporter.shown(sight.detections):
        pixels = draw(pixels, boxes.scaled(*pixels.shape[1::-1]))
    return Response(to_jpeg(pixels, quality=80), media_type="image/jpeg")


@router.patch("/{camera}")
def change_camera(changes: Changes, post: ThePost, user: User) -> Camera:
    """It applies at once, and holds until the settings file changes the same key."""
    if values := changes.model_dump(exclude_unset=True):
        post.controls.change(user, **values)
    return Camera.of(post)


@router.post("/{camera}/snooze")
def snooze(request: Snooze, post: ThePost, user: User) -> Camera:
    """Incidents are recorded but not notified meanwhile. Faults still are."""
    post.controls.snooze(request.minutes, user)
    return Camera.of(post)


@router.post("/{camera}/drill")
async def drill(post: ThePost, service: TheService) -> DrillResult:
    """Run a drill, and answer when it is over."""
    started = service.start_drill(post.camera)
    while not (started.record or started.expired):
        await asyncio.sleep(0.2)
    for _ in range(50):
        undelivered = service.site.outbox.holding(started.record.id) if started.record else []
        if not undelivered:
            break
        await asyncio.sleep(0.2)
    incident = started.record.id if started.record else None
    return DrillResult(passed=incident is not None, incident=incident, undelivered=undelivered)
