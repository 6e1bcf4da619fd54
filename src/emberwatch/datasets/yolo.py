"""Reading YOLO-format datasets, and merging them by class name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from emberwatch.datasets.samples import Sample
from emberwatch.detections import Detection, Detections
from emberwatch.errors import InputError, require_file
from emberwatch.media.files import PICTURE_SUFFIXES, media_files

_SYNONYMS = {"flame": "fire", "flames": "fire"}
_OVERHANG = 0.05


def class_name(name: object) -> str:
    """The spelling under which a class is matched between datasets."""
    text = str(name).strip().lower()
    return _SYNONYMS.get(text, text)


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(path, error) from None


@dataclass(frozen=True)
class YoloDataset:
    file: Path
    names: tuple[str, ...]
    settings: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> "YoloDataset":
        file = path / "data.yaml" if path.is_dir() else path
        require_file(file)
        try:
            settings = yaml.safe_load(_read_text(file))
        except yaml.YAMLError as error:
            raise InputError(file, f"not valid YAML: {error}") from None
        names = settings.get("names") if isinstance(settings, dict) else None
        if isinstance(names, dict):
            numbered = {str(number): name for number, name in names.items()}
            names = [numbered.get(str(number)) for number in range(len(numbered))]
        if not isinstance(names, list) or not names or None in names:
            raise InputError(file, "`names` must list the classes, numbered from 0")
        return cls(file, tuple(map(class_name, names)), settings)

    def samples(self, split: str, classes: tuple[str, ...]) -> list[Sample]:
        """The pictures of a split, with the boxes of `classes` only."""
        entry = self.settings.get(split) or []
        labelled = frozenset(self.names) & frozenset(classes)
        samples = []
        for folder in entry if isinstance(entry, list) else [entry]:
            for picture, label_file in self._pairs(split, str(folder)):
                rows = self._read_labels(label_file) if label_file else []
                truth = Detections.of([row for row in rows if row.label in classes], classes)
                samples.append(Sample(picture, truth, labelled))
        return samples

    def _pairs(self, split: str, entry: str) -> list[tuple[Path, Path | None]]:
        """Each picture with its label file, if it has one."""
        root = self.file.parent / str(self.settings.get("path") or "").replace("\\", "/")
        entry = entry.replace("\\", "/")
        # Roboflow writes ../train/images for a folder that is beside data.yaml.
        beside = root / entry.removeprefix("../")
        folder = beside if beside.is_dir() else root / entry
        if not folder.is_dir():
            raise InputError(self.file, f"the `{split}` folder {folder} was not found")
        pictures = media_files(folder, PICTURE_SUFFIXES)
        if not pictures:
            raise InputError(folder, "no pictures in this folder")
        labels = [_label_path(picture) for picture in pictures]
        found = [label if label.is_file() else None for label in labels]
        if not any(found):
            raise InputError(
                labels[0].parent, "no label files found, so every picture would count as background"
            )
        return list(zip(pictures, found, strict=True))

    def _read_labels(self, path: Path) -> list[Detection]:
        rows = []
        for number, line in enumerate(_read_text(path).splitlines(), start=1):
            try:
                if line.strip():
                    rows.append(self._parse_row(line))
            except ValueError as error:
                raise InputError(path, f"line {number}: {error}") from None
        return list(dict.fromkeys(rows))

    def _parse_row(self, line: str) -> Detection:
        class_id, *values = map(float, line.split())
        if len(values) < 4 or len(values) % 2 or not all(map(math.isfinite, values)):
            raise ValueError("expected `class x y width height`, or a class and a polygon")
        if class_id not in range(len(self.names)):
            raise ValueError(f"class {class_id:g} is not among the {len(self.names)} in `names`")
        if not all(-_OVERHANG <= value <= 1 + _OVERHANG for value in values):
            raise ValueError("coordinates must be fractions of the picture (0 to 1), not pixels")
        if len(values) == 4:
            x, y, width, height = values
            left, top, right, bottom = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        else:
            xs, ys = values[::2], values[1::2]
            left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
        left, top, right, bottom = max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)
        if right <= left or bottom <= top:
            raise ValueError("the box has no area inside the picture")
        return Detection(self.names[int(class_id)], 1.0, (left, top, right, bottom))


def _label_path(picture: Path) -> Path:
    """The same path with its last `images` folder changed to `labels`, or else beside it."""
    parts = list(picture.absolute().with_suffix(".txt").parts)
    if "images" in parts:
        parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
    return Path(*parts)


def merged_classes(paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(sorted({name for path in paths for name in YoloDataset.open(path).names}))


def load_split(paths: Sequence[Path], split: str, classes: tuple[str, ...]) -> list[Sample]:
    """One split of several datasets. At least one of them must have it."""
    samples = [s for path in paths for s in YoloDataset.open(path).samples(split, classes)]
    if not samples:
        raise InputError(", ".join(map(str, paths)), f"no `{split}` split")
    return samples
