"""What routes are handed."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Path, Request, Response

from emberwatch.config.settings import slug
from emberwatch.console.logins import Logins
from emberwatch.panel.record import Record
from emberwatch.service.camera import Camera
from emberwatch.service.service import Service
from emberwatch.storage.search import MAX_ID


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _logins(request: Request) -> Logins:
    return request.app.state.logins


async def _user(request: Request) -> str:
    return request.state.user


TheService = Annotated[Service, Depends(_service)]
TheLogins = Annotated[Logins, Depends(_logins)]
User = Annotated[str, Depends(_user)]


async def _camera(
    camera: Annotated[str, Path(description="Its `id`.")], service: TheService
) -> Camera:
    for name, found in service.cameras.items():
        if camera in (name, slug(name)):
            return found
    raise HTTPException(404, "there is no such camera")


def _record(incident: Annotated[int, Path(ge=0, le=MAX_ID)], service: TheService) -> Record:
    if record := service.site.find(incident):
        return record
    raise HTTPException(404, "there is no such incident")


TheCamera = Annotated[Camera, Depends(_camera)]
TheRecord = Annotated[Record, Depends(_record)]


def gives(media_type: str) -> dict[str, Any]:
    """A route's options, where it does not answer in JSON."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}
