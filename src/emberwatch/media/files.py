"""Finding the pictures and videos in a folder, and naming new ones."""

from collections.abc import Set
from itertools import count
from pathlib import Path

HEIF_SUFFIXES = frozenset({".heic", ".heif"})
PICTURE_SUFFIXES = HEIF_SUFFIXES.union(".jpg .jpeg .jfif .png .webp .avif .bmp .tif .tiff".split())
VIDEO_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .avi .mkv .webm .ts .mts .m2ts .mpg .mpeg .wmv .asf .flv .3gp .dav "
    ".h264 .264 .h265 .265 .hevc .mjpeg .mjpg .gif".split()
)


def is_video(path: str | Path) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def media_files(folder: Path, suffixes: Set[str]) -> list[Path]:
    """Files at any depth, in order. Hidden ones, such as macOS's `._*`, are left out."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.parts[len(folder.parts) :])
        and not path.is_dir()
    )


def unused_path(path: Path) -> Path:
    """`path`, or a numbered name beside it: a file that is there may be the only original."""
    path.parent.mkdir(parents=True, exist_ok=True)
    names = (f"{path.stem}{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
    return next(free for free in map(path.with_name, names) if not free.exists())
