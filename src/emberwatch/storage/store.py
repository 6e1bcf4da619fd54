"""The SQLite store. A write that fails is kept in memory and tried again: it stops no alarm."""

import errno
import json
import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import RLock
from time import monotonic
from typing import Any

from filelock import FileLock, Timeout

from emberwatch.atomic import replacing
from emberwatch.errors import InputError, require_file
from emberwatch.storage import database_file

FILE_NAME = "emberwatch.db"
DIGEST = "incidents INDEXED BY incidents_digest"
_RETRY_SECONDS = 3.0
_JSON_COLUMNS = {"box", "size", "told", "frame_boxes", "evidence", "progress", "memory", "body"}

Row = dict[str, Any]


class InUseError(InputError):
    """Another service has this data folder."""


def _decoded(columns: Iterable[tuple[str, Any]]) -> Row:
    return {name: json.loads(v) if name in _JSON_COLUMNS else v for name, v in columns}


def _row(cursor: sqlite3.Cursor, values: tuple[Any, ...]) -> Row:
    return _decoded(zip((column[0] for column in cursor.description), values, strict=True))


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """The store as it is at one moment, whether or not a service is using it."""
    require_file(path := folder / FILE_NAME)
    try:
        with closing(database_file.connect_to_read(path)) as db:
            db.row_factory = _row
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        raise InputError(path, error) from None


class Store:
    """Changes are staged, and `commit` writes them all or none. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._claim = FileLock(folder / "emberwatch.lock", blocking=False, thread_local=False)
        self._unwritable: str | None = None
        self._replaces_file = True
        """Whether what is in memory holds all that the file does."""
        self._inode: int | None = None
        self._copied_version: int | None = None
        self.restored_at = -math.inf
        """When the file was last found to be gone, and written again."""
        self._db = self._open()
        self._db.row_factory = _row
        self._lock = RLock()
        self._staged: dict[tuple[str, Any], Row | None] = {}
        self._last_ids = {r["name"]: r["seq"] for r in self.query("SELECT * FROM sqlite_sequence")}
        self._retry_at = 0.0
        self._checked_at = monotonic()
        self._failure: str | None = None

    @property
    def failure(self) -> str | None:
        """Why changes are not reaching the disk."""
        return self._unwritable or self._failure

    def _open(self) -> sqlite3.Connection:
        """A disk that refuses it stops no alarm: the store is then in memory for the time being."""
        try:
            self._claim_folder()
            try:
                db = database_file.connect(self._path)
            except sqlite3.OperationalError:
                raise
            except sqlite3.Error:
                database_file.set_aside(self._path)
                db = database_file.connect(self._path)
            self._inode = self._path.stat().st_ino
            return db
        except (OSError, sqlite3.Error) as error:
            self._unwritable = InputError(self._path, error).cause
        try:
            self._copied_version = self._path.stat().st_mtime_ns if self._path.exists() else None
            return database_file.in_memory(self._path if self._copied_version else None)
        except (OSError, sqlite3.Error):
            self._replaces_file = False
            return database_file.in_memory(None)

    def _claim_folder(self) -> None:
        folder = self._path.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._claim.acquire()
        except Timeout:
            raise InUseError(folder, "another Emberwatch is using this data folder") from None

    def check(self) -> None:
        """Call it often. It writes the file anew if that is gone, or was never opened."""
        with self._lock:
            if monotonic() - self._checked_at < _RETRY_SECONDS or not self._replaces_file:
                return
            self._checked_at = monotonic()
            with suppress(OSError):
                if self._path.stat().st_ino == self._inode:
                    return
            try:
                self._write_file()
            except (OSError, sqlite3.Error, InputError) as error:
                self._unwritable = InputError(self._path, error).cause

    def _write_file(self) -> None:
        self._claim.release()
        self._claim_folder()
        if self._inode is not None:
            # The open connection can still read all that the deleted file held.
            self._db.backup(copy := database_file.in_memory(None))
            self._db.close()
            self._db, copy.row_factory, self._inode = copy, _row, None
            self.restored_at = monotonic()
        if self._path.exists() and self._path.stat().st_mtime_ns != self._copied_version:
            database_file.set_aside(self._path)  # It holds something that we have not read.
        with replacing(self._path) as staged:
            with closing(sqlite3.connect(staged)) as target:
                self._db.backup(target)
            database_file.remove_side_files(self._path)
        self._db, self._unwritable = database_file.connect(self._path), None
        self._db.row_factory, self._inode = _row, self._path.stat().st_ino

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

    def execute(self, statements: Iterable[str], values: Row) -> None:
        """Changes to many rows, together and at once. Unlike staged ones, they may fail."""
        with self._lock:
            self._retry_at = 0
            self.commit()
            try:
                if self._failure:
                    raise sqlite3.OperationalError(self._failure)
                with self._db:
                    for sql in statements:
                        self._db.execute(sql, values)
            except sqlite3.Error as error:
                raise OSError(errno.EIO, str(error)) from None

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
                self._failure, self._retry_at = str(error), monotonic() + _RETRY_SECONDS
            else:
                self._staged.clear()
                self._failure = None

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
