"""Finding stored incidents and events, newest first."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from emberwatch.config.fields import Strict
from emberwatch.panel.changes import SiteEvent
from emberwatch.panel.record import Record
from emberwatch.storage.store import DIGEST, Row, Store

MAX_ID = 2**53

Moment = Annotated[datetime, AfterValidator(lambda t: t if t.tzinfo else t.replace(tzinfo=UTC))]
EventKind = Literal[
    "online", "fault", "recovered", "alarm", "escalate", "reminder", "clear", "close", "drill",
    "downtime", "acknowledge", "mark", "snooze", "wake", "change", "accept", "add", "remove",
    "rename", "learn", "forget",
]  # fmt: skip


class _Span(Strict):
    camera: str | None = Field(default=None, description="A camera's name.")
    since: Moment | None = None
    until: Moment | None = None
    before: int | None = Field(
        default=None, ge=0, le=MAX_ID, description="Only lower numbers, for paging."
    )


class Filter(_Span):
    label: str | None = None
    verdict: Literal["real", "false", "none"] | None = None


class EventFilter(_Span):
    event: list[EventKind] = Field(default=[], description="Any of these kinds.")
    by: str | None = Field(default=None, description="Who did it.")


def search(store: Store, wanted: Filter, limit: int) -> list[Record]:
    conditions = {
        "camera = ?": wanted.camera,
        "label = ?": wanted.label,
        "coalesce(verdict, 'none') = ?": wanted.verdict,
        "alarm >= ?": wanted.since and wanted.since.timestamp(),
        "alarm < ?": wanted.until and wanted.until.timestamp(),
        "id < ?": wanted.before,
    }
    given = {sql: value for sql, value in conditions.items() if value is not None}
    ids = f"SELECT id FROM {DIGEST} WHERE {' AND '.join(['1', *given])} ORDER BY id DESC LIMIT ?"
    sql = f"SELECT * FROM incidents WHERE id IN ({ids}) ORDER BY id DESC"
    return [Record.from_row(row) for row in store.query(sql, *given.values(), limit)]


def search_all(store: Store, wanted: Filter) -> Iterator[list[Record]]:
    """A page at a time, so that an alarm never waits long for the store."""
    while page := search(store, wanted, 500):
        yield page
        wanted = wanted.model_copy(update={"before": page[-1].id})


def search_events(store: Store, wanted: EventFilter, limit: int) -> list[SiteEvent]:
    """Each has its `number`. A fault or a recovery has the `seconds` that the fault lasted."""
    since, until = (moment and moment.timestamp() for moment in (wanted.since, wanted.until))
    conditions = {
        "camera = ?": wanted.camera,
        "person = ?": wanted.by,
        "time >= ?": since,
        "time < ?": until,
        "id < ?": wanted.before,
    }
    given = {sql: value for sql, value in conditions.items() if value is not None}
    index = "camera" if wanted.camera is not None else "kind" if wanted.by is None else "person"
    # Kind by kind, an index has them in order, and only those that are returned are read.
    kinds = set(wanted.event or get_args(EventKind))
    where = " AND ".join(["kind = ?", *given])
    sql = (
        f"SELECT id FROM events INDEXED BY events_by_{index} WHERE {where} ORDER BY id DESC LIMIT ?"
    )
    ids = [row["id"] for kind in kinds for row in store.query(sql, kind, *given.values(), limit)]
    ids = sorted(ids, reverse=True)[:limit]
    sql = f"SELECT id, time, body FROM events WHERE id IN ({', '.join('?' * len(ids))})"
    rows = store.query(f"{sql} ORDER BY id DESC", *ids)
    return [row["body"] | {"number": row["id"]} | _duration(store, row) for row in rows]


def _duration(store: Store, row: Row) -> dict[str, int]:
    """A camera's fault lasts until its next, or its recovery. The service has one of each kind."""
    event, starts = row["body"], row["body"]["event"] == "fault"
    if event["event"] not in ("fault", "recovered") or event.get("fault") == "drill":
        return {}
    sql = f"""
        SELECT id, time FROM events INDEXED BY events_by_camera
        WHERE camera IS ?1 AND kind = ?2 AND id {">" if starts else "<"} ?3
        AND json_extract(body, '$.again') IS NULL AND json_extract(body, '$.fault') IS NOT 'drill'
        AND (?1 IS NOT NULL OR json_extract(body, '$.fault') = ?4)
        ORDER BY id {"" if starts else "DESC"} LIMIT 1
    """
    kinds = ("fault", "recovered", "remove") if starts else ("fault",)
    values = row["id"], event.get("fault")
    others = [other for k in kinds for other in store.query(sql, event.get("camera"), k, *values)]
    if not others or event.get("again"):
        return {}
    return {"seconds": round(abs(min(others, key=lambda other: other["id"])["time"] - row["time"]))}
