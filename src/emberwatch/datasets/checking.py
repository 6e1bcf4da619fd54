"""What is in a dataset, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from emberwatch.datasets.formats import read_dataset
from emberwatch.datasets.samples import Sample, classes_of
from emberwatch.datasets.twins import Fingerprint, scan, twin_groups
from emberwatch.detections import area
from emberwatch.errors import InputError
from emberwatch.media.drawing import draw
from emberwatch.media.pictures import read_picture
from emberwatch.media.scaling import shrink
from emberwatch.media.sheets import save_sheet

_SIZE_LIMITS = {"small": 32**2, "medium": 96**2, "large": np.inf}
_SHEET_TILES = 20


@dataclass
class Findings:
    counts: dict[str, dict[str, Any]] = field(default_factory=dict)
    broken: list[InputError] = field(default_factory=list)
    twins: list[list[str]] = field(default_factory=list)
    """Groups of near-duplicates that lie in more than one split."""


def check(path: Path, sheet: Path) -> Findings:
    findings = Findings()
    splits = read_dataset(path, findings.broken.append)
    readable: list[tuple[str, Sample]] = []
    fingerprints: list[Fingerprint] = []
    for name, samples in splits.items():
        sizes = dict.fromkeys(_SIZE_LIMITS, 0)
        for sample, scanned in zip(samples, scan([s.path for s in samples]), strict=True):
            if isinstance(scanned, InputError):
                findings.broken.append(scanned)
                continue
            readable.append((name, sample))
            fingerprints.append(scanned.fingerprint)
            for box_area in area(sample.truth.scaled(*scanned.size).boxes):
                sizes[next(size for size, limit in _SIZE_LIMITS.items() if box_area < limit)] += 1
        boxes = Counter(label for sample in samples for label in sample.truth.labels)
        findings.counts[name] = {
            "pictures": len(samples),
            "without_boxes": sum(not sample.truth for sample in samples),
            "model_labelled": sum(sample.model_labelled for sample in samples),
            "boxes": {label: boxes[label] for label in classes_of(splits)},
            "box_sizes": sizes,
        }
    for group in twin_groups(fingerprints):
        if len({readable[index][0] for index in group}) > 1:
            findings.twins.append([str(readable[index][1].path) for index in group])

    tiles = []
    for name, sample in Random(0).sample(readable, min(len(readable), _SHEET_TILES)):
        tile = shrink(read_picture(sample.path), 320)
        boxed = draw(tile, sample.truth.scaled(*tile.shape[1::-1]), scores=False)
        tiles.append((f"{name}: {sample.path.name[-32:]}", boxed))
    save_sheet(tiles, sheet, "A random draw of pictures, with their labels", columns=5)
    return findings
