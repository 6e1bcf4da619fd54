"""First-draft labels from a model, for a person to correct."""

from pathlib import Path

from emberwatch.datasets.samples import SPLITS
from emberwatch.datasets.yolo import YoloDataset, write_settings
from emberwatch.datasets.yolo_labels import is_model_labelled, label_path, write_labels
from emberwatch.detect.predictor import Predictor
from emberwatch.errors import InputError
from emberwatch.media.files import PICTURE_SUFFIXES, media_files
from emberwatch.media.pictures import read_picture


class Prelabeller:
    """For a YOLO dataset, or for a folder of pictures, which then becomes one."""

    def __init__(self, path: Path, predict: Predictor) -> None:
        self._predict = predict
        classes = predict.info.classes
        root = path.parent if path.name == "images" else path
        if root.is_dir() and not (root / "data.yaml").exists():
            pictures = media_files(path, PICTURE_SUFFIXES)
            if not pictures:
                raise InputError(path, "no pictures in this folder")
            if any(label_path(picture).exists() for picture in pictures):
                raise InputError(root, "has labels, but no data.yaml to give their classes' order")
            write_settings(root, {"train": str(path.relative_to(root))}, classes)
        dataset = YoloDataset.open(root)
        if unknown := set(dataset.names) - set(classes):
            raise InputError(dataset.file, f"the model cannot label {', '.join(sorted(unknown))}")
        self._names = dataset.names
        self.pictures = [p for split in SPLITS for group in dataset.pictures(split) for p in group]
        if root != path:
            self.pictures = [p for p in self.pictures if p.is_relative_to(path)]

    def label(self, picture: Path) -> bool:
        """Write a picture's labels, unless a person has. An empty file is a person's label too."""
        path = label_path(picture)
        theirs = path.exists() and not is_model_labelled(path)
        if theirs or (not path.exists() and path.with_suffix(".TXT").exists()):
            return False
        pixels = read_picture(picture)
        found = self._predict(pixels).scaled(1 / pixels.shape[1], 1 / pixels.shape[0])
        write_labels(path, found.of_classes(self._names), self._names, by_model=True)
        return True
