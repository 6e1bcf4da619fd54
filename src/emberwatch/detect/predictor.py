"""Resize, network, box selection: the one path from pixels to boxes."""

from collections.abc import Callable

import numpy as np

from emberwatch.detect.decode import select_boxes
from emberwatch.detect.model_file import ModelInfo
from emberwatch.detect.resize import MULTIPLE, fit
from emberwatch.detections import Detections, Floats, Pixels
from emberwatch.errors import EmberwatchError

Backend = Callable[[Pixels], tuple[Floats, Floats]]
"""Runs a network on one resized picture, giving boxes (n, 4) and scores (n, classes)."""

MAX_SIZE = 4096


def check_size(size: int) -> int:
    if not MULTIPLE <= size <= MAX_SIZE:
        raise EmberwatchError(f"size must be from {MULTIPLE} to {MAX_SIZE} pixels, not {size}")
    return size


class Predictor:
    def __init__(
        self,
        backend: Backend,
        info: ModelInfo,
        size: int | None = None,
        confidence: float | None = None,
    ) -> None:
        if confidence is not None and not 0 <= confidence <= 1:
            raise EmberwatchError(f"confidence must be from 0 to 1, not {confidence}")
        self.info = info
        self.size = check_size(info.size if size is None else size)
        self._backend = backend
        self.thresholds = np.array(
            [info.thresholds[name] if confidence is None else confidence for name in info.classes],
            np.float32,
        )

    def __call__(self, pixels: Pixels) -> Detections:
        resized = fit(pixels, self.size)
        height, width = resized.shape[:2]
        return self.unscaled(resized).scaled(pixels.shape[1] / width, pixels.shape[0] / height)

    def unscaled(self, pixels: Pixels) -> Detections:
        """Look at a picture as it is. Its sides must divide by 32."""
        boxes, scores = self._backend(pixels)
        return select_boxes(boxes, scores, self.thresholds, self.info.classes, *pixels.shape[1::-1])
