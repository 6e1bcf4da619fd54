"""The SQLite store. A write that fails is kept in memory and tried again: it stops no alarm."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from time import monotonic
from typing import Any

from filelock import FileLock, Timeout

from emberwatch.errors import InputError

FILE_NAME = "emberwatch.db"
DIGEST = "incidents INDEXED BY incidents_digest"
_MIGRATIONS = sorted(Path(__file__).parent.glob("[0-9]*.sql"))
_RETRY_SECONDS = 3.0
_JSON_COLUMNS = {"box", "size", "told", "frame_boxes", "evidence", "progress", "memory", "body"}

Row = dict[str, Any]


class InUseError(InputError):
    """Another service has this data folder."""


def _decoded(columns: Iterable[tuple[str, Any]]) -> Row:
    return {name: json.loads(v) if name in _JSON_COLUMNS else v for name, v in columns}


def _row(cursor: sqlite3.Cursor, values: tuple[Any, ...]) -> Row:
    return _decoded(zip((column[0] for column in cursor.description), values, strict=True))


def _connect(path: Path, locking: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=0.5, check_same_thread=False)
    try:
        db.execute(f"PRAGMA locking_mode = {locking}")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > len(_MIGRATIONS):
            raise InputError(path, "it was written by a newer Emberwatch; upgrade to open it")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = FULL")
        for number, script in enumerate(_MIGRATIONS[version:], version + 1):
            sql = script.read_text(encoding="utf-8")
            db.executescript(f"BEGIN; {sql}; PRAGMA user_version = {number}; COMMIT;")
    except BaseException:
        db.close()
        raise
    db.row_factory = _row
    return db


class Store:
    """Changes are staged, and `commit` writes them all or none. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._claim = FileLock(folder / "emberwatch.lock", blocking=False, thread_local=False)
        try:
            self._claim.acquire()
        except Timeout:
            raise InUseError(folder, "another Emberwatch is using this data folder") from None
        path = folder / FILE_NAME
        try:
            try:
                self._db = _connect(path, "NORMAL")
            except sqlite3.OperationalError:
                # Sharing needs an index file, for which a full disk has no room.
                self._db = _connect(path, "EXCLUSIVE")
        except sqlite3.Error as error:
            raise InputError(path, f"{error}; nothing in it was changed") from None
        self._lock = RLock()
        self._staged: dict[tuple[str, Any], Row | None] = {}
        self._last_ids = {r["name"]: r["seq"] for r in self.query("SELECT * FROM sqlite_sequence")}
        self._retry_at = 0.0
        self.failure: str | None = None
        """Why the latest commit failed."""

    def new_id(self, table: str) -> int:
        with self._lock:
            self._last_ids[table] = self._last_ids.get(table, 0) + 1
            return self._last_ids[table]

    def put(self, table: str, row: Row) -> None:
        """A row that cannot be stored fails here, where it spoils no other."""
        values = {name: json.dumps(v) if name in _JSON_COLUMNS else v for name, v in row.items()}
        with self._lock:
            self._staged[table, row["id"]] = values

    def delete(self, table: str, id: int | str) -> None:
        with self._lock:
            self._staged[table, id] = None

    def get(self, table: str, id: int | str) -> Row | None:
        with self._lock:
            if (table, id) in self._staged:
                return (row := self._staged[table, id]) and _decoded(row.items())
            return next(iter(self.query(f"SELECT * FROM {table} WHERE id = ?", id)), None)

    def query(self, sql: str, *values: Any) -> list[Row]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is staged inside is committed together."""
        with self._lock:
            try:
                yield
            finally:
                self.commit()

    def commit(self) -> None:
        with self._lock:
            if monotonic() < self._retry_at:
                return
            try:
                with self._db:
                    for (table, id), row in self._staged.items():
                        self._write(table, id, row)
            except sqlite3.Error as error:
                self.failure, self._retry_at = str(error), monotonic() + _RETRY_SECONDS
            else:
                self._staged.clear()
                self.failure = None

    def _write(self, table: str, id: int | str, row: Row | None) -> None:
        if row is None:
            self._db.execute(f"DELETE FROM {table} WHERE id = ?", [id])
            return
        marks, values = ", ".join("?" * len(row)), list(row.values())
        self._db.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", values)

    def close(self) -> None:
        with self._lock:
            self._retry_at = 0
            self.commit()
            self._db.close()
            self._claim.release()
