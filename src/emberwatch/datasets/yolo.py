"""YOLO-format datasets: reading, merging by class name, and writing."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from emberwatch.datasets.samples import SPLITS, Sample, Splits, class_name, classes_of, file_names
from emberwatch.datasets.yolo_labels import (
    is_model_labelled,
    label_path,
    read_labels,
    read_text,
    write_labels,
)
from emberwatch.detections import Detections
from emberwatch.errors import InputError, require_file
from emberwatch.media.files import PICTURE_SUFFIXES, media_files
from emberwatch.structured import MAX_YAML_BYTES, load_yaml, read_bytes

OnBroken = Callable[[InputError], None] | None


@dataclass(frozen=True)
class YoloDataset:
    file: Path
    names: tuple[str, ...]
    settings: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> "YoloDataset":
        file = path / "data.yaml" if path.is_dir() else path
        require_file(file)
        settings = load_yaml(file, read_bytes(file, MAX_YAML_BYTES))
        names = settings.get("names") if isinstance(settings, dict) else None
        if isinstance(names, dict):
            numbered = {str(number): name for number, name in names.items()}
            names = [numbered.get(str(number)) for number in range(len(numbered))]
        if not isinstance(names, list) or not names or None in names:
            raise InputError(file, "`names` must list the classes, numbered from 0")
        return cls(file, tuple(map(class_name, names)), settings)

    def pictures(self, split: str) -> list[list[Path]]:
        """Those of each folder or text list that the split names."""
        root = self.file.parent / _slashes(self.settings.get("path") or "")
        # A `path` from the machine that the dataset was made on says nothing about this one.
        root = root if root.is_dir() else self.file.parent
        given = self.settings.get(split) or (split == "val" and self.settings.get("valid")) or []
        groups = []
        for entry in map(_slashes, given if isinstance(given, list) else [given]):
            # Roboflow writes ../train/images for a folder that is beside data.yaml.
            beside = root / entry.removeprefix("../")
            source = beside if beside.exists() else root / entry
            if not source.exists():
                raise InputError(self.file, f"the `{split}` folder {source} was not found")
            found = (
                media_files(source, PICTURE_SUFFIXES) if source.is_dir() else _listed(source, root)
            )
            if not found:
                raise InputError(source, "no pictures in it")
            groups.append(found)
        return groups

    def samples(
        self, split: str, classes: tuple[str, ...], on_broken: OnBroken = None
    ) -> list[Sample]:
        """The pictures of a split, with the boxes of `classes` only."""
        labelled = frozenset(self.names) & frozenset(classes)
        samples = []
        for group in self.pictures(split):
            for picture, labels in _pairs(group):
                rows = read_labels(labels, self.names, on_broken) if labels else []
                truth = Detections.of([row for row in rows if row.label in classes], classes)
                samples.append(
                    Sample(picture, truth, labelled, bool(labels and is_model_labelled(labels)))
                )
        return samples


def _slashes(path: object) -> str:
    return str(path).strip().replace("\\", "/")


def _listed(file: Path, root: Path) -> list[Path]:
    """A picture on each line, relative to the list or to the dataset."""
    pictures = []
    for number, line in enumerate(read_text(file).splitlines(), start=1):
        if name := _slashes(line):
            found = [base / name for base in (file.parent, root) if (base / name).is_file()]
            if not found:
                raise InputError(file, f"line {number}: {name} was not found")
            pictures.append(found[0])
    return list(dict.fromkeys(pictures))


def _pairs(pictures: list[Path]) -> list[tuple[Path, Path | None]]:
    """Each picture with its label file, if it has one."""
    labels = [label_path(picture) for picture in pictures]
    # Windows does not tell a.TXT from a.txt, so its users' files have either.
    spellings = ((label, label.with_suffix(".TXT")) for label in labels)
    found = [next(filter(Path.is_file, names), None) for names in spellings]
    if not any(found):
        raise InputError(
            labels[0].parent, "no label files found, so every picture would count as background"
        )
    return list(zip(pictures, found, strict=True))


def read(path: Path, on_broken: OnBroken = None) -> Splits:
    dataset = YoloDataset.open(path)
    classes = tuple(dict.fromkeys(dataset.names))
    splits = {
        name: found for name in SPLITS if (found := dataset.samples(name, classes, on_broken))
    }
    if not splits:
        raise InputError(dataset.file, "it names no `train`, `val` or `test` folder")
    return splits


def write_settings(root: Path, folders: dict[str, str], names: Sequence[str]) -> None:
    text = yaml.safe_dump({**folders, "names": list(names)}, sort_keys=False, allow_unicode=True)
    (root / "data.yaml").write_text(text, encoding="utf-8")


def write(splits: Splits, root: Path) -> None:
    classes, names = classes_of(splits), file_names(splits)
    for split, samples in splits.items():
        (root / split / "images").mkdir(parents=True)
        for sample in samples:
            copy = shutil.copyfile(sample.path, root / split / "images" / names[sample])
            write_labels(label_path(copy), sample.truth, classes, sample.model_labelled)
    write_settings(root, {split: f"{split}/images" for split in splits}, classes)
