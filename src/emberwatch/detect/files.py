"""Running a detector over a picture or video file, and saving a copy with the boxes."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from emberwatch.detect.predictor import Predictor
from emberwatch.detections import Detections
from emberwatch.media.address import Address
from emberwatch.media.drawing import draw
from emberwatch.media.files import PICTURE_SUFFIXES, is_video, unused_path
from emberwatch.media.pictures import read_picture


class Result(NamedTuple):
    frame: int
    time: float
    width: int
    height: int
    detections: Detections

    def to_json(self) -> dict[str, Any]:
        plain = {"time": round(self.time, 3), "detections": self.detections.to_json()}
        return self._asdict() | plain


def detect_file(source: str, predict: Predictor, save: Path | None = None) -> Iterator[Result]:
    if is_video(source):
        yield from _detect_video(source, predict, save)
        return
    pixels = read_picture(source)
    detections = predict(pixels)
    if save:
        suffix = save.suffix if save.suffix.lower() in PICTURE_SUFFIXES else ".png"
        Image.fromarray(draw(pixels, detections)).save(unused_path(save.with_suffix(suffix)))
    yield Result(0, 0.0, pixels.shape[1], pixels.shape[0], detections)


def _detect_video(source: str, predict: Predictor, save: Path | None) -> Iterator[Result]:
    # Loading FFmpeg would add a tenth to the time that one picture takes.
    from emberwatch.media.video import Video
    from emberwatch.media.video_writer import write_video

    with Video(Address.file(source), threads=0) as video, ExitStack() as stack:
        copy = (
            stack.enter_context(write_video(unused_path(save.with_suffix(".mp4")), video.rate))
            if save
            else None
        )
        for number, frame in enumerate(video.frames()):
            pixels = frame.pixels()
            detections = predict(pixels)
            if copy:
                copy.write(draw(pixels, detections), frame.time)
            yield Result(number, frame.time, pixels.shape[1], pixels.shape[0], detections)
