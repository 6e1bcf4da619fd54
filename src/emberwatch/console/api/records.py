"""The records: events, exports and reports."""

import csv
import io
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse, HTMLResponse, StreamingResponse
from pydantic import Field
from starlette.background import BackgroundTask

from emberwatch.config.fields import Strict
from emberwatch.console.api.context import TheService, gives
from emberwatch.console.api.views import Incident
from emberwatch.reports import pages
from emberwatch.service.site_dataset import marked_incidents, pack_site_dataset
from emberwatch.storage.search import EventFilter, Filter, Moment, search_all, search_events

router = APIRouter(tags=["records"])

_TIMES = ("start", "alarm", "cleared", "ended", "answered")
_NOT_EXPORTED = ("box", "revision", "sounding")
_USUAL_SECONDS = 30 * 86400


class InZone(Strict):
    zone: ZoneInfo | None = Field(None, description="For times. The machine's by default.")


class Export(Filter, InZone):
    pass


class Period(InZone):
    since: Moment | None = Field(None, description="30 days before `until` by default.")
    until: Moment | None = None


class EventPage(EventFilter):
    limit: int = Field(100, ge=1, le=500)


def _cell(name: str, value: Any, zone: ZoneInfo | None) -> Any:
    """A spreadsheet must not take a camera's name or a note for a formula."""
    if name in _TIMES and value:
        return datetime.fromisoformat(value).astimezone(zone).isoformat()
    risky = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if risky else value


@router.get("/incidents.csv", **gives("text/csv"))
def export_incidents(wanted: Annotated[Export, Query()], service: TheService) -> Response:
    columns = [name for name in Incident.model_fields if name not in _NOT_EXPORTED]

    def chunks() -> Iterator[bytes]:
        yield ",".join(columns).encode("utf-8-sig") + b"\r\n"
        for page in search_all(service.site.store, wanted):
            writer = csv.writer(text := io.StringIO())
            for row in map(Incident.of, page):
                writer.writerow(_cell(name, getattr(row, name), wanted.zone) for name in columns)
            yield text.getvalue().encode(errors="replace")

    headers = {"Content-Disposition": 'attachment; filename="incidents.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)


@router.get("/dataset.zip", **gives("application/zip"))
def export_dataset(wanted: Annotated[Filter, Query()], service: TheService) -> Response:
    """The marked incidents among those that the filters give, as a YOLO dataset."""
    if not (marked := marked_incidents(service.site, wanted)):
        cause = "none of these incidents is marked as real or false, and drills do not count"
        raise HTTPException(404, cause)
    scratch, classes = TemporaryDirectory(), service.pipeline.detector.info.classes
    if not (archive := pack_site_dataset(service.site, marked, classes, Path(scratch.name))):
        raise HTTPException(404, "the marked incidents' pictures are no longer in the data folder")
    return FileResponse(archive, filename="site.zip", background=BackgroundTask(scratch.cleanup))


@router.get("/events")
def list_events(page: Annotated[EventPage, Query()], service: TheService) -> list[dict[str, Any]]:
    """All that has happened and who did it, newest first. Page with `before` a `number`."""
    return search_events(service.site.store, page, page.limit)


def _page(html: str) -> Response:
    content = html.encode(errors="replace")
    return HTMLResponse(content, headers={"Content-Security-Policy": pages.POLICY})


@router.get("/report.html", **gives("text/html"))
def report(period: Annotated[Period, Query()], service: TheService) -> Response:
    until = period.until.timestamp() if period.until else time.time()
    since = period.since.timestamp() if period.since else until - _USUAL_SECONDS
    if not 0 <= since < min(until, time.time()):
        raise HTTPException(422, "the period must start after 1970, before it ends, and before now")
    with service.site.change():
        service.site.periods.save()
    return _page(pages.report(service.settings.data_dir, since, until, period.zone))


@router.get("/commissioning.html", **gives("text/html"))
def commissioning_sheet(wanted: Annotated[InZone, Query()], service: TheService) -> Response:
    with service.site.change():
        service.site.periods.save()
    return _page(pages.commissioning_sheet(service.settings.data_dir, wanted.zone))
