"""What routes are handed."""

from typing import Annotated, Any, get_args

from fastapi import Depends, HTTPException, Path, Request, Response

from emberwatch.console.accounts import Role
from emberwatch.console.logins import Logins
from emberwatch.panel.record import Record
from emberwatch.service.camera import Camera
from emberwatch.service.service import Service
from emberwatch.storage.search import MAX_ID


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _logins(request: Request) -> Logins:
    return request.app.state.logins


def _at_least(role: Role) -> Any:
    async def user(request: Request) -> str:
        name, own = request.state.user
        if get_args(Role).index(own) < get_args(Role).index(role):
            raise HTTPException(403, f"that takes the {role} role, and yours is {own}")
        return name

    return Depends(user)


TheService = Annotated[Service, Depends(_service)]
TheLogins = Annotated[Logins, Depends(_logins)]
ADMINS_ONLY = _at_least("admin")
Operator = Annotated[str, _at_least("operator")]
Admin = Annotated[str, ADMINS_ONLY]


async def _camera(
    camera: Annotated[str, Path(description="Its `id`, or its name.")], service: TheService
) -> Camera:
    cameras = service.cameras
    if found := next((c for c in cameras.values() if c.id == camera), cameras.get(camera)):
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
