"""Listening to one stream for a few seconds, and what that shows of it."""

import time
from threading import Event
from typing import NamedTuple

import numpy as np

from emberwatch.address import Address
from emberwatch.config.pins import Pins
from emberwatch.config.settings import CameraSettings
from emberwatch.errors import InputError
from emberwatch.media import tls
from emberwatch.media.decoder import Coding, Decoder, Packet
from emberwatch.media.live import arrivals, connect
from emberwatch.media.video import TIMEOUT_SECONDS, Video
from emberwatch.pipeline.frame_processor import AnalysedFrame
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.health import CAUSES, Health
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.rhythm import SLOW_SECONDS
from emberwatch.service.watchdog import UNDECODABLE

_LISTEN_SECONDS = (5.0, 12.0)


class Trial(NamedTuple):
    coding: Coding
    frame: AnalysedFrame
    cpu_share: float
    """Of one core, that watching it takes while it is quiet."""
    keyframe_seconds: float | None
    """The longest gap, if two came."""
    blindness: str | None

    def __str__(self) -> str:
        return "{} at {}x{}".format(self.coding.codec.name, *self.frame.size)


def try_stream(
    address: Address, camera: CameraSettings, pipeline: Pipeline, pins: Pins, hardware: str | None
) -> Trial:
    timeout, pin = SLOW_SECONDS if address.http else TIMEOUT_SECONDS, None
    if address.scheme in tls.SCHEMES:
        pin = tls.check_certificate(address, pins.known.get(address.origin), timeout)
    with connect(address, timeout, pin) as video:
        packets, video.coding.hardware = _listen(video), hardware
    keyframes = [index for index, packet in enumerate(packets) if packet.keyframe]
    health = Health(camera.ignore_faults)
    sampler = FrameSampler(Decoder(video.coding))
    processor = pipeline.new_processor(pipeline.new_alarm(), health)
    warm = keyframes[1] if len(keyframes) > 2 else len(packets) // 3
    list(processor.take(sampler, packets[: warm + 1]))
    started = time.thread_time()
    list(processor.take(sampler, packets[warm + 1 :]))
    used = time.thread_time() - started
    list(processor.process(sampler.finish()))
    if not processor.latest:
        raise InputError(address.shown, UNDECODABLE)
    share = used / max(packets[-1].time - packets[warm].time, 1)
    gaps = np.diff([packets[index].time for index in keyframes])
    blindness = "it has no detail: is the lens covered?" if health.blank else None
    blindness = CAUSES["no_signal"] if health.card else blindness
    return Trial(
        video.coding, processor.latest, share, gaps.max() if gaps.size else None, blindness
    )


def _listen(video: Video) -> list[Packet]:
    packets, keyframes, start = [], 0, time.monotonic()
    for packet in arrivals(video, Event()) if video.address.live else video.packets():
        if packet:
            packets.append(packet)
            keyframes += packet.keyframe
        seconds = time.monotonic() - start if video.address.live else video.seconds
        if seconds > _LISTEN_SECONDS[keyframes < 3]:
            break
    return packets
