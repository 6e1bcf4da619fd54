"""Decoders on a GPU or a board's video engine, where PyAV's FFmpeg was built with them."""

from contextlib import suppress
from typing import cast

import av
from av.codec.hwaccel import HWAccel, hwdevices_available

from emberwatch.errors import EmberwatchError


class NoHardwareError(EmberwatchError):
    pass


def hardware_context(codec: av.Codec, hardware: str) -> av.VideoCodecContext:
    """`hardware` is `v4l2`, or one of FFmpeg's device types."""
    name = f"{codec.name}_v4l2m2m" if hardware == "v4l2" else codec.name
    if name not in av.codecs_available or hardware not in ("v4l2", *hwdevices_available()):
        raise NoHardwareError("this PyAV was built without it")
    device = None if hardware == "v4l2" else HWAccel(hardware, allow_software_fallback=False)
    with suppress(av.FFmpegError, RuntimeError):
        context = cast(av.VideoCodecContext, av.CodecContext.create(name, "r", device))
        if context.is_hwaccel or not device:
            return context
    raise NoHardwareError(f"it has no device that decodes {codec.name}")
