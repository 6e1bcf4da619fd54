"""Deleting old incidents. Only files that a stored incident names are ever deleted."""

import time

from emberwatch.config.settings import Retention
from emberwatch.storage.files import Files
from emberwatch.storage.store import DIGEST, Store

_AT_ONCE = 500
_SETTLED_SECONDS = 60
_EXPENDABLE = """
    ended IS NOT NULL AND verdict IS NOT 'real'
    AND token NOT IN (SELECT token FROM outbox WHERE token IS NOT NULL)
"""


class Pruner:
    def __init__(self, store: Store, files: Files, limits: Retention) -> None:
        self._store = store
        self._files = files
        self._limits = limits
        self._clock_offset = time.time() - time.monotonic()

    def prune(self) -> bool:
        """Do a share of the work, and say whether any is left."""
        # A wall clock that leaps ahead must not make everything old.
        now = min(time.time(), time.monotonic() + self._clock_offset)
        store, oldest = self._store, now - 86400 * self._limits.days
        unmeasured = store.query(
            f"SELECT id FROM {DIGEST} WHERE bytes IS NULL AND ended < ? LIMIT ?",
            now - _SETTLED_SECONDS,
            _AT_ONCE,
        )
        for row in unmeasured:
            if whole := store.get("incidents", row["id"]):
                store.put("incidents", whole | {"bytes": self._files.size(whole["token"])})
        store.commit()

        (total,) = store.query(f"SELECT total(bytes) AS n FROM {DIGEST} WHERE {_EXPENDABLE}")
        excess, deleted = total["n"] - 1e9 * self._limits.gigabytes, 0
        candidates = store.query(
            f"SELECT id FROM {DIGEST} WHERE {_EXPENDABLE} AND (alarm < ? OR ?) ORDER BY id LIMIT ?",
            oldest,
            excess > 0,
            _AT_ONCE,
        )
        for candidate in candidates:
            # On a full disk, a verdict may be newer than what the query saw.
            found = store.get("incidents", candidate["id"])
            if found and found["verdict"] != "real" and (found["alarm"] < oldest or excess > 0):
                self._files.delete(found["token"])
                store.delete("incidents", found["id"])
                excess, deleted = excess - (found["bytes"] or 0), deleted + 1
        store.commit()

        stale = store.query(
            "SELECT id FROM events WHERE time < ? AND NOT EXISTS"
            " (SELECT 1 FROM incidents WHERE incidents.id = events.incident) LIMIT ?",
            oldest,
            _AT_ONCE,
        )
        for row in stale:
            store.delete("events", row["id"])
        store.commit()
        return not store.failure and _AT_ONCE in (len(unmeasured), deleted, len(stale))
