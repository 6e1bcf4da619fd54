"""Finding stored incidents, newest first."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from emberwatch.panel.record import Record
from emberwatch.storage.store import DIGEST, Store

MAX_ID = 2**53

_Moment = Annotated[datetime, AfterValidator(lambda t: t if t.tzinfo else t.replace(tzinfo=UTC))]


class Filter(BaseModel):
    camera: str | None = Field(default=None, description="A camera's name.")
    label: str | None = None
    verdict: Literal["real", "false", "none"] | None = None
    since: _Moment | None = None
    until: _Moment | None = None
    before: int | None = Field(
        default=None, ge=0, le=MAX_ID, description="Only lower ids, for paging."
    )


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
