"""The page behind a message's link. It needs no login and no script, and a GET changes nothing."""

from contextlib import suppress
from html import escape
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import HTMLResponse

from emberwatch.console.api.context import TheService
from emberwatch.errors import RefusedError
from emberwatch.panel.changes import timestamp
from emberwatch.panel.record import Record

router = APIRouter(prefix="/answer", include_in_schema=False)

_SIGHTS = {"seen": "Going on", "no_longer_seen": "No longer seen", "unknown": "Not known to be out"}
_HEADINGS = {"location": "Go to", "instructions": "What to do"}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{headline}</title>
<link rel="stylesheet" href="../static/style.css">
<main class="stack medium">
<h1>{headline}</h1>
<p>Since {time}. {sight}.</p>
{directions}
<div class="frame"><img src="{link}/snapshot" alt="The snapshot"></div>
<p role="status"><strong>{remark}</strong></p>
{form}
</main>
</html>"""
_FORM = '<form method="post" action="{}"><button class="primary">Acknowledge</button></form>'


class _Grant(NamedTuple):
    link: str
    record: Record
    revision: int
    notifier: str


def _grant(link: str, service: TheService) -> _Grant:
    number = link.partition(".")[0]
    record = service.site.find(int(number)) if number.isdecimal() and len(number) < 16 else None
    if record and (granted := service.site.links.check(link, record.token)):
        return _Grant(link, record, *granted)
    raise HTTPException(404, "this link has expired, or is not whole; open the console instead")


Grant = Annotated[_Grant, Depends(_grant)]


@router.get("/{link}")
def page(grant: Grant, service: TheService) -> Response:
    record, remark, link = grant.record, "", grant.link
    if record.acknowledged_by:
        remark = f"Acknowledged by {record.acknowledged_by}."
    elif record.revision != grant.revision:
        # The page shows it as it is now, so its button answers that.
        remark = "It has got worse since that message."
        link = service.site.links.at_revision(link, record.token, record.revision)
    texts = {
        "headline": f"{record.label.capitalize()} at {record.camera}",
        "time": timestamp(record.alarm).replace("T", " ").replace("Z", " UTC"),
        "sight": _SIGHTS[record.sight],
        "link": link,
        "remark": remark,
    }
    form = "" if record.acknowledged_by else _FORM.format(escape(link))
    said = service.site.panel.routes.directions.get(record.camera, {})
    lines = (f"<p><b>{_HEADINGS[key]}:</b> {escape(text)}</p>" for key, text in said.items())
    return HTMLResponse(
        _PAGE.format(
            form=form, directions="".join(lines), **{k: escape(v) for k, v in texts.items()}
        )
    )


@router.get("/{link}/snapshot")
def snapshot(grant: Grant, service: TheService) -> Response:
    if content := service.site.files.read(grant.record.token, "snapshot.jpg"):
        return Response(content, media_type="image/jpeg")
    raise HTTPException(404, "it has no snapshot")


@router.post("/{link}")
def acknowledge(grant: Grant, service: TheService) -> Response:
    with service.site.changing(grant.record) as (panel, record), suppress(RefusedError):
        panel.acknowledge(record, f"a link sent to {grant.notifier}", grant.revision)
    return page(grant._replace(record=record), service)
