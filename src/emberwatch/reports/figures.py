"""A period's figures, from the store."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median
from typing import Any

from emberwatch.storage.retention import DELETED_UNTIL
from emberwatch.storage.roster import ROSTER, Entry
from emberwatch.storage.store import DIGEST, Row

MAX_ROWS = 500
"""Of each list. The totals count everything."""
_SILENCED = ("snoozed", "silent hours")
_NO_FAULTS = ("watching", "connecting", "disabled", *_SILENCED)
_UNSAVED_SECONDS = 61.0
"""A running service saves its periods this often."""


@dataclass
class CameraFigures:
    seconds: float = 0
    """For which it was installed."""
    states: Counter[str] = field(default_factory=Counter)
    faults: int = 0
    alarms: int = 0
    false: int = 0

    @property
    def watching(self) -> float:
        return self.states["watching"]

    @property
    def silenced(self) -> float:
        return sum(self.states[state] for state in _SILENCED)

    @property
    def faulty(self) -> float:
        return self.states.total() - self.watching - self.silenced

    @property
    def stopped(self) -> float:
        return max(0, self.seconds - self.states.total())


@dataclass
class Listing:
    rows: list[Row]
    total: int


def state_of(db: sqlite3.Connection, id: str) -> Any:
    row = db.execute("SELECT body FROM states WHERE id = ?", [id]).fetchone()
    return row and row["body"]


def roster_of(db: sqlite3.Connection) -> dict[str, Entry]:
    return {name: Entry(**each) for name, each in (state_of(db, ROSTER) or {}).items()}


class Figures:
    def __init__(self, db: sqlite3.Connection, since: float, until: float, now: float) -> None:
        self._db, self.since, self.until = db, since, min(until, now)
        self.cameras: dict[str, CameraFigures] = defaultdict(CameraFigures)
        self.deleted_until: float | None = state_of(db, DELETED_UNTIL)
        self.recorded_from: float | None = None
        self._count_time(now)
        self._count_alarms()
        self.downtime = self._downtime()
        self.drills = self._events("kind = 'drill'", "kind")
        self.snoozes = self._events("kind = 'snooze'", "kind")
        self.actions = self._events("person IS NOT NULL", "person")
        self.service_faults = self._events("camera IS NULL AND kind = 'fault'", "camera")
        faults = f"state NOT IN {_NO_FAULTS} AND end >= :since AND start < :until"
        longest = f"SELECT id FROM periods WHERE {faults} ORDER BY start - end LIMIT {MAX_ROWS}"
        rows = self._rows(f"SELECT * FROM periods WHERE id IN ({longest}) ORDER BY start")
        self.faults = Listing(rows, sum(each.faults for each in self.cameras.values()))

    def _rows(self, sql: str) -> list[Row]:
        return self._db.execute(sql, {"since": self.since, "until": self.until}).fetchall()

    def _count_time(self, now: float) -> None:
        lives: dict[str, list[float]] = defaultdict(list)
        for row in self._rows("""
            SELECT camera, state, min(start) AS first, max(end) AS last,
                total(max(0, min(end, :until) - max(start, :since))) AS seconds,
                total(end >= :since AND start < :until) AS count
            FROM periods GROUP BY camera, state
        """):
            camera = self.cameras[row["camera"]]
            camera.states[row["state"]] = row["seconds"]
            camera.faults += int(row["count"]) * (row["state"] not in _NO_FAULTS)
            lives[row["camera"]] += row["first"], row["last"]
        self.recorded_from = min(map(min, lives.values()), default=None)
        latest, roster = max(map(max, lives.values()), default=0), roster_of(self._db)
        # What a running service has yet to save is neither counted as watched nor as lost.
        end = latest if 0 <= now - latest <= _UNSAVED_SECONDS else now
        for name, times in lives.items():
            last = end if name in roster and roster[name].state == "present" else max(times)
            self.cameras[name].seconds = min(last, self.until) - max(min(times), self.since)
            if self.cameras[name].seconds <= 0:
                del self.cameras[name]

    def _count_alarms(self) -> None:
        real = f"FROM {DIGEST} WHERE alarm >= :since AND alarm < :until AND NOT drill"
        for row in self._rows(
            f"SELECT camera, count(*) AS n, total(verdict = 'false') AS f {real} GROUP BY camera"
        ):
            camera = self.cameras[row["camera"]]
            camera.alarms, camera.false = row["n"], int(row["f"])
        rows = self._rows(
            f"SELECT max(0, answered - alarm) AS wait {real} AND answered IS NOT NULL"
        )
        waits: list[float] = [row["wait"] for row in rows]
        self.usual_wait = median(waits) if waits else None
        self.longest_wait = max(waits, default=None)
        total = sum(camera.alarms for camera in self.cameras.values())
        self.unanswered = total - len(waits)
        self.false = sum(camera.false for camera in self.cameras.values())
        # A real fire is the last thing to be left out of a long list.
        chosen = f"SELECT id {real} ORDER BY verdict IS 'real' DESC, id DESC LIMIT {MAX_ROWS}"
        columns = "id, camera, label, alarm, answered, answered_by, verdict, note"
        rows = self._rows(f"SELECT {columns} FROM incidents WHERE id IN ({chosen}) ORDER BY id")
        self.alarms = Listing(rows, total)

    def _downtime(self) -> Listing:
        """It is recorded when it ends, which may be after the period does."""
        ended = self._events("kind = 'downtime'", "kind")
        later = self._rows("""
            SELECT time, body FROM events INDEXED BY events_by_kind
            WHERE kind = 'downtime' AND time >= :until ORDER BY id LIMIT 1
        """)
        rows = ended.rows + [row["body"] | {"at": row["time"]} for row in later]
        rows = [row | {"start": datetime.fromisoformat(row["since"]).timestamp()} for row in rows]
        rows = [row for row in rows if row["start"] < self.until]
        return Listing(rows, ended.total + len(rows) - len(ended.rows))

    def _events(self, condition: str, index: str) -> Listing:
        source = f"FROM events INDEXED BY events_by_{index} WHERE {condition}"
        source += " AND time >= :since AND time < :until"
        (count,) = self._rows(f"SELECT count(*) AS n {source}")
        latest = f"SELECT id {source} ORDER BY id DESC LIMIT {MAX_ROWS}"
        sql = f"SELECT time, body FROM events WHERE id IN ({latest}) ORDER BY id"
        return Listing([r["body"] | {"at": r["time"]} for r in self._rows(sql)], count["n"])
