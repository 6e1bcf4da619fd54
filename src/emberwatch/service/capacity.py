"""How many cameras this machine can watch, from the CPU that the real pipeline takes on it."""

import time
from fractions import Fraction
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.decoder import Decoder
from emberwatch.media.scenes import garden
from emberwatch.media.video import Video
from emberwatch.media.video_writer import write_video
from emberwatch.parallel import cores
from emberwatch.pipeline.frame_processor import FrameProcessor
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.pipeline import Pipeline

QUIET_SHARE = 0.7
"""Of the CPU, that quiet cameras may take. The rest is for looking closer."""
STREAMS = {"1080p": (1920, 1080, 4000), "720p": (1280, 720, 2000), "sub-stream": (640, 360, 500)}
"""Width, height and kbit/s."""
_RATE, _SECONDS, _LONGEST_SECONDS = 25, 4.04, 30
_MEASURED_CPU_SECONDS = 0.6
# These are measured on RTSP cameras by benchmarks/cameras.py; a file cannot show them.
_RECEIVING_MS, _RECEIVING_MS_A_MEGABIT = 0.9, 1.2
_CHECKS_MS_A_MEGAPIXEL = 1.1
_MAIN_STREAM_MB = 3
_SERVICE_MB, _CAMERA_MB, _MB_A_MEGAPIXEL = 420, 4, 7


class Capacity(NamedTuple):
    stream: str
    width: int
    height: int
    quiet_ms: float
    """Of CPU, each second."""
    attentive_ms: float
    cameras: int
    limited_by: str


def main_stream_share(width: int, height: int) -> float:
    """Of one core, that checking a pair's main stream takes in a view with people in it."""
    return _CHECKS_MS_A_MEGAPIXEL * width * height / 1e9


def render_stream(name: str, folder: Path) -> Path:
    """A calm garden in H.264, with the fine detail that makes a real camera's keyframes dear."""
    width, height, kilobits = STREAMS[name]
    random = np.random.default_rng(0)
    texture = cv2.GaussianBlur(random.normal(0, 22, (height, width, 3)), (0, 0), 1)
    scene = (cv2.resize(garden(), (width, height)) + texture).clip(0, 255).astype(np.uint8)
    # The buffer keeps a keyframe to about a third of the bits until the next, as cameras do.
    rate = f"bitrate={kilobits}:vbv-maxrate={kilobits}:vbv-bufsize={kilobits * 3 // 4}"
    options = {"preset": "superfast", "x264-params": f"{rate}:bframes=0:scenecut=0"}
    with write_video(path := folder / f"{name}.mp4", Fraction(_RATE), options) as video:
        for number in range(round(_SECONDS * _RATE)):
            pixels, band = scene.copy(), np.s_[height // 2 : height * 2 // 3]
            pixels[band] = np.roll(scene[band], 3 * number, axis=1)
            video.write(pixels, number / _RATE)
    return path


def measure(name: str, path: Path | str, pipeline: Pipeline) -> Capacity:
    with Video(Address.file(path)) as video:
        packets = list(takewhile(lambda packet: packet.time < _LONGEST_SECONDS, video.packets()))
    if video.seconds < 3:
        raise InputError(path, "at least 3 s of video are needed")

    def play(eager: bool) -> tuple[float, FrameProcessor]:
        sampler = FrameSampler(Decoder(video.coding))
        processor = pipeline.new_processor(pipeline.new_alarm())
        processor.eager = eager
        # A camera's first look is dearer than the later ones.
        list(processor.take(sampler, packets[:8]))
        started = time.process_time()
        list(processor.take(sampler, packets[8:]))
        return time.process_time() - started, processor

    def cost(eager: bool) -> float:
        runs: list[float] = []
        while sum(runs) < _MEASURED_CPU_SECONDS and len(runs) < 15:
            runs.append(play(eager)[0])
        return 1000 * float(np.median(runs)) / (packets[-1].time - packets[0].time)

    if not (frame := play(eager=False)[1].latest):
        raise InputError(path, "no frame could be decoded")
    looking, (width, height) = cost(eager=False), frame.size
    megabits = 8e-6 * sum(packet.data.size for packet in packets) / video.seconds
    quiet = looking + _RECEIVING_MS + _RECEIVING_MS_A_MEGABIT * megabits
    return _fitted(
        name, width, height, quiet, cost(eager=True) + quiet - looking, _megabytes(width, height)
    )


def paired(main: Capacity, sub: Capacity) -> Capacity:
    quiet = sub.quiet_ms + 1000 * main_stream_share(main.width, main.height)
    megabytes = _megabytes(sub.width, sub.height) + _MAIN_STREAM_MB
    name, attentive = f"{main.stream} with {sub.stream}", main.attentive_ms + sub.attentive_ms
    return _fitted(name, main.width, main.height, quiet, attentive, megabytes)


def _megabytes(width: int, height: int) -> float:
    return _CAMERA_MB + _MB_A_MEGAPIXEL * width * height / 1e6


def _fitted(
    name: str, width: int, height: int, quiet: float, attentive: float, megabytes: float
) -> Capacity:
    limits = {
        "CPU": QUIET_SHARE * 1000 * cores() / quiet,
        "memory": max(0, psutil.virtual_memory().available / 1e6 - _SERVICE_MB) / megabytes,
    }
    least = min(limits, key=limits.__getitem__)
    return Capacity(
        name, width, height, round(quiet, 1), round(attentive, 1), int(limits[least]), least
    )
