"""Opening the SQLite file, whatever state it or its disk is in."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from emberwatch.errors import InputError

_MIGRATIONS = sorted(Path(__file__).parent.glob("[0-9]*.sql"))
_SIDE_FILES = ("-wal", "-shm")
_DAMAGED = ".damaged-"


def connect(path: Path) -> sqlite3.Connection:
    """Raises `OperationalError` if the disk refuses it, or another `Error` if it is damaged."""
    try:
        return _connect(path, "NORMAL")
    except sqlite3.OperationalError:
        # Sharing needs an index file, for which a full disk has no room.
        return _connect(path, "EXCLUSIVE")


def _connect(path: Path, locking: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=0.5, check_same_thread=False)
    try:
        db.execute(f"PRAGMA locking_mode = {locking}")
        _require_known_version(db, path)
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it fails SQLite's check")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = FULL")
        _migrate(db)
    except BaseException:
        db.close()
        raise
    return db


def in_memory(copy_of: Path | None) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    if copy_of:
        # Without its log, which only a crash leaves, nothing has to be written to read it.
        mode = "mode=ro" if Path(f"{copy_of}-wal").exists() else "immutable=1"
        with closing(sqlite3.connect(f"{copy_of.absolute().as_uri()}?{mode}", uri=True)) as source:
            source.backup(db)
        _require_known_version(db, copy_of)
    _migrate(db)
    return db


def connect_to_read(path: Path) -> sqlite3.Connection:
    """It changes nothing: an older version is migrated in memory."""
    db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", timeout=10, uri=True)
    try:
        _require_known_version(db, path)
        db.execute("PRAGMA query_only = ON")
        current = db.execute("PRAGMA user_version").fetchone()[0] == len(_MIGRATIONS)
    except BaseException:
        db.close()
        raise
    if current:
        return db
    db.close()
    return in_memory(path)


def check(path: Path) -> None:
    """Of a copy that nothing is using."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        _require_known_version(db, path)
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("its store fails SQLite's check")


def _require_known_version(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA user_version").fetchone()[0] > len(_MIGRATIONS):
        raise InputError(path, "it was written by a newer Emberwatch; upgrade to open it")


def _migrate(db: sqlite3.Connection) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(_MIGRATIONS[version:], version + 1):
        sql = script.read_text(encoding="utf-8")
        db.executescript(f"BEGIN; {sql}; PRAGMA user_version = {number}; COMMIT;")


def remove_side_files(path: Path) -> None:
    for suffix in _SIDE_FILES:
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def set_aside(path: Path) -> None:
    """Rename a damaged file, with whatever SQLite keeps beside it."""
    aside = f"{path}{_DAMAGED}{time.time_ns()}"
    for suffix in (*_SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(aside + suffix)


def set_aside_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob(f"*{_DAMAGED}*[0-9]"))
