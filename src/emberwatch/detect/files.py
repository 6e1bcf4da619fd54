"""Running a detector over picture and video files, and saving copies with the boxes."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from PIL import Image

from emberwatch.address import Address
from emberwatch.detect.detector import Detector, Result
from emberwatch.detections import Detections, Pixels
from emberwatch.errors import InputError
from emberwatch.media.drawing import draw
from emberwatch.media.files import PICTURE_SUFFIXES, is_video, unused_path
from emberwatch.media.pictures import read_picture
from emberwatch.parallel import in_threads

_naming = Lock()


class Job(NamedTuple):
    source: str
    save: Path | None = None


Outcome = Iterable[Result | InputError]
"""One file's results, and last of all why it could not be read any further."""


def detect_files(jobs: Iterable[Job], detector: Detector, threads: int = 1) -> Iterator[Outcome]:
    """In order. Pictures, and the frames of a video, are looked at side by side on `threads`."""
    for videos, group in groupby(jobs, lambda job: is_video(job.source)):
        if videos:
            yield from (_detect_video(job, detector, threads) for job in group)
        else:
            yield from in_threads(partial(_detect_picture, detector=detector), group, threads)


def _detect_picture(job: Job, detector: Detector) -> Outcome:
    try:
        detections, size = detector.read(job.source)
        if save := job.save:
            suffix = save.suffix if save.suffix.lower() in PICTURE_SUFFIXES else ".png"
            drawn = Image.fromarray(draw(read_picture(job.source), detections))
            with _naming:
                (target := unused_path(save.with_suffix(suffix))).touch()
            drawn.save(target)
    except InputError as error:
        return [error]
    return [Result(0, 0.0, *size, detections)]


def _detect_video(job: Job, detector: Detector, threads: int) -> Iterator[Result | InputError]:
    # Loading FFmpeg would add a tenth to the time that one picture takes.
    from emberwatch.media.video import Video
    from emberwatch.media.video_writer import write_video

    def look(frame: tuple[float, Pixels]) -> tuple[float, Pixels, Detections]:
        return *frame, detector(frame[1])

    try:
        with Video(Address.file(job.source), threads) as video, ExitStack() as stack:
            target = job.save and unused_path(job.save.with_suffix(".mp4"))
            copy = stack.enter_context(write_video(target, video.rate)) if target else None
            frames = ((frame.time, frame.pixels()) for frame in video.frames())
            for number, (time, pixels, detections) in enumerate(in_threads(look, frames, threads)):
                if copy:
                    copy.write(draw(pixels, detections), time)
                yield Result(number, time, pixels.shape[1], pixels.shape[0], detections)
    except InputError as error:
        yield error
