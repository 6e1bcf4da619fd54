"""The state of everything, once or as it changes."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import lru_cache
from time import monotonic

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from emberwatch.console.accounts import Role
from emberwatch.console.api.context import TheLogins, TheService, gives
from emberwatch.console.api.views import Status
from emberwatch.console.logins import COOKIE
from emberwatch.panel.changes import SiteEvent
from emberwatch.service.service import Service

router = APIRouter(tags=["events"])

_STATUS_SECONDS = 2.0
_MAX_BEHIND = 1000


@lru_cache(maxsize=3)
def _status_text(service: Service, role: Role, moment: object) -> str:
    """Made once for all the streams, however many are open."""
    return Status.of(service, role).model_dump_json()


@router.get("/status")
def status(request: Request, service: TheService) -> Status:
    return Status.of(service, request.state.user.role)


@router.get("/live", **gives("text/event-stream"))
async def live(request: Request, service: TheService, logins: TheLogins) -> Response:
    """Server-sent events: each event as a message, and a `status` after them and every 2 s."""
    loop, woken, listeners = (
        asyncio.get_running_loop(),
        asyncio.Event(),
        service.site.event_log.listeners,
    )
    credentials = request.headers.get("authorization", ""), request.cookies.get(COOKIE, "")
    events: list[SiteEvent] = []

    def listen(event: SiteEvent) -> None:
        if len(events) < _MAX_BEHIND:
            events.append(event)
            loop.call_soon_threadsafe(woken.set)

    async def stream() -> AsyncIterator[str]:
        listeners.append(listen)
        try:
            yield "retry: 1000\n\n"
            while not service.stop.is_set() and (user := logins.identify(*credentials)):
                woken.clear()
                while events:
                    yield f"data: {json.dumps(events.pop(0))}\n\n"
                moment = service.site.event_log.announced, int(monotonic())
                yield f"event: status\ndata: {_status_text(service, user.role, moment)}\n\n"
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), _STATUS_SECONDS)
        finally:
            listeners.remove(listen)

    # Without this header, nginx would hold the events back.
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(stream(), media_type="text/event-stream", headers=headers)
