"""A camera's memory of the things that people have told it are no fire."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from emberwatch.detect.second_look import SIDE, SecondLook, crop_round
from emberwatch.detections import Box, Detection, Floats, Pixels, area, near
from emberwatch.media.pictures import to_jpeg

NEAR_MARGIN = 0.5
LEAST_LIKENESS = 0.7
_GROWTH = 1.5
_BELIEF_RISE = 0.15
_BELIEFS, _LIKENESS_NEEDED = (0.8, 1.0), (LEAST_LIKENESS, 0.85)
"""The more that something looks like fire, the closer it must be to what was learned."""
_COLUMNS = 12


class Example(NamedTuple):
    label: str
    box: Box
    """In fractions of the view."""


@dataclass(frozen=True)
class Memory:
    """It holds crops rather than features, so that it suits any second look."""

    examples: list[Example]
    sheet: bytes
    """A JPEG of the examples' crops, row by row."""
    likeness: dict[str, float]
    """For each label, the cosine to its nearest example from which a crop is the same thing."""

    @classmethod
    def of(
        cls, examples: list[Example], crops: Sequence[Pixels], likeness: dict[str, float]
    ) -> "Memory":
        columns = min(_COLUMNS, len(crops))
        padded = [*crops, *[np.zeros_like(crops[0])] * (-len(crops) % columns)]
        rows = [np.hstack(padded[i : i + columns]) for i in range(0, len(padded), columns)]
        return cls(examples, to_jpeg(np.vstack(rows), quality=97), likeness)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Memory":
        examples = [Example(*example) for example in saved["examples"]]
        return cls(examples, base64.b64decode(saved["sheet"]), saved["likeness"])

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"sheet": base64.b64encode(self.sheet).decode()}

    def crops(self) -> Pixels:
        sheet = np.asarray(cv2.imdecode(np.frombuffer(self.sheet, np.uint8), cv2.IMREAD_COLOR_RGB))
        tiles = sheet.reshape(len(sheet) // SIDE, SIDE, -1, SIDE, 3).swapaxes(1, 2)
        return tiles.reshape(-1, SIDE, SIDE, 3)[: len(self.examples)]


class LookAlikes:
    """Each look is judged afresh, so a fire at a look-alike's place is seen as soon as any."""

    def __init__(self, memory: Memory, second_look: SecondLook) -> None:
        self._memory, self._second_look = memory, second_look
        self._labels = np.array([example.label for example in memory.examples])
        self._boxes = np.array([example.box for example in memory.examples])

    @cached_property
    def _described(self) -> tuple[Floats, Floats]:
        described = map(self._second_look.describe, self._memory.crops(), self._labels)
        beliefs, features = zip(*described, strict=True)
        return np.array(beliefs), np.array(features)

    def recognise(self, pixels: Pixels, sharper: Pixels | None, found: Detection) -> bool:
        """Whether it is where an example was, hardly larger or more like fire, and looks alike."""
        box = np.array([found.box])
        here = (self._labels == found.label) & near(box, self._boxes, NEAR_MARGIN)[0]
        if not here.any() or area(box) > _GROWTH * area(self._boxes[here]).max():
            return False
        crop = crop_round(pixels, found.scaled(*pixels.shape[1::-1]).box)
        belief, features = self._second_look.describe(crop, found.label)
        if sharper is not None:
            in_detail = self._second_look.belief(sharper, found.scaled(*sharper.shape[1::-1]))
            belief = max(belief, in_detail)
        beliefs, known = self._described
        needed = np.interp(belief, _BELIEFS, _LIKENESS_NEEDED)
        return bool(
            belief <= beliefs[here].max() + _BELIEF_RISE
            and (known[here] @ features).max() >= max(needed, self._memory.likeness[found.label])
        )
