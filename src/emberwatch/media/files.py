"""Finding the pictures and videos in a folder."""

from collections.abc import Set
from pathlib import Path

PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"})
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
