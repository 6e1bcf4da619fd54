"""An incident's pictures and clips."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Literal, get_args

import av

from emberwatch.atomic import replacing
from emberwatch.errors import InputError
from emberwatch.media.clip_recorder import Chunk
from emberwatch.media.clips import write_playable
from emberwatch.panel.changes import timestamp

Kind = Literal["snapshot.jpg", "frame.jpg", "clip.mkv", "clip.mp4", "main.mkv", "main.mp4"]
_UNSAVED_KEPT = 200


def new_token(id: int, time: float) -> str:
    return f"{timestamp(time).replace(':', '')}-{id}-{secrets.token_hex(3)}"


def view_token(camera_id: str) -> str:
    return f"view-{camera_id}"


class Files:
    """Pictures that a full disk refuses wait in memory, where notifiers still find them."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "incidents"
        self._unsaved: dict[Path, bytes] = {}
        self._lock, self._converting = Lock(), Lock()
        self.failure: str | None = None

    def path(self, token: str, kind: Kind) -> Path:
        return self._folder / f"{token}-{kind}"

    def clip(self, token: str, main: bool) -> Path:
        """Of the stream that was being watched, or of a pair's main stream."""
        return self.path(token, "main.mkv" if main else "clip.mkv")

    def save(self, token: str, kind: Kind, content: bytes) -> None:
        with self._lock:
            self._unsaved[self.path(token, kind)] = content
            if len(self._unsaved) > _UNSAVED_KEPT:
                del self._unsaved[next(iter(self._unsaved))]
        self.flush()

    def flush(self) -> None:
        with self._lock:
            try:
                for path, content in list(self._unsaved.items()):
                    self._folder.mkdir(exist_ok=True)
                    # A backup may be reading the one that this replaces.
                    (staged := path.with_suffix(".partial")).write_bytes(content)
                    staged.replace(path)
                    del self._unsaved[path]
                self.failure = None
            except OSError as error:
                self.failure = error.strerror

    def write_clip(self, token: str, chunks: Iterable[Chunk], main: bool = False) -> None:
        """A clip is never worth an alarm. If the disk is full, the store reports that."""
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            (path := self.clip(token, main)).touch()
            with path.open("rb+") as file:
                for offset, data in chunks:
                    file.seek(offset)
                    file.write(data)

    def read(self, token: str, kind: Kind) -> bytes | None:
        path = self.path(token, kind)
        with self._lock, suppress(OSError):
            return self._unsaved.get(path) or path.read_bytes()
        return None

    def playable(self, token: str, fresh: bool, main: bool = False) -> Path | None:
        """The clip as browsers take it. If `fresh`, it is made again if the clip has grown."""
        copy = (clip := self.clip(token, main)).with_suffix(".mp4")
        with self._converting:
            try:
                if not copy.exists() or (fresh and copy.stat().st_mtime <= clip.stat().st_mtime):
                    with replacing(copy) as staged:
                        write_playable(clip, staged)
            except (OSError, ValueError, av.FFmpegError, InputError):
                return None
        return copy

    def size(self, token: str) -> int:
        paths = (self.path(token, kind) for kind in get_args(Kind))
        return sum(path.stat().st_size for path in paths if path.exists())

    def delete(self, token: str) -> None:
        for kind in get_args(Kind):
            self.path(token, kind).unlink(missing_ok=True)
