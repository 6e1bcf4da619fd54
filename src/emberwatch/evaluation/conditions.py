"""Clips as other cameras would show them: at night, mounted otherwise, far away, or seldom."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from emberwatch.address import Address
from emberwatch.detections import Pixels
from emberwatch.media.scaling import resize
from emberwatch.media.scenes import garden
from emberwatch.media.video import Video
from emberwatch.pipeline.frame_processor import Retouch
from emberwatch.pipeline.frame_sampler import Sample
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import replay

_WIDTH, _HEIGHT = 1920, 1080
_SLOW_SECONDS, _LEAST_PICTURES = 5, 12

Condition = Callable[[Pipeline, float, Path], list[float]]
"""Takes a pipeline, a sensitivity and a clip, and gives the times of the alarms."""


def grey(pixels: Pixels, _: float) -> Pixels:
    return np.asarray(cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def _turned(quarters: int, pixels: Pixels, _: float) -> Pixels:
    return np.ascontiguousarray(np.rot90(pixels, quarters))


def _half_width(pixels: Pixels, _: float) -> Pixels:
    return resize(pixels, max(1, pixels.shape[1] // 2), pixels.shape[0])


@cache
def _backdrop() -> Pixels:
    return resize(garden(), _WIDTH, _HEIGHT)


def _far_away(share: float, pixels: Pixels, _: float) -> Pixels:
    """In a rendered garden, which has no fire of its own."""
    scale = min(share * _WIDTH / pixels.shape[1], 0.6 * _HEIGHT / pixels.shape[0])
    width, height = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    frame, left, top = _backdrop().copy(), _WIDTH // 5, _HEIGHT // 3
    frame[top : top + height, left : left + width] = resize(pixels, width, height)
    return frame


def _retouched(retouch: Retouch, pipeline: Pipeline, sensitivity: float, path: Path) -> list[float]:
    result = replay(path, pipeline, sensitivity, retouch)
    if result.damage:
        raise result.damage
    return [incident.alarm for incident in result.incidents]


def _seldom(pipeline: Pipeline, sensitivity: float, path: Path) -> list[float]:
    """The clip loops for a minute, or plays once if it is longer."""
    with Video(Address.file(path)) as video:
        seconds = max(packet.time for packet in video.packets()) or 1
    times = np.arange(max(_LEAST_PICTURES, seconds // _SLOW_SECONDS + 1)) * _SLOW_SECONDS
    waiting, frames = sorted(times.tolist(), key=lambda time: time % seconds), {}
    with Video(Address.file(path)) as video:
        for frame in video.frames():
            while waiting and frame.time >= waiting[0] % seconds:
                frames[waiting.pop(0)] = frame
    alarm = pipeline.new_alarm()
    alarm.tracker.sensitivity = sensitivity
    processor, alarms = pipeline.new_processor(alarm), []
    for time, frame in sorted(frames.items()):
        processor.rhythm.add(0, time)
        findings = processor.process([Sample(frame._replace(time=time))])
        alarms += [time for found in findings if found.transition.kind == "alarm"]
    return alarms


CONDITIONS: dict[str, Condition] = {
    "grey": partial(_retouched, grey),
    "sideways": partial(_retouched, partial(_turned, 1)),
    "upside-down": partial(_retouched, partial(_turned, 2)),
    "half-width": partial(_retouched, _half_width),
    "third": partial(_retouched, partial(_far_away, 1 / 3)),
    "sixth": partial(_retouched, partial(_far_away, 1 / 6)),
    "every-5-s": _seldom,
}
