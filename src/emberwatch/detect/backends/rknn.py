"""Rockchip's NPU, through rknn-toolkit-lite2. It has run only against a stand-in."""

from pathlib import Path
from threading import Lock

import numpy as np
from rknnlite.api import RKNNLite

from emberwatch.detections import Floats, Pixels
from emberwatch.errors import InputError, require_file
from emberwatch.media.scaling import resize
from emberwatch.structured import read_json

_PADDING = 114


class Session:
    """The graph has one shape, and its thresholds and classes are in a JSON file beside it."""

    device = "NPU"

    def __init__(self, path: Path) -> None:
        require_file(description := path.with_suffix(".json"))
        try:
            said = read_json(description)
            self.metadata, self._width, self._height = said["metadata"], *map(int, said["shape"])
        except (KeyError, TypeError, ValueError):
            raise InputError(description, "not from `emberwatch export --for rk3588`") from None
        self._path, self._lock, self._runtime = path, Lock(), RKNNLite()
        if self._runtime.load_rknn(str(path)) or self._runtime.init_runtime():
            raise InputError(path, "the NPU did not take it; convert it for this board's runtime")

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        """A picture of another shape is shrunk to fit, if need be, and padded."""
        height, width = pixels.shape[:2]
        scale = min(1, self._width / width, self._height / height)
        across, down = round(width * scale), round(height * scale)
        batch = np.full((1, self._height, self._width, 3), _PADDING, np.uint8)
        batch[0, :down, :across] = resize(pixels, across, down)
        with self._lock:
            outputs = self._runtime.inference(inputs=[batch], data_format=["nhwc"])
        if not outputs:
            raise InputError(self._path, "the NPU gave no answer")
        boxes = outputs[0].reshape(-1, 4)
        return boxes / scale, outputs[1].reshape(len(boxes), -1)
