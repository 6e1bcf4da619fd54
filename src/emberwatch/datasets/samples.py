"""Labelled pictures, whatever format they came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from emberwatch.detections import Box, Detection, Detections

SPLITS = ("train", "val", "test")
_SYNONYMS = {"flame": "fire", "flames": "fire"}


class CocoIds(NamedTuple):
    image: int | str
    categories: Mapping[int, str]


@dataclass(frozen=True, eq=False)
class Sample:
    """A picture and its boxes, in fractions of its width and height.

    A class that is not in `labelled` may be in the picture without having a box.
    """

    path: Path
    truth: Detections
    labelled: frozenset[str]
    model_labelled: bool = False
    coco: CocoIds | None = None
    """What the COCO file that it came from calls it and its classes."""


Splits = dict[str, list[Sample]]
"""A whole dataset. Its classes, in order, are those of any sample's `truth`."""


def classes_of(splits: Splits) -> tuple[str, ...]:
    return next(sample for samples in splits.values() for sample in samples).truth.classes


def class_name(name: object) -> str:
    """The spelling under which a class is matched between datasets."""
    text = str(name).strip().lower()
    return _SYNONYMS.get(text, text)


def labelled_box(label: str, box: Box) -> Detection:
    """A label from a box in fractions of its picture, clipped to it. Raises `ValueError`."""
    left, top, right, bottom = max(box[0], 0), max(box[1], 0), min(box[2], 1), min(box[3], 1)
    if not (right > left and bottom > top):
        raise ValueError("the box has no area inside the picture")
    return Detection(label, 1.0, (left, top, right, bottom))


def file_names(splits: Splits) -> dict[Sample, str]:
    """A name for each picture's copy. No two share a stem, as label files are named by it."""
    names: dict[Sample, str] = {}
    taken = set()
    for sample in (sample for samples in splits.values() for sample in samples):
        stem, number = sample.path.stem, len(names)
        while stem.casefold() in taken:
            stem = f"{stem}-{number}"
        taken.add(stem.casefold())
        names[sample] = stem + sample.path.suffix
    return names


def split_in(name: str) -> str | None:
    """The split that a file or folder name such as `instances_val2017` or `valid` speaks of."""
    return next((split for split in SPLITS if split in name.lower()), None)
