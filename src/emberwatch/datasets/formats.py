"""Reading a dataset in any format, and writing one whole or not at all."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from emberwatch.atomic import replacing
from emberwatch.datasets import coco, voc, yolo
from emberwatch.datasets.samples import Sample, Splits, classes_of
from emberwatch.detections import Detections
from emberwatch.errors import EmberwatchError, InputError, require_file

WRITERS = {"yolo": yolo.write, "coco": coco.write, "voc": voc.write}


def _is_yolo(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml") or (path / "data.yaml").exists()


def read_dataset(path: Path, on_broken: yolo.OnBroken = None) -> Splits:
    if _is_yolo(path):
        return yolo.read(path, on_broken)
    if not path.exists():
        require_file(path)
    for reader in (voc, coco):
        if reader.annotation_files(path) and (splits := reader.read(path)):
            return splits
    raise InputError(path, "no data.yaml, COCO JSON or VOC XML with pictures was found here")


def class_names(path: Path) -> tuple[str, ...]:
    """In the dataset's own order."""
    return yolo.YoloDataset.open(path).names if _is_yolo(path) else classes_of(read_dataset(path))


def merged_classes(paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(sorted({name for path in paths for name in class_names(path)}))


def samples_of(path: Path, split: str, classes: tuple[str, ...]) -> list[Sample]:
    """With the boxes of `classes` only."""
    if _is_yolo(path):
        return yolo.YoloDataset.open(path).samples(split, classes)
    return [
        replace(
            sample,
            truth=Detections.of(list(sample.truth.of_classes(classes)), classes),
            labelled=sample.labelled.intersection(classes),
        )
        for sample in read_dataset(path).get(split, [])
    ]


def load_split(paths: Sequence[Path], split: str, classes: tuple[str, ...]) -> list[Sample]:
    """One split of several datasets. At least one of them must have it."""
    samples = [sample for path in paths for sample in samples_of(path, split, classes)]
    if not samples:
        remedy = "`emberwatch dataset split` makes one; pictures in no named split count as `train`"
        raise InputError(", ".join(map(str, paths)), f"no `{split}` split ({remedy})")
    return samples


def write_dataset(splits: Splits, out: Path, format: str = "yolo") -> None:
    if format not in WRITERS:
        raise EmberwatchError(f"no format is named {format!r}; choose from {', '.join(WRITERS)}")
    if out.exists() and any(out.iterdir()):
        raise InputError(out, "this folder is not empty; choose a new one")
    with replacing(out) as staged:
        staged.mkdir()
        WRITERS[format](splits, staged)
