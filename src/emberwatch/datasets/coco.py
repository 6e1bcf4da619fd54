"""COCO-format datasets."""

import json
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from emberwatch.datasets.samples import (
    CocoIds,
    Sample,
    Splits,
    class_name,
    file_names,
    labelled_box,
    split_in,
)
from emberwatch.detections import Detections
from emberwatch.errors import InputError
from emberwatch.media.pictures import read_picture
from emberwatch.structured import read_json


def annotation_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".json" else []
    patterns = "annotations/instances*.json", "*/_annotations.coco.json", "*.json"
    return next((files for pattern in patterns if (files := sorted(path.glob(pattern)))), [])


def read(path: Path) -> Splits:
    documents = {}
    splits: Splits = defaultdict(list)
    try:
        for file in annotation_files(path):
            document = documents[file] = read_json(file)
            document["names"] = {c["id"]: class_name(c["name"]) for c in document["categories"]}
            # Roboflow lists the project itself as a category, with no boxes, above the real ones.
            used = {row["category_id"] for row in document["annotations"]}
            parents = {c.get("supercategory") for c in document["categories"] if c["id"] in used}
            for category in document["categories"]:
                if category["id"] == 0 not in used and category["name"] in parents:
                    del document["names"][0]
        names = (n for document in documents.values() for _, n in sorted(document["names"].items()))
        classes = tuple(dict.fromkeys(names))
        for file, document in documents.items():
            splits[split_in(file.stem) or split_in(file.parent.name) or "train"] += _samples(
                file, document, classes
            )
    except KeyError as error:
        raise InputError(file, f"not a whole COCO dataset: {error} is missing") from None
    except (ValueError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise InputError(file, f"not a valid COCO dataset: {error}") from None
    return {name: samples for name, samples in splits.items() if samples}


def _samples(file: Path, document: dict[str, Any], classes: tuple[str, ...]) -> list[Sample]:
    rows: dict[Any, list[Any]] = {image["id"]: [] for image in document["images"]}
    for row in document["annotations"]:
        rows[row["image_id"]].append(row)
    here, split = file.parent, file.stem.removeprefix("instances_")
    folders = here, here / "images", here.parent / split, here.parent / "images" / split
    samples = []
    for image in document["images"]:
        places = [folder / image["file_name"].replace("\\", "/") for folder in folders]
        picture = next((place for place in places if place.is_file()), None)
        if picture is None:
            raise InputError(file, f"the picture {image['file_name']} was not found")
        width, height, boxes = image["width"], image["height"], []
        for row in rows[image["id"]]:
            x, y, across, down = row["bbox"]
            box = x / width, y / height, (x + across) / width, (y + down) / height
            try:
                boxes.append(labelled_box(document["names"][row["category_id"]], box))
            except ValueError as error:
                raise InputError(file, f"{image['file_name']}: {error}") from None
        truth = Detections.of(boxes, classes)
        ids = CocoIds(image["id"], document["names"])
        by_model = image.get("model_labelled", False)
        samples.append(Sample(picture, truth, frozenset(classes), by_model, ids))
    return samples


def document_of(pictures: list[Detections]) -> dict[str, Any]:
    """COCO's structure for boxes in pixels. Image and category ids count from 1."""
    annotations: list[dict[str, Any]] = []
    for image_id, boxes in enumerate(pictures, start=1):
        for label, score, (x1, y1, x2, y2) in boxes:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": boxes.classes.index(label) + 1,
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "area": (x2 - x1) * (y2 - y1),
                    "score": score,
                    "iscrowd": 0,
                }
            )
    return {
        "images": [{"id": number} for number in range(1, len(pictures) + 1)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(pictures[0].classes, 1)],
        "annotations": annotations,
    }


def write(splits: Splits, root: Path) -> None:
    names = file_names(splits)
    (root / "annotations").mkdir()
    for split, samples in splits.items():
        (root / split).mkdir()
        sizes = [read_picture(sample.path).shape[1::-1] for sample in samples]
        document = document_of(
            [s.truth.scaled(*size) for s, size in zip(samples, sizes, strict=True)]
        )
        for image, sample, (width, height) in zip(document["images"], samples, sizes, strict=True):
            shutil.copyfile(sample.path, root / split / names[sample])
            image |= {"file_name": names[sample], "width": width, "height": height}
            image["model_labelled"] = sample.model_labelled
        for row in document["annotations"]:
            del row["score"]
        (root / "annotations" / f"instances_{split}.json").write_text(json.dumps(document))
