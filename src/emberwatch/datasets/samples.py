"""Labelled pictures, whatever format they came from."""

from dataclasses import dataclass
from pathlib import Path

from emberwatch.detections import Detections


@dataclass(frozen=True, eq=False)
class Sample:
    """A picture and its boxes, in fractions of its width and height.

    A class that is not in `labelled` may be in the picture without having a box.
    """

    path: Path
    truth: Detections
    labelled: frozenset[str]
