"""The public `Detector`."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from emberwatch.address import Address
from emberwatch.detect.backends import backend_for, open_session
from emberwatch.detect.model_file import SHIPPED_MODEL, read_metadata
from emberwatch.detect.predictor import Predictor
from emberwatch.detect.second_look import SecondLook
from emberwatch.detect.tiles import detect_in_tiles
from emberwatch.detections import Detections, Pixels
from emberwatch.errors import EmberwatchError, require_type
from emberwatch.media.pictures import read_reduced, to_pixels
from emberwatch.parallel import cores, in_threads

Picture = Pixels | Image.Image | str | PathLike[str]


class Result(NamedTuple):
    """What one frame shows. `time` is in seconds from the start."""

    frame: int
    time: float
    width: int
    height: int
    detections: Detections

    def to_json(self) -> dict[str, Any]:
        plain = {"time": round(self.time, 3), "detections": self.detections.to_json()}
        return self._asdict() | plain


class Detector(Predictor):
    """Finds fire and smoke in pictures. One instance may be shared between threads.

    Args:
        model: A file from `emberwatch export`. The shipped model by default.
        size: The longer side at which pictures are looked at. The model's own by default.
        confidence: The lowest score to report. The model's own for each class by default.
        backend: `"openvino"` or `"onnxruntime"`. The fastest for the file by default.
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
        require_type("model", model, "a path", str, PathLike, NoneType)
        require_type("size", size, "a whole number", Integral, NoneType)
        require_type("threads", threads, "a whole number", Integral, NoneType)
        require_type("confidence", confidence, "a number", Real, NoneType)
        path = SHIPPED_MODEL if model is None else Path(model)
        self.backend = backend_for(path, backend)
        session = open_session(path, self.backend, threads)
        super().__init__(session, read_metadata(path, session.metadata)[0], size, confidence)
        self.device = session.device
        self.tiles = tiles
        wanted = model is None if second_look is None else second_look
        self._second_look = SecondLook(threads=threads) if wanted else None

    def __call__(self, picture: Picture) -> Detections:
        """Boxes in pixels of the upright picture: an RGB uint8 array, a PIL image or a path."""
        if isinstance(picture, np.ndarray):
            return self._look(_checked(picture))
        if isinstance(picture, Image.Image):
            return self._look(to_pixels(picture))
        kinds = "a path, a PIL image or an RGB array (for several, use `batch`)"
        require_type("picture", picture, kinds, str, PathLike)
        return self.read(picture)[0]

    def batch(self, pictures: Iterable[Picture]) -> list[Detections]:
        """In order, side by side on every core. They may differ in size."""
        one_array = isinstance(pictures, np.ndarray) and pictures.shape[2:] in ((), (3,), (4,))
        if one_array or isinstance(pictures, str | bytes) or not isinstance(pictures, Iterable):
            raise EmberwatchError("`batch` takes several pictures; for one, call the detector")
        return list(in_threads(self, pictures, cores()))

    def video(self, source: str | PathLike[str] | int, every: float = 0) -> Iterator[Result]:
        """A file's, a stream's or a webcam's frames, at least `every` seconds apart.

        A live source's frames are skipped while they are over a second late.
        """
        require_type("source", source, "a path, a URL or a webcam's number", str, PathLike, int)
        require_type("every", every, "a number", Real)
        if isinstance(source, PathLike):
            return self._video(Address.file(Path(source)), every)
        return self._video(Address.parse(str(source)), every)

    def _video(self, address: Address, every: float) -> Iterator[Result]:
        from emberwatch.media.live import connect, live_frames
        from emberwatch.media.video import Video

        def due(frames: Iterable[Any]) -> Iterator[tuple[int, float, Pixels]]:
            last = -math.inf
            for number, frame in enumerate(frames):
                if frame and frame.time - last >= every - 1e-6:
                    yield number, (last := frame.time), frame.pixels()

        def look(each: tuple[int, float, Pixels]) -> Result:
            number, time, pixels = each
            return Result(number, time, pixels.shape[1], pixels.shape[0], self(pixels))

        with connect(address) if address.live else Video(address, threads=0) as video:
            if address.live:
                yield from map(look, due(live_frames(video)))
            else:
                yield from in_threads(look, due(video.frames()), cores())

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
