"""From a camera's false alarms to a memory of their look-alikes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emberwatch.detect.second_look import CLASSES, crop_round
from emberwatch.detections import Detection, Floats, Pixels, iou, near
from emberwatch.errors import InputError
from emberwatch.media.clip_recorder import BEFORE_SECONDS
from emberwatch.media.clips import keyframes
from emberwatch.media.pictures import read_picture
from emberwatch.parallel import on_spare_cpu
from emberwatch.pipeline.frame_sampler import UNSEEN_SECONDS
from emberwatch.pipeline.look_alikes import LEAST_LIKENESS, NEAR_MARGIN, Example, Memory
from emberwatch.pipeline.pipeline import Pipeline

_KEYFRAMES, _BOXES_A_FRAME = 160, 3
_MARGIN_SECONDS = 10.0
_MOST_EXAMPLES, _MOST_PLACES = 96, 4
_SAME_PLACE_IOU = 0.2
_SPREAD, _MOST_LIKENESS = 2.5, 0.93
"""A look-alike may differ by this many times as much as its incidents did from one another."""


class Marked(NamedTuple):
    """What was recorded of an incident that a person has judged."""

    id: int
    clip: Path
    lead_up_seconds: float
    frame: Path
    boxes: list[Detection]
    """Those of the alarm's `frame`, in fractions. The person was shown them."""

    @property
    def alarm(self) -> float:
        """In its clip, which may begin later than this supposes."""
        return BEFORE_SECONDS + self.lead_up_seconds


class _Crop(NamedTuple):
    incident: int
    example: Example
    pixels: Pixels
    features: Floats


def memorise(incidents: Sequence[Marked], pipeline: Pipeline) -> Memory | None:
    """Only what comes back in another incident is kept, so one wrong mark teaches nothing."""
    count = _KEYFRAMES // len(incidents)
    found = on_spare_cpu(lambda incident: list(_crops(incident, count, pipeline)), incidents)
    crops = list(chain.from_iterable(found))
    if not crops:
        return None
    features = np.array([crop.features for crop in crops])
    owners, labels = (
        np.array([c.incident for c in crops]),
        np.array([c.example.label for c in crops]),
    )
    alike = features @ features.T * (labels[:, None] == labels)
    nearest = (alike * (owners[:, None] != owners)).max(axis=1)
    kept = np.flatnonzero(nearest >= LEAST_LIKENESS)
    if not len(kept):
        return None
    likeness = {
        str(label): min(1 - _SPREAD * (1 - np.median(own).item()), _MOST_LIKENESS)
        for label in set(labels[kept])
        for own in [nearest[kept][labels[kept] == label]]
    }
    spots = places([crops[index].example for index in kept])
    kept = np.array([i for i in kept if any(_is_at(crops[i].example, spot) for spot in spots)])
    # The most typical first, and then always the one that is least like those before it.
    chosen = [kept[nearest[kept].argmax()]]
    while len(chosen) < min(len(kept), _MOST_EXAMPLES):
        kept_yet = np.setdiff1d(kept, chosen)
        chosen.append(kept_yet[alike[np.ix_(kept_yet, chosen)].max(axis=1).argmin()])
    return Memory.of(
        [crops[i].example for i in chosen], [crops[i].pixels for i in chosen], likeness
    )


def places(examples: Sequence[Example]) -> list[Example]:
    """A few of them that stand for where the others are, commonest first."""
    left, found = list(examples), list[Example]()
    while left and len(found) < _MOST_PLACES:
        overlaps = _overlaps(left, left)
        found.append(left[best := int(overlaps.sum(axis=1).argmax())])
        left = [e for e, fit in zip(left, overlaps[best], strict=True) if fit < _SAME_PLACE_IOU]
    return found


def without(memory: Memory, unwanted: Sequence[Example]) -> Memory | None:
    """What is left of it, once the examples at those places are taken out."""
    kept = np.flatnonzero(_overlaps(memory.examples, unwanted).max(axis=1) < _SAME_PLACE_IOU)
    examples = [memory.examples[index] for index in kept]
    return Memory.of(examples, list(memory.crops()[kept]), memory.likeness) if examples else None


def _overlaps(these: Sequence[Example], those: Sequence[Example]) -> Floats:
    same_label = np.array([[a.label == b.label for b in those] for a in these])
    return iou(np.array([e.box for e in these]), np.array([e.box for e in those])) * same_label


def _is_at(example: Example, place: Example) -> bool:
    boxes = np.array([example.box]), np.array([place.box])
    return example.label == place.label and near(*boxes, NEAR_MARGIN).item()


def _crops(incident: Marked, count: int, pipeline: Pipeline) -> Iterator[_Crop]:
    for pixels, boxes in _frames(incident, count, pipeline):
        for found in [each for each in boxes if each.label in CLASSES][:_BOXES_A_FRAME]:
            crop = crop_round(pixels, found.scaled(*pixels.shape[1::-1]).box)
            features = pipeline.second_look.describe(crop, found.label)[1]
            yield _Crop(incident.id, Example(found.label, found.box), crop, features)


def _frames(
    incident: Marked, count: int, pipeline: Pipeline
) -> Iterator[tuple[Pixels, list[Detection]]]:
    """Only near the alarm, in time and place: that is what the person was shown."""
    with suppress(InputError):
        yield read_picture(incident.frame), incident.boxes
    shown = np.array([found.box for found in incident.boxes]).reshape(-1, 4)
    processor = pipeline.new_processor(pipeline.new_alarm())
    since = min(BEFORE_SECONDS, incident.alarm) - UNSEEN_SECONDS
    for frame in keyframes(incident.clip, since, incident.alarm + _MARGIN_SECONDS, count):
        pixels, found = processor.detect(frame)
        yield pixels, list(found.select(np.asarray(near(found.boxes, shown, 0).any(axis=1))))
