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
        try:
            settings = yaml.safe_load(read_text(file))
        except yaml.YAMLError as error:
            raise InputError(file, f"not valid YAML: {error}") from None
        names = settings.get("names") if isinstance(settings, dict) else None
        if isinstance(names, dict):
            numbered = {str(number): name for number, name in names.items()}
            names = [numbered.get(str(number)) for number in range(len(numbered))]
        if not isinstance(names, list) or not names or None in names:
            raise InputError(file, "`names` must list the classes, numbered from 0")
        return cls(file, tuple(map(class_name, names)), settings)

    def folders(self, split: str) -> list[Path]:
        root = self.file.parent / str(self.settings.get("path") or "").replace("\\", "/")
        given, folders = self.settings.get(split) or [], []
        for entry in given if isinstance(given, list) else [given]:
            entry = str(entry).replace("\\", "/")
            # Roboflow writes ../train/images for a folder that is beside data.yaml.
            beside = root / entry.removeprefix("../")
            folders.append(beside if beside.is_dir() else root / entry)
            if not folders[-1].is_dir():
                raise InputError(self.file, f"the `{split}` folder {folders[-1]} was not found")
        return folders

    def samples(
        self, split: str, classes: tuple[str, ...], on_broken: OnBroken = None
    ) -> list[Sample]:
        """The pictures of a split, with the boxes of `classes` only."""
        labelled = frozenset(self.names) & frozenset(classes)
        samples = []
        for folder in self.folders(split):
            for picture, labels in _pairs(folder):
                rows = read_labels(labels, self.names, on_broken) if labels else []
                truth = Detections.of([row for row in rows if row.label in classes], classes)
                samples.append(
                    Sample(picture, truth, labelled, bool(labels and is_model_labelled(labels)))
                )
        return samples


def _pairs(folder: Path) -> list[tuple[Path, Path | None]]:
    """Each picture with its label file, if it has one."""
    pictures = media_files(folder, PICTURE_SUFFIXES)
    if not pictures:
        raise InputError(folder, "no pictures in this folder")
    labels = [label_path(picture) for picture in pictures]
    found = [label if label.is_file() else None for label in labels]
    if not any(found):
        raise InputError(
            labels[0].parent, "no label files found, so every picture would count as background"
        )
    return list(zip(pictures, found, strict=True))


def merged_classes(paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(sorted({name for path in paths for name in YoloDataset.open(path).names}))


def load_split(paths: Sequence[Path], split: str, classes: tuple[str, ...]) -> list[Sample]:
    """One split of several datasets. At least one of them must have it."""
    samples = [s for path in paths for s in YoloDataset.open(path).samples(split, classes)]
    if not samples:
        raise InputError(", ".join(map(str, paths)), f"no `{split}` split")
    return samples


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
