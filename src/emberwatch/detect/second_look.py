"""A stronger network's opinion of one box: it sees a small crop round it."""

from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from emberwatch.detections import Box, Detection, Detections, Floats, Pixels
from emberwatch.errors import require_file
from emberwatch.media.scaling import resize

SHIPPED_SECOND_LOOK = Path(__file__).with_name("second_look.onnx")
CLASSES = ("fire", "smoke")
SIDE = 112
_CONTEXT = 1.6
_SMALL_CONTEXT, _SMALL_SHARE = 2.5, 1 / 9
_LEAST_PIXELS = 28
_MOST_BOXES = 3
_FEATURES = b"/1/1.0/BatchNormalization_output_0"
"""What the head is given: DINOv2's features, standardised over the training crops."""


def _with_output(model: bytes, name: bytes) -> bytes:
    """Protobuf merges what is appended: here `graph { output { name } }`, by field numbers."""
    for number in (1, 12, 7):
        name = bytes([number << 3 | 2, len(name)]) + name
    return model + name


def crop_round(pixels: Pixels, box: Box) -> Pixels:
    """A square with the box in it. A small box gets more of its surroundings."""
    size, (start, end) = np.array(pixels.shape[1::-1]), np.reshape(box, (2, 2))
    longer = (end - start).max()
    small = min(_SMALL_CONTEXT * longer, _SMALL_SHARE * size.max())
    sides = np.minimum(round(max(_CONTEXT * longer, small, _LEAST_PIXELS)), size)
    left, top = ((start + end - sides) / 2).clip(0, size - sides).astype(int)
    return resize(pixels[top : top + sides[1], left : left + sides[0]], SIDE, SIDE)


class SecondLook:
    """Threads may share it. It loads when it is first asked, as most pictures never need it."""

    def __init__(self, model: Path = SHIPPED_SECOND_LOOK, threads: int | None = None) -> None:
        require_file(model)
        self._model, self._threads = model, threads
        self._session: Any = None
        self._lock = Lock()

    def load(self) -> Any:
        with self._lock:
            if self._session is None:
                from emberwatch.detect.backends.onnxruntime import load

                # OpenVINO is no faster on this network, and takes seconds to compile it.
                model = _with_output(self._model.read_bytes(), _FEATURES)
                self._session = load(model, self._threads, ["CPUExecutionProvider"])
        return self._session

    def describe(self, crop: Pixels, label: str) -> tuple[float, Floats]:
        """Its belief in `label`, and features of length 1 by which crops can be compared."""
        beliefs, (features,) = self.load().run(None, {"crop": crop[None]})
        return float(beliefs[0, CLASSES.index(label)]), features / np.linalg.norm(features)

    def belief(self, pixels: Pixels, found: Detection) -> float:
        """From 0 to 1, that the box holds what its label says. It is 1 for an unknown class."""
        if found.label not in CLASSES:
            return 1.0
        return self.describe(crop_round(pixels, found.box), found.label)[0]

    def rescored(self, pixels: Pixels, found: Detections) -> Detections:
        """Scores times beliefs. Once one box is believed, that goes for the weaker ones too."""
        beliefs: list[float] = []
        for detection in list(found)[:_MOST_BOXES]:
            beliefs.append(self.belief(pixels, detection))
            if beliefs[-1] > 0.5:
                break
        factors = beliefs + [max(beliefs, default=1)] * (len(found) - len(beliefs))
        found = replace(found, scores=found.scores * np.array(factors, np.float32))
        return found.select(np.argsort(-found.scores, kind="stable"))
