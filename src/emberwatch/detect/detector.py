"""The public `Detector`."""

from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from emberwatch.detect.backends import fastest_backend, open_session
from emberwatch.detect.model_file import SHIPPED_MODEL, read_metadata
from emberwatch.detect.predictor import Predictor
from emberwatch.detect.second_look import SecondLook
from emberwatch.detect.tiles import detect_in_tiles
from emberwatch.detections import Detections, Pixels
from emberwatch.errors import EmberwatchError
from emberwatch.media.pictures import read_reduced, to_pixels


class Detector(Predictor):
    """Finds fire and smoke in pictures. One instance may be shared between threads.

    Args:
        model: A file from `emberwatch export`. The shipped model by default.
        size: The longer side at which pictures are looked at. The model's own by default.
        confidence: The lowest score to report. The model's own for each class by default.
        backend: `"openvino"` or `"onnxruntime"`. The fastest on this machine by default.
        threads: CPU threads for one picture. All cores by default.
        tiles: Also look at a large picture tile by tile, for what is too small to see in the whole.
        second_look: Multiply scores by a stronger network's belief in the best boxes. By default,
            only with the shipped model.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        size: int | None = None,
        confidence: float | None = None,
        backend: str | None = None,
        threads: int | None = None,
        tiles: bool = False,
        second_look: bool | None = None,
    ) -> None:
        path = SHIPPED_MODEL if model is None else Path(model)
        self.backend = backend or fastest_backend()
        session = open_session(path, self.backend, threads)
        super().__init__(session, read_metadata(path, session.metadata)[0], size, confidence)
        self.device = session.device
        self.tiles = tiles
        wanted = model is None if second_look is None else second_look
        self._second_look = SecondLook(threads=threads) if wanted else None

    def __call__(self, picture: Pixels | Image.Image | str | PathLike[str]) -> Detections:
        """Boxes in pixels of the upright picture: an RGB uint8 array, a PIL image or a path."""
        if isinstance(picture, np.ndarray):
            return self._look(_checked(picture))
        if isinstance(picture, Image.Image):
            return self._look(to_pixels(picture))
        return self.read(picture)[0]

    def read(self, path: str | PathLike[str]) -> tuple[Detections, tuple[int, int]]:
        """A picture file's boxes, and its width and height."""
        pixels, (width, height) = read_reduced(path, None if self.tiles else self.size)
        found = self._look(pixels).scaled(width / pixels.shape[1], height / pixels.shape[0])
        return found, (width, height)

    def _look(self, pixels: Pixels) -> Detections:
        look = super().__call__
        found = detect_in_tiles(look, pixels, self.size) if self.tiles else look(pixels)
        if found and self._second_look:
            found = self._second_look.rescored(pixels, found)
            return found.select(found.scores >= self.thresholds[found.class_ids])
        return found


def _checked(array: Pixels) -> Pixels:
    grey_or_colour = array.ndim == 2 or array.shape[2:] in ((3,), (4,))
    if array.dtype != np.uint8 or not grey_or_colour or not array.size:
        raise EmberwatchError(
            f"expected RGB uint8 pixels, (height, width, 3); got {array.dtype} {array.shape}"
        )
    return array if array.shape[2:] == (3,) else to_pixels(Image.fromarray(array))
