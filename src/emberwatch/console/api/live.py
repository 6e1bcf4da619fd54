"""The state of everything, once or as it changes."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from emberwatch.console.api.context import TheLogins, TheService, gives
from emberwatch.console.api.views import Status
from emberwatch.console.logins import COOKIE
from emberwatch.panel.changes import SiteEvent

router = APIRouter(tags=["events"])

_STATUS_SECONDS = 2.0
_MAX_BEHIND = 1000


@router.get("/status")
def status(service: TheService) -> Status:
    return Status.of(service)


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
            while not service.stop.is_set() and logins.identify(*credentials):
                woken.clear()
                while events:
                    yield f"data: {json.dumps(events.pop(0))}\n\n"
                yield f"event: status\ndata: {Status.of(service).model_dump_json()}\n\n"
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), _STATUS_SECONDS)
        finally:
            listeners.remove(listen)

    # Without this header, nginx would hold the events back.
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(stream(), media_type="text/event-stream", headers=headers)
