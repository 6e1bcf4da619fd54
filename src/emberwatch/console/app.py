"""The web application."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from emberwatch.console import answer, monitoring
from emberwatch.console.api import (
    cameras,
    discovery,
    incidents,
    live,
    look_alikes,
    plan,
    records,
    session,
    setup,
    users,
)
from emberwatch.console.guard import Guard
from emberwatch.console.logins import Logins
from emberwatch.errors import InputError, RefusedError
from emberwatch.service.service import Service

_STATIC = Path(__file__).with_name("static")


def _refuse(_: Request, error: Exception) -> Response:
    """FastAPI's own answer would repeat the request, passwords and all."""
    if isinstance(error, RequestValidationError | ValidationError):
        problems = [
            {"loc": problem["loc"], "msg": problem["msg"], "type": problem["type"]}
            for problem in error.errors()
        ]
        return JSONResponse({"detail": problems}, 422)
    if isinstance(error, RefusedError):
        return JSONResponse({"detail": str(error)}, 409)
    if isinstance(error, OSError):
        return JSONResponse({"detail": f"it could not be saved: {error.strerror}"}, 507)
    return JSONResponse({"detail": getattr(error, "cause", "it is not valid text")}, 422)


def create_app(service: Service, logins: Logins) -> FastAPI:
    app = FastAPI(
        title="Emberwatch",
        version=version("emberwatch"),
        description="Where a login is needed, programs send `Authorization: Bearer TOKEN`.",
        openapi_url="/api/openapi.json",
        docs_url=None,  # These pages load scripts from the internet.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.logins = service, logins
    watching = cameras, look_alikes, incidents, records, live
    for module in (*watching, setup, discovery, plan, session, users):
        app.include_router(module.router, prefix="/api")
    app.include_router(monitoring.router)
    app.include_router(answer.router)
    invalid = RequestValidationError, ValidationError, InputError, UnicodeError
    for kind in (*invalid, RefusedError, OSError):
        app.add_exception_handler(kind, _refuse)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(Guard, logins=logins, hostnames=service.settings.hostnames)
    return app
