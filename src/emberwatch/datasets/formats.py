"""Reading a dataset in any format, and writing one whole or not at all."""

from pathlib import Path

from emberwatch.atomic import replacing
from emberwatch.datasets import coco, voc, yolo
from emberwatch.datasets.samples import Splits
from emberwatch.errors import EmberwatchError, InputError

WRITERS = {"yolo": yolo.write, "coco": coco.write, "voc": voc.write}


def read_dataset(path: Path) -> Splits:
    if path.suffix.lower() in (".yaml", ".yml") or (path / "data.yaml").exists():
        return yolo.read(path)
    for reader in (voc, coco):
        if reader.annotation_files(path) and (splits := reader.read(path)):
            return splits
    raise InputError(path, "no data.yaml, COCO JSON or VOC XML with pictures was found here")


def write_dataset(splits: Splits, out: Path, format: str = "yolo") -> None:
    if format not in WRITERS:
        raise EmberwatchError(f"no format is named {format!r}; choose from {', '.join(WRITERS)}")
    if out.exists() and any(out.iterdir()):
        raise InputError(out, "this folder is not empty; choose a new one")
    with replacing(out) as staged:
        staged.mkdir()
        WRITERS[format](splits, staged)
