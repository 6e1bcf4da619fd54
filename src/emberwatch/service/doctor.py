"""Trying each camera and notifier, and saying what to fix."""

import math
import os
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal, NamedTuple

from emberwatch.address import Address
from emberwatch.config.pins import Pins
from emberwatch.config.settings import CameraSettings, NotifierSettings, Settings
from emberwatch.config.warnings import warnings_of
from emberwatch.discovery.onvif import find_channel
from emberwatch.errors import InputError
from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import DeliveryError, make_notifier
from emberwatch.panel.changes import timestamp
from emberwatch.parallel import cores
from emberwatch.pipeline.flame_size import smallest_flame
from emberwatch.pipeline.frame_sampler import UNSEEN_SECONDS
from emberwatch.pipeline.main_stream import DIFFERENT, differ
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.advice import advice
from emberwatch.service.capacity import QUIET_SHARE, main_stream_share
from emberwatch.service.stream_trial import Trial, try_stream

Result = Literal["ok", "warning", "failed"]


class Check(NamedTuple):
    subject: str
    result: Result
    message: str
    cpu_share: float = 0
    """Of one core, that the camera takes while it is quiet."""
    trials: tuple[Trial, ...] = ()
    """A camera's main stream, and any other."""


def examine(settings: Settings) -> Iterator[Check]:
    pipeline, needed = Pipeline(settings.model, settings.size, threads=1), 0.0
    pins, hardware = Pins(settings.data_dir).load(), settings.hardware_decoding
    failures = list[str | None]()
    with ThreadPoolExecutor(16) as pool:
        notifiers = pool.map(try_notifier, settings.notifiers)
        listen = partial(try_stream, pipeline=pipeline, pins=pins, hardware=hardware)
        checks = pool.map(partial(try_camera, listen), settings.cameras)
        for camera, check in zip(settings.cameras, checks, strict=True):
            needed += check.cpu_share
            failures += [trial.coding.hardware_failure for trial in check.trials]
            yield check
            if check.result != "failed":
                lens = camera.distance_metres, camera.lens_degrees
                size = smallest_flame(check.trials[0].frame.size, *lens)
                yield Check(f"smallest flame at {camera.name}", "ok", size)
        yield from notifiers
    if hardware and failures:
        yield _check_hardware(hardware, failures)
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
    remedy = "too little is left to look closer; use sub-streams, or keyframes every 2 s"
    return Check("CPU", "failed", f"{message}, so {remedy}")


def _check_hardware(hardware: str, failures: list[str | None]) -> Check:
    if not (causes := list(filter(None, failures))):
        return Check("hardware decoding", "ok", f"{hardware} decodes every stream")
    message = f"{len(causes)} of {len(failures)} streams are decoded in software: {causes[0]}"
    return Check("hardware decoding", "warning", f"{hardware}: {message}")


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


def try_camera(listen: Callable[[Address, CameraSettings], Trial], camera: CameraSettings) -> Check:
    subject, main, sub = f"camera {camera.name}", camera.address(), camera.sub_address()
    which = ""
    try:
        if main.scheme == "onvif":
            channel = find_channel(main)
            main, sub = channel.main.address, channel.sub.address if channel.sub else None
        which = "its main stream, " * bool(sub)
        trials = [listen(main, camera)]
        which = "its sub-stream, "
        trials += [listen(sub, camera)] if sub else []
    except InputError as error:
        cause = ": ".join(filter(None, [f"{which}{error}", advice(error.cause)]))
        return Check(subject, "failed", cause)
    result, problem = _judge(trials, main.live)
    share = trials[-1].cpu_share + (main_stream_share(*trials[0].frame.size) if sub else 0)
    message = ", with a sub-stream of ".join(map(str, trials)) + (f", {problem}" if problem else "")
    return Check(subject, result, message, share, tuple(trials))


def _judge(trials: list[Trial], live: bool) -> tuple[Result, str | None]:
    main, watched = trials[0], trials[-1]
    if blindness := main.blindness or watched.blindness:
        return "failed", f"but {blindness}"
    if main is not watched:
        if differ(watched.frame.small, main.frame.small):
            return "failed", f"but {DIFFERENT}"
        if max(watched.frame.size) >= max(main.frame.size):
            return "warning", "which is no smaller; are url and sub_url the wrong way round?"
        if max(watched.frame.size) < max(watched.frame.small.shape):
            return "warning", "which is less than the detector can use; set it to 640x360 or more"
    if live and (watched.keyframe_seconds or math.inf) > UNSEEN_SECONDS:
        apart = f"{watched.keyframe_seconds:.0f} s" if watched.keyframe_seconds else "many seconds"
        remedy = "set the I-frame interval to 2 s, and turn off smart codecs"
        remedy += ", or give a sub_url" * (main is watched)
        return "warning", f"keyframes {apart} apart, which takes several times the CPU; {remedy}"
    return "ok", None
