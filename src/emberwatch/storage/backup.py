"""A data folder and its settings in one ZIP file, and back."""

import json
import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from emberwatch.atomic import replacing
from emberwatch.config.settings import Settings
from emberwatch.errors import InputError, require_file
from emberwatch.storage import database_file
from emberwatch.storage.store import FILE_NAME

_MANIFEST, _FORMAT = "emberwatch-backup.json", 1
_KEPT = ("added.json", "users.json", "links.json", "certificates.json", "console.pem", "plan.jpg")
_NOT_A_BACKUP = "it is damaged, cut short, or not from `emberwatch backup`"


def back_up(settings: Settings, target: Path) -> list[Path]:
    """Gives the files that the settings name, and that were left out as they lie elsewhere."""
    folder = settings.data_dir
    require_file(store := folder / FILE_NAME)
    if target.exists() and not _is_backup(target):
        raise InputError(target, "it exists, and is not an earlier backup; choose another name")
    beside, elsewhere = _settings_files(settings)
    with replacing(target) as staged:
        staged.touch(mode=0o600)
        with ZipFile(staged, "w", strict_timestamps=False) as archive:
            # The store goes first: an incident's files are written before it is.
            archive.write(
                _copy(store, staged.with_name(FILE_NAME)), f"data/{FILE_NAME}", ZIP_DEFLATED, 1
            )
            for path in _data_files(folder):
                with suppress(FileNotFoundError):  # Old ones are deleted meanwhile.
                    archive.write(path, f"data/{path.relative_to(folder).as_posix()}")
            for name, path in beside.items():
                archive.write(path, f"settings/{name}")
            place = settings.path and _within(folder, settings.path.parent)
            manifest = {"format": _FORMAT, "settings": next(iter(beside), None), "data_dir": place}
            archive.writestr(_MANIFEST, json.dumps(manifest))
    return elsewhere


def _is_backup(path: Path) -> bool:
    with suppress(BadZipFile, OSError), ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()
    return path.is_file() and not path.stat().st_size


def _copy(store: Path, copy: Path) -> Path:
    try:
        with (
            closing(sqlite3.connect(store, timeout=10)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.execute("SELECT count(*) FROM states")  # `backup` would wait for ever on a lock.
            source.backup(target)
        database_file.check(copy)
    except sqlite3.Error as error:
        raise InputError(store, error) from None
    return copy


def _data_files(folder: Path) -> Iterator[Path]:
    yield from (folder / name for name in _KEPT)
    yield from (path for path in folder.glob("incidents/*") if path.suffix in (".jpg", ".mkv"))


def _within(path: Path, folder: Path) -> str | None:
    inside = path.resolve().is_relative_to(folder.resolve())
    return path.resolve().relative_to(folder.resolve()).as_posix() if inside else None


def _settings_files(settings: Settings) -> tuple[dict[str, Path], list[Path]]:
    if not (file := settings.path):
        return {}, []
    tls = (settings.tls.certificate, settings.tls.key) if settings.tls else ()
    named = {path: _within(path, file.parent) for path in (settings.model, *tls) if path}
    beside = {file.name: file} | {name: path for path, name in named.items() if name}
    return beside, [path for path, name in named.items() if not name]


def restore(source: Path, data_dir: Path | None, here: Path) -> tuple[Path, Path | None]:
    """It replaces nothing. Gives the data folder, and the settings file if there was one."""
    require_file(source)
    try:
        with ZipFile(source) as archive:
            return _restore(archive, source, data_dir, here)
    except (BadZipFile, KeyError, TypeError, ValueError, EOFError, zlib.error, sqlite3.Error):
        raise InputError(source, _NOT_A_BACKUP) from None


def _restore(
    archive: ZipFile, source: Path, data_dir: Path | None, here: Path
) -> tuple[Path, Path | None]:
    with archive.open(_MANIFEST) as file:
        manifest = json.loads(file.read(10_000))
    if manifest["format"] > _FORMAT:
        raise InputError(source, "it was written by a newer Emberwatch; upgrade to open it")
    folder = data_dir or here / _safe(manifest["data_dir"] or "emberwatch-data")
    roots, targets = {"data": folder, "settings": here}, {}
    for member in archive.infolist():
        if member.filename != _MANIFEST and not member.is_dir():
            root, _, name = member.filename.partition("/")
            targets[member] = roots[root] / _safe(name)
    store = archive.getinfo(f"data/{FILE_NAME}")
    for member, target in list(targets.items()):
        if target.exists():
            same = member is not store and target.stat().st_size == member.file_size
            if not (same and target.read_bytes() == archive.read(member)):
                raise InputError(target, "it exists already; move it away, or restore elsewhere")
            del targets[member]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if sum(member.file_size for member in targets) > shutil.disk_usage(folder).free:
        raise InputError(source, f"there is too little room for it in {folder}")
    with TemporaryDirectory(".partial", dir=folder) as scratch:
        unpacked = {member: Path(archive.extract(member, scratch)) for member in targets}
        database_file.check(unpacked[store])
        database_file.remove_side_files(targets[store])
        for member in sorted(targets, key=lambda each: each is store):
            unpacked[member].chmod(0o600)
            targets[member].parent.mkdir(parents=True, exist_ok=True)
            shutil.move(unpacked[member], targets[member])
    return folder, manifest["settings"] and here / _safe(manifest["settings"])


def _safe(name: str) -> str:
    if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or "\\" in name:
        raise ValueError
    return name
