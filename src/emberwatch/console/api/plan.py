"""The site plan."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from emberwatch.atomic import replacing
from emberwatch.console.api.context import Admin, TheService, gives
from emberwatch.media.pictures import read_reduced, to_jpeg
from emberwatch.media.scaling import shrink
from emberwatch.service.service import Service

router = APIRouter(prefix="/plan", tags=["set-up"])

_SIDE = 2400


def plan_path(service: Service) -> Path:
    return service.settings.data_dir / "plan.jpg"


def _keep(content: bytes, target: Path) -> None:
    """Encoded anew, so that nothing but pixels is ever served."""
    with NamedTemporaryFile(buffering=0) as file:
        file.write(content)
        pixels = shrink(read_reduced(file.name, _SIDE, on_white=True)[0], _SIDE)
    with replacing(target) as staged:
        staged.write_bytes(to_jpeg(pixels, quality=90))


@router.get("", **gives("image/jpeg"))
def get_plan(service: TheService) -> Response:
    if not (path := plan_path(service)).exists():
        raise HTTPException(404, "there is no site plan")
    return Response(path.read_bytes(), media_type="image/jpeg")


@router.put("", status_code=204)
async def put_plan(request: Request, service: TheService, user: Admin) -> None:
    """The body is a picture of at most 20 MB. Each camera's `position` places it."""
    await run_in_threadpool(_keep, await request.body(), plan_path(service))
    await run_in_threadpool(service.site.log, "add", None, plan="picture", by=user)


@router.delete("", status_code=204)
def remove_plan(service: TheService, user: Admin) -> None:
    plan_path(service).unlink(missing_ok=True)
    service.site.log("remove", None, plan="picture", by=user)
