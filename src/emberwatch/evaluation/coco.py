"""Another detector's predictions, in COCO's results format."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from emberwatch.datasets.samples import Sample, class_name
from emberwatch.detections import Detection, Detections
from emberwatch.errors import InputError, require_file
from emberwatch.evaluation.boxes import Outcome
from emberwatch.media.pictures import read_picture
from emberwatch.structured import read_json


def read_predictions(
    path: Path, samples: Sequence[Sample], names: Sequence[str], first_category: int | None = None
) -> list[Outcome]:
    """A bare list has a COCO dataset's ids, or follows `names`. A whole file names its own."""
    require_file(path)
    try:
        found = _by_picture(read_json(path), samples, names, first_category)
    except KeyError as error:
        raise InputError(path, f"not COCO predictions: {error} is missing") from None
    except (TypeError, AttributeError) as error:
        raise InputError(path, f"not COCO predictions: {error}") from None
    except ValueError as error:
        raise InputError(path, error) from None
    outcomes = []
    for sample in samples:
        height, width = read_picture(sample.path).shape[:2]
        wanted = [row for row in found[sample] if row.label in sample.truth.classes]
        outcomes.append(
            Outcome.of(sample, Detections.of(wanted, sample.truth.classes), width, height)
        )
    return outcomes


def _by_picture(
    document: Any, samples: Sequence[Sample], names: Sequence[str], first_category: int | None
) -> dict[Sample, list[Detection]]:
    if isinstance(document, list):
        document = {"annotations": document}
    rows = document["annotations"]
    files = {image["id"]: image["file_name"] for image in document.get("images", [])}
    labels = {row["id"]: class_name(row["name"]) for row in document.get("categories", [])}
    by_id = {sample.coco.image: sample for sample in samples if sample.coco and not files}
    if not labels and first_category is None and (coco := samples[0].coco):
        labels = dict(coco.categories)
    labels = labels or _number_classes({row["category_id"] for row in rows}, names, first_category)
    keys = [(key, sample) for sample in samples for key in _keys(sample.path)]
    pictures, uses = dict(keys), Counter(key for key, _ in keys)

    found: dict[Sample, list[Detection]] = {sample: [] for sample in samples}
    for row in rows:
        image = row.get("file_name") or files.get(row["image_id"], row["image_id"])
        key = PureWindowsPath(str(image)).name  # which splits at both kinds of slash
        # Beside a COCO dataset, a number is its id, whatever the files are called.
        numbered = isinstance(image, int)
        sample = by_id.get(image) or (None if numbered and by_id else pictures.get(key))
        if not sample or (image not in by_id and uses[key] > 1):
            hint = "; give the COCO dataset that has these ids" * (numbered and not by_id)
            count = uses[key] if sample else "no"
            raise ValueError(f"image {image!r} names {count} pictures in this split{hint}")
        if row["category_id"] not in labels:
            raise ValueError(f"category {row['category_id']} is not one of {labels}")
        x, y, width, height = map(float, row["bbox"])
        box = x, y, x + width, y + height
        found[sample].append(Detection(labels[row["category_id"]], float(row["score"]), box))
    return found


def _keys(picture: Path) -> set[str]:
    """What a picture may be called: 0042.jpg is also 0042 and 42."""
    number = str(int(picture.stem)) if picture.stem.isdecimal() else picture.stem
    return {picture.name, picture.stem, number}


def _number_classes(used: set[int], names: Sequence[str], first: int | None) -> dict[int, str]:
    if first is None:
        if used and used.isdisjoint({0, len(names)}):
            raise ValueError("categories might count from 0 or from 1; say with --first-category")
        first = 0 if 0 in used else 1
    return dict(enumerate(names, start=first))
