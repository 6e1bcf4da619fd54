"""Deleting old incidents. Only files that a stored incident names are ever deleted."""

import math
import time

from emberwatch.config.settings import Retention
from emberwatch.storage.files import Files
from emberwatch.storage.store import DIGEST, Store

DELETED_UNTIL = "deleted until"
_PERIOD_DAYS = 1100
"""The least time for which it is kept how long each camera watched."""
_AT_ONCE = 500
_SETTLED_SECONDS = 60
_CATCH_UP = 4
"""How many times as fast as it runs the service comes to believe a clock that has leapt ahead."""
_TRUSTED = "trusted time"
_NEWEST = f"""
    SELECT max(time) AS time FROM
    (SELECT max(time) AS time FROM events UNION SELECT max(alarm) FROM {DIGEST})
"""
_UNSET_CLOCK = 1.7e9
"""Nothing was recorded before this, so an earlier time says nothing of age."""
_EXPENDABLE = """
    ended IS NOT NULL AND verdict IS NOT 'real'
    AND token NOT IN (SELECT token FROM outbox WHERE token IS NOT NULL)
"""


class Pruner:
    def __init__(self, store: Store, files: Files, limits: Retention) -> None:
        self._store = store
        self._files = files
        self._limits = limits
        (newest,) = store.query(_NEWEST)
        saved = store.get("states", _TRUSTED)
        self._trusted: float = saved["body"] if saved else newest["time"] or time.time()
        self._trusted_at = time.monotonic()

    def _now(self) -> float:
        """The wall clock, as far as time spent running bears it out. It may be years wrong."""
        running, self._trusted_at = time.monotonic() - self._trusted_at, time.monotonic()
        now = min(time.time(), self._trusted + _CATCH_UP * running)
        self._trusted = max(self._trusted, now)
        self._store.put("states", {"id": _TRUSTED, "body": self._trusted})
        return now

    def _first_recent(self, table: str, column: str, oldest: float) -> float:
        """What came after something recent is recent too, whatever the clock said then."""
        sql = f"SELECT min(id) AS id FROM {table} WHERE {column} BETWEEN ? AND ?"
        return self._store.query(sql, oldest, time.time())[0]["id"] or math.inf

    def _note_deleted(self, time: float) -> None:
        """A report must not take a time whose records are gone for a calm one."""
        before = self._store.get("states", DELETED_UNTIL)
        if not before or time > before["body"]:
            self._store.put("states", {"id": DELETED_UNTIL, "body": time})

    def prune(self) -> bool:
        """Do a share of the work, and say whether any is left."""
        now = self._now()
        store, oldest = self._store, now - 86400 * self._limits.days
        unmeasured = store.query(
            f"SELECT id FROM {DIGEST} WHERE bytes IS NULL AND ended < ? LIMIT ?",
            time.time() - _SETTLED_SECONDS,
            _AT_ONCE,
        )
        for row in unmeasured:
            if whole := store.get("incidents", row["id"]):
                store.put("incidents", whole | {"bytes": self._files.size(whole["token"])})
        store.commit()

        (total,) = store.query(f"SELECT total(bytes) AS n FROM {DIGEST} WHERE {_EXPENDABLE}")
        excess, deleted = total["n"] - 1e9 * self._limits.gigabytes, 0
        recent = self._first_recent(DIGEST, "alarm", oldest)
        candidates = store.query(
            f"SELECT id, id < ? AND alarm BETWEEN ? AND ? AS old FROM {DIGEST} WHERE {_EXPENDABLE}"
            " AND (old OR ?) ORDER BY id LIMIT ?",
            recent,
            _UNSET_CLOCK,
            oldest,
            excess > 0,
            _AT_ONCE,
        )
        for candidate in candidates:
            # On a full disk, a verdict may be newer than what the query saw.
            found = store.get("incidents", candidate["id"])
            if found and found["verdict"] != "real" and (candidate["old"] or excess > 0):
                self._files.delete(found["token"])
                store.delete("incidents", found["id"])
                self._note_deleted(found["alarm"])
                excess, deleted = excess - (found["bytes"] or 0), deleted + 1
        store.commit()

        stale = store.query(
            "SELECT id, time FROM events WHERE id < ? AND time BETWEEN ? AND ? AND NOT EXISTS"
            " (SELECT 1 FROM incidents WHERE incidents.id = events.incident) LIMIT ?",
            self._first_recent("events", "time", oldest),
            _UNSET_CLOCK,
            oldest,
            _AT_ONCE,
        )
        for row in stale:
            store.delete("events", row["id"])
            self._note_deleted(row["time"])
        old = min(oldest, now - 86400 * _PERIOD_DAYS)
        for row in store.query("SELECT id, end FROM periods ORDER BY id LIMIT ?", _AT_ONCE):
            if _UNSET_CLOCK < row["end"] < old:
                store.delete("periods", row["id"])
        store.commit()
        return not store.failure and _AT_ONCE in (len(unmeasured), deleted, len(stale))
