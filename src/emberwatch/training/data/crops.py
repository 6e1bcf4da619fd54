"""The second look's training crops: a detector's true and false boxes, as cameras show them."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from emberwatch.datasets.samples import Sample
from emberwatch.datasets.yolo_labels import read_text
from emberwatch.detect.second_look import CLASSES, crop_round
from emberwatch.detections import Box, Detection, Detections, Pixels, area, intersection, near
from emberwatch.errors import InputError
from emberwatch.media.pictures import read_picture
from emberwatch.media.scaling import resize
from emberwatch.training.data import optics
from emberwatch.training.data.pasting import is_glowing, is_whole_flame, look_alike, paste

UNKNOWN = -1
Labels = tuple[int, ...]
"""For each of `CLASSES`: 1, 0 or `UNKNOWN`."""
_PASTES = 3
_NOTHING = (0,) * len(CLASSES)


def read_look_alikes(dataset: Path) -> dict[Path, list[Box]]:
    """A dataset's `look-alikes.csv`: boxes, in fractions, round flame-like things."""
    boxes: dict[Path, list[Box]] = defaultdict(list)
    folder = dataset if dataset.is_dir() else dataset.parent
    if (table := folder / "look-alikes.csv").exists():
        for line, row in enumerate(csv.DictReader(io.StringIO(read_text(table))), 2):
            try:
                x1, y1, x2, y2 = (float(row[key]) for key in ("x1", "y1", "x2", "y2"))
                boxes[folder / row["image"]].append((x1, y1, x2, y2))
            except (KeyError, TypeError, ValueError):
                raise InputError(table, f"line {line}: expected image,x1,y1,x2,y2") from None
    return boxes


def labels_of(sample: Sample, found: Detection) -> Labels:
    """Labels are loose, so a box that is only beside a true one teaches nothing."""
    box, labels = np.array([found.box]), []
    for name in CLASSES:
        truth = sample.truth.of_classes({name}).boxes
        shared = intersection(box, truth)[0]
        inside = (shared > 0.5 * area(box)) | (shared > 0.3 * np.maximum(area(box), area(truth)))
        # Smoke that goes with a fire is often left unboxed.
        apart = not sample.truth if name == "smoke" else not near(box, truth, 0.3).any()
        true, false = name == found.label and inside.any(), name in sample.labelled and apart
        labels.append(1 if true else 0 if false else UNKNOWN)
    return tuple(labels)


def crops_of(
    sample: Sample,
    detect: Callable[[Pixels], Detections],
    look_alikes: Sequence[Box],
    background: Callable[[], Sample],
    random: Random,
) -> Iterator[tuple[Pixels, Labels]]:
    """`background` gives a picture without fire, to paste a small flame or look-alike on."""
    source = read_picture(sample.path)
    pixels, (height, width) = _in_some_light(source.copy(), random), source.shape[:2]
    best = list(detect(pixels).scaled(1 / width, 1 / height))[:4]
    boxes = best[:1] + random.sample(best[1:], min(1, len(best[1:])))
    boxes += random.sample(list(sample.truth), min(1, len(sample.truth)))
    chosen = [(found.box, labels_of(sample, found)) for found in boxes]
    chosen += [(box, (0, UNKNOWN)) for box in random.sample(look_alikes, min(2, len(look_alikes)))]
    spot = look_alike(source, random)
    if not sample.truth and len(sample.labelled) == len(CLASSES) and random.random() < 0.5:
        chosen.append((tuple(spot), _NOTHING))
    for box, labels in chosen:
        if set(labels) != {UNKNOWN}:
            yield _mounted(pixels, np.multiply(box, (width, height) * 2), random), labels

    # A fire that has only just started has no smoke, glow or wreckage round it to give it away.
    flames = [box for box in sample.truth.of_classes({"fire"}).boxes if is_glowing(source, box)]
    flames = [box for box in flames if is_whole_flame(box)]
    for _ in range(_PASTES if flames else (not sample.truth) * (random.random() < 0.5)):
        canvas = _part_of(read_picture(background().path), random)
        cut = random.choice(flames) if flames else spot
        if (placed := paste(source, cut, canvas, np.zeros((0, 4)), random)) is not None:
            labels = (1, UNKNOWN) if flames else _NOTHING
            yield _mounted(_in_some_light(canvas, random), placed, random), labels


def _part_of(pixels: Pixels, random: Random) -> Pixels:
    side = max(1, round(min(pixels.shape[:2]) * random.uniform(0.3, 1)))
    top, left = (random.randint(0, length - side) for length in pixels.shape[:2])
    return resize(pixels[top : top + side, left : left + side], 256, 256).copy()


def _in_some_light(pixels: Pixels, random: Random) -> Pixels:
    if (draw := random.random()) < 0.2:
        pixels[:] = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
    elif draw < 0.4:
        random.choice([optics.infrared, optics.infrared, optics.darkness, optics.haze])(
            pixels, random
        )
    return pixels


def _mounted(pixels: Pixels, box: np.ndarray, random: Random) -> Pixels:
    """Perhaps turned or mirrored, and perhaps far away."""
    crop = crop_round(pixels, tuple(box))
    if random.random() < 0.35:
        side = random.randint(28, 80)
        optics.compress(small := resize(crop, side, side).copy(), random)
        crop = resize(small, *crop.shape[:2])
    crop = np.rot90(crop, random.randint(1, 3) * (random.random() < 0.2))
    return np.ascontiguousarray(crop[:, :: random.choice([1, -1])])
