"""Incidents: finding them, their pictures and clips, and people's answers to them."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import Field
from starlette.background import BackgroundTask

from emberwatch.config.settings import Strict
from emberwatch.console.api.context import TheRecord, TheService, User, gives
from emberwatch.console.api.views import Incident, Story
from emberwatch.panel.record import Verdict
from emberwatch.service.site_dataset import pack_site_dataset
from emberwatch.storage.search import MAX_ID, Filter, search, search_all

router = APIRouter(tags=["incidents"])


class Page(Filter):
    limit: int = Field(50, ge=1, le=500)


class Answer(Strict):
    revision: int | None = Field(
        None, description="The one that was shown. If there is a later one, the answer is 409."
    )


class Judgement(Answer):
    verdict: Verdict | None
    note: str = Field("", max_length=2000)


def _cell(value: Any) -> Any:
    """A spreadsheet must not take a camera's name or a note for a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if risky else value


@router.get("/incidents")
def list_incidents(page: Annotated[Page, Query()], service: TheService) -> list[Incident]:
    """Newest first."""
    site = service.site
    found = search(site.store, page, page.limit)
    return [Incident.of(site.panel.open.get(record.id, record)) for record in found]


@router.get("/incidents.csv", **gives("text/csv"))
def export_incidents(wanted: Annotated[Filter, Query()], service: TheService) -> Response:
    columns = [
        name for name in Incident.model_fields if name not in ("box", "revision", "sounding")
    ]

    def chunks() -> Iterator[bytes]:
        yield ",".join(columns).encode("utf-8-sig") + b"\r\n"
        for page in search_all(service.site.store, wanted):
            text, rows = io.StringIO(), map(Incident.of, page)
            csv.writer(text).writerows([_cell(getattr(r, name)) for name in columns] for r in rows)
            yield text.getvalue().encode(errors="replace")

    headers = {"Content-Disposition": 'attachment; filename="incidents.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)


@router.get("/dataset.zip", **gives("application/zip"))
def export_dataset(service: TheService) -> Response:
    """Marked incidents as a YOLO dataset, for `emberwatch learn`."""
    scratch, classes = TemporaryDirectory(), service.pipeline.detector.info.classes
    if not (archive := pack_site_dataset(service.site, classes, Path(scratch.name))):
        raise HTTPException(404, "mark some incidents as real or false first")
    return FileResponse(archive, filename="site.zip", background=BackgroundTask(scratch.cleanup))


@router.get("/incidents/{incident}")
def get_incident(record: TheRecord, service: TheService) -> Story:
    sql = "SELECT body FROM events WHERE incident = ? ORDER BY id LIMIT 500"
    events = [row["body"] for row in service.site.store.query(sql, record.id)]
    return Story(**vars(Incident.of(record)), evidence=record.evidence, events=events)


@router.get("/incidents/{incident}/snapshot", **gives("image/jpeg"))
def snapshot(record: TheRecord, service: TheService) -> Response:
    if content := service.site.files.read(record.token, "snapshot.jpg"):
        return Response(content, media_type="image/jpeg")
    raise HTTPException(404, "it has no snapshot")


@router.get("/incidents/{incident}/clip", **gives("video/mp4"))
def clip(
    request: Request, record: TheRecord, service: TheService, original: bool = False
) -> Response:
    """H.264 in MP4, or with `original` the camera's own packets in Matroska."""
    site, path = service.site, service.site.files.path(record.token, "clip.mkv")
    if original and path.exists():
        return FileResponse(path, filename=path.name)
    # A player that comes back for the middle of a growing clip must get the same file.
    fresh = request.headers.get("range", "bytes=0-").startswith("bytes=0-")
    if original or not (playable := site.files.playable(record.token, fresh)):
        raise HTTPException(404, "it has no clip")
    with site.change() as panel:
        if (current := site.find(record.id)) and current.bytes is not None:
            current.bytes = site.files.size(record.token)
            panel.changes.save(current)
    return FileResponse(playable, media_type="video/mp4")


@router.post("/incidents/{incident}/acknowledge")
def acknowledge(
    record: TheRecord, service: TheService, user: User, answer: Answer | None = None
) -> Incident:
    """Answer this one incident. If the fire gets worse, or goes on, it notifies again."""
    with service.site.changing(record) as (panel, record):
        panel.acknowledge(record, user, answer.revision if answer else None)
    return Incident.of(record)


@router.post("/incidents/{incident}/close")
def close(
    record: TheRecord, service: TheService, user: User, answer: Answer | None = None
) -> Incident:
    """Say that it is out, where the camera cannot show that. Refused while the fire is seen."""
    with service.site.changing(record) as (panel, record):
        panel.declare_out(record, user, answer.revision if answer else None)
    return Incident.of(record)


@router.put("/incidents/{incident}/verdict")
def mark(judgement: Judgement, record: TheRecord, service: TheService, user: User) -> Incident:
    with service.site.changing(record) as (panel, record):
        panel.mark(record, judgement.verdict, judgement.note, user, judgement.revision)
    return Incident.of(record)


@router.get("/events", tags=["events"])
def list_events(
    service: TheService,
    before: Annotated[int, Query(ge=0, le=MAX_ID, description="A `number`, for paging.")] = MAX_ID,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> list[dict[str, Any]]:
    """All that has happened and who did it, newest first."""
    sql = "SELECT id, body FROM events WHERE id < ? ORDER BY id DESC LIMIT ?"
    rows = service.site.store.query(sql, before, limit)
    return [row["body"] | {"number": row["id"]} for row in rows]
