"""Trying each camera and notifier, and saying what to fix."""

import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Literal, NamedTuple

import numpy as np

from emberwatch.config.settings import CameraSettings, NotifierSettings, Settings
from emberwatch.config.warnings import warnings_of
from emberwatch.errors import InputError
from emberwatch.media.decoder import Decoder, Packet
from emberwatch.media.live import arrivals, connect
from emberwatch.media.video import TIMEOUT_SECONDS, Video
from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import DeliveryError, make_notifier
from emberwatch.panel.changes import timestamp
from emberwatch.parallel import cores
from emberwatch.pipeline.frame_sampler import UNSEEN_SECONDS, FrameSampler
from emberwatch.pipeline.health import CAUSES, Health
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.rhythm import SLOW_SECONDS
from emberwatch.service.capacity import QUIET_SHARE

_LISTEN_SECONDS = (5.0, 12.0)
_ADVICE = {
    "401": "the user or password is wrong",
    "403": "this user may not watch the stream",
    "404": "the path after the host is wrong; the camera's manual has it",
    "refused": "check the port, and that the stream is switched on in the camera",
    "resolve": "check the host name",
    "no video is arriving": "check the address, and that this machine can reach the camera",
}


class Check(NamedTuple):
    subject: str
    result: Literal["ok", "warning", "failed"]
    message: str
    cpu_share: float = 0
    """Of one core, that the camera takes while it is quiet."""


def examine(settings: Settings) -> Iterator[Check]:
    pipeline, needed = Pipeline(settings.model, settings.size, threads=1), 0.0
    with ThreadPoolExecutor(16) as pool:
        notifiers = pool.map(try_notifier, settings.notifiers)
        for check in pool.map(lambda camera: try_camera(camera, pipeline), settings.cameras):
            needed += check.cpu_share
            yield check
        yield from notifiers
    if not settings.cameras:
        yield Check("cameras", "failed", "there are none; add one under `cameras`")
    for warning in warnings_of(settings.notifiers, settings.cameras):
        yield Check("notifiers", "warning", warning)
    if settings.damage:
        yield Check("data folder", "failed", str(settings.damage))
    if settings.heartbeat:
        try:
            Endpoint("heartbeat", settings.heartbeat.get_secret_value()).request("GET")
            yield Check("heartbeat", "ok", "it answered")
        except (DeliveryError, InputError) as error:
            yield Check("heartbeat", "failed", getattr(error, "cause", str(error)))
    yield check_cpu(needed, cores())
    yield _check_folder(settings)


def check_cpu(needed: float, available: int) -> Check:
    message = f"quiet cameras need about {needed:.2f} of {available} cores"
    if needed < QUIET_SHARE * available:
        return Check("CPU", "ok", message)
    advice = "too little is left to look closer; use sub-streams, or keyframes every 2 s"
    return Check("CPU", "failed", f"{message}, so {advice}")


def _check_folder(settings: Settings) -> Check:
    folder = settings.data_dir.absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Check("data folder", "failed", f"{existing} is not a folder that can be written to")
    free = shutil.disk_usage(existing).free / 1e9
    return Check("data folder", "ok" if free > 1 else "warning", f"{free:.1f} GB free")


def try_notifier(settings: NotifierSettings) -> Check:
    subject, cause = f"notifier {settings.name}", "this is a test, and there is no fire"
    try:
        notifier = make_notifier(settings)
    except InputError as error:
        return Check(subject, "failed", error.cause)
    try:
        notifier.start(None)
        event = {"event": "test", "camera": None, "cause": cause, "time": timestamp(time.time())}
        notifier.send(event, None)
    except DeliveryError as error:
        return Check(subject, "failed", f"{error}; check its URL, user and password")
    finally:
        notifier.close()
    return Check(subject, "ok", "it took a test message")


def try_camera(settings: CameraSettings, pipeline: Pipeline) -> Check:
    subject, address = f"camera {settings.name}", settings.address()
    try:
        with connect(address, SLOW_SECONDS if address.http else TIMEOUT_SECONDS) as video:
            packets = _listen(video)
    except InputError as error:
        hints = [text for sign, text in _ADVICE.items() if sign in error.cause]
        return Check(subject, "failed", ": ".join([str(error), *hints[:1]]))
    keyframes = [index for index, packet in enumerate(packets) if packet.keyframe]
    health = Health(settings.ignore_faults)
    sampler = FrameSampler(Decoder(video.coding))
    processor = pipeline.new_processor(pipeline.new_alarm(), health)
    warm = keyframes[1] if len(keyframes) > 2 else len(packets) // 3
    list(processor.take(sampler, packets[: warm + 1]))
    started = time.thread_time()
    list(processor.take(sampler, packets[warm + 1 :]))
    used = time.thread_time() - started
    list(processor.process(sampler.finish()))
    if not processor.latest:
        return Check(subject, "failed", "no frame could be decoded; set it to H.264 or H.265")

    share = used / max(packets[-1].time - packets[warm].time, 1)
    gaps = np.diff([packets[index].time for index in keyframes])
    message = "{} at {}x{}".format(video.coding.codec.name, *processor.latest.size)
    if health.card:
        return Check(subject, "failed", f"{message}, but {CAUSES['no_signal']}", share)
    if health.blank:
        return Check(subject, "failed", f"{message}, with no detail: is the lens covered?", share)
    if video.address.live and (not gaps.size or gaps.max() > UNSEEN_SECONDS):
        apart = f"{gaps.max():.0f} s" if gaps.size else "many seconds"
        advice = "which takes several times the CPU; set the I-frame interval to 2 s, and turn off"
        return Check(
            subject, "warning", f"{message}, keyframes {apart} apart, {advice} smart codecs", share
        )
    return Check(subject, "ok", message, share)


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
