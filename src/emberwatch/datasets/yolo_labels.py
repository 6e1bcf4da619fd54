"""One picture's YOLO label file, and the mark that says a model wrote it."""

import math
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from emberwatch.datasets.samples import labelled_box
from emberwatch.detections import Detection, Detections
from emberwatch.errors import InputError

_OVERHANG = 0.05
_LABEL_FOLDERS = {"images": "labels", "Images": "Labels", "IMAGES": "LABELS"}
_MARK = ".model-labelled"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(path, error) from None
    except UnicodeError:
        raise InputError(path, "this is not UTF-8 text; save it as that") from None


def label_path(picture: Path) -> Path:
    """The same path with its last `images` folder changed to `labels`, or else beside it."""
    parts = list(picture.absolute().with_suffix(".txt").parts)
    if places := [index for index, part in enumerate(parts) if part in _LABEL_FOLDERS]:
        parts[places[-1]] = _LABEL_FOLDERS[parts[places[-1]]]
    return Path(*parts)


def read_labels(
    path: Path, names: Sequence[str], on_broken: Callable[[InputError], None] | None = None
) -> list[Detection]:
    """A broken row is raised, or else handed to `on_broken` and left out."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        try:
            if line.strip():
                rows.append(_parse_row(line, names))
        except ValueError as error:
            if not on_broken:
                raise InputError(path, f"line {number}: {error}") from None
            on_broken(InputError(path, f"line {number}: {error}"))
    return list(dict.fromkeys(rows))


def _parse_row(line: str, names: Sequence[str]) -> Detection:
    class_id, *values = map(float, line.split())
    if len(values) < 4 or len(values) % 2 or not all(map(math.isfinite, values)):
        raise ValueError("expected `class x y width height`, or a class and a polygon")
    if class_id not in range(len(names)):
        raise ValueError(f"class {class_id:g} is not among the {len(names)} in `names`")
    if not all(-_OVERHANG <= value <= 1 + _OVERHANG for value in values):
        raise ValueError("coordinates must be fractions of the picture (0 to 1), not pixels")
    if len(values) == 4:
        x, y, width, height = values
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        xs, ys = values[::2], values[1::2]
        box = min(xs), min(ys), max(xs), max(ys)
    return labelled_box(names[int(class_id)], box)


def write_labels(path: Path, truth: Detections, names: Sequence[str], by_model: bool) -> None:
    text = "".join(
        f"{names.index(label)} {(x1 + x2) / 2:.6f} {(y1 + y2) / 2:.6f} "
        f"{x2 - x1:.6f} {y2 - y1:.6f}\n"
        for label, _, (x1, y1, x2, y2) in truth
    ).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    if by_model:
        path.with_suffix(_MARK).write_text(sha256(text).hexdigest())
    path.write_bytes(text)


def is_model_labelled(path: Path) -> bool:
    """The mark holds a digest of what the model wrote, so a person's edit makes the file theirs."""
    mark = path.with_suffix(_MARK)
    return mark.exists() and mark.read_text() == sha256(path.read_bytes()).hexdigest()
