"""Incidents: finding them, their pictures and clips, and people's answers to them."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field

from emberwatch.config.fields import Strict
from emberwatch.console.api.context import Operator, TheRecord, TheService, gives
from emberwatch.console.api.views import Incident, Story
from emberwatch.panel.record import Verdict
from emberwatch.service.look_alikes import LookAlikeStore
from emberwatch.storage.search import Filter, search

router = APIRouter(tags=["incidents"])


class Page(Filter):
    limit: int = Field(50, ge=1, le=500)


class Answer(Strict):
    revision: int | None = Field(
        None, description="The one that was shown. If there is a later one, the answer is 409."
    )


class Judgement(Answer):
    """What is left out stays as it is."""

    verdict: Verdict | None = None
    note: str = Field("", max_length=2000)


@router.get("/incidents")
def list_incidents(page: Annotated[Page, Query()], service: TheService) -> list[Incident]:
    """Newest first."""
    site = service.site
    found = search(site.store, page, page.limit)
    return [Incident.of(site.panel.open.get(record.id, record)) for record in found]


@router.get("/incidents/{incident}")
def get_incident(record: TheRecord, service: TheService) -> Story:
    sql = "SELECT body FROM events WHERE incident = ? ORDER BY id LIMIT 500"
    events = [row["body"] for row in service.site.store.query(sql, record.id)]
    main = service.site.files.clip(record.token, main=True).exists()
    return Story(
        **vars(Incident.of(record)), evidence=record.evidence, events=events, main_clip=main
    )


@router.get("/incidents/{incident}/snapshot", **gives("image/jpeg"))
def snapshot(record: TheRecord, service: TheService) -> Response:
    if content := service.site.files.read(record.token, "snapshot.jpg"):
        return Response(content, media_type="image/jpeg")
    raise HTTPException(404, "it has no snapshot")


@router.get("/incidents/{incident}/clip", **gives("video/mp4"))
def clip(
    request: Request,
    record: TheRecord,
    service: TheService,
    original: bool = False,
    stream: Literal["main", "sub"] = "main",
) -> Response:
    """H.264 in MP4, or with `original` the camera's own packets in Matroska.

    Of a pair, the `sub` stream's has the lead-up, and the `main` one starts near the alarm.
    """
    site = service.site
    main = stream == "main" and site.files.clip(record.token, main=True).exists()
    path = site.files.clip(record.token, main)
    if original and path.exists():
        return FileResponse(path, filename=path.name)
    # A player that comes back for the middle of a growing clip must get the same file.
    fresh = request.headers.get("range", "bytes=0-").startswith("bytes=0-")
    if original or not (playable := site.files.playable(record.token, fresh, main)):
        raise HTTPException(404, "it has no clip")
    with site.change() as panel:
        if (current := site.find(record.id)) and current.bytes is not None:
            current.bytes = site.files.size(record.token)
            panel.changes.save(current)
    return FileResponse(playable, media_type="video/mp4")


@router.post("/incidents/{incident}/acknowledge")
def acknowledge(
    record: TheRecord, service: TheService, user: Operator, answer: Answer | None = None
) -> Incident:
    """Answer this one incident. If the fire gets worse, or goes on, it notifies again."""
    with service.site.changing(record) as (panel, record):
        panel.acknowledge(record, user, answer.revision if answer else None)
    return Incident.of(record)


@router.post("/incidents/{incident}/close")
def close(
    record: TheRecord, service: TheService, user: Operator, answer: Answer | None = None
) -> Incident:
    """Say that it is out, where the camera cannot show that. Refused while the fire is seen."""
    with service.site.changing(record) as (panel, record):
        panel.declare_out(record, user, answer.revision if answer else None)
    return Incident.of(record)


@router.put("/incidents/{incident}/verdict")
def mark(judgement: Judgement, record: TheRecord, service: TheService, user: Operator) -> Incident:
    with service.site.changing(record) as (panel, record):
        given = judgement.model_dump(exclude_unset=True)
        verdict, note = given.get("verdict", record.verdict), given.get("note", record.note)
        panel.mark(record, verdict, note, user, judgement.revision)
        learned = LookAlikeStore(service.site, record.camera)
        if not record.dismissed and learned.withdraw(record.id, user):
            service.restart_camera(record.camera)
    return Incident.of(record)
