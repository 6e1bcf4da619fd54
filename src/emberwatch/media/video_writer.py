"""Pixels into an H.264 file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av

from emberwatch.address import Address
from emberwatch.detections import Pixels

_TICK = Fraction(1, 90_000)
_USUAL = {"preset": "veryfast", "crf": "21"}


class VideoWriter:
    def __init__(
        self, container: av.container.OutputContainer, rate: Fraction, options: Mapping[str, str]
    ) -> None:
        self._container = container
        keyframes = {"g": str(max(1, round(2 * rate)))}
        self._stream = container.add_stream("h264", rate, {**keyframes, **options})
        self._stream.codec_context.time_base = _TICK
        self._last_pts = -1

    def write(self, pixels: Pixels, time: float) -> None:
        if self._last_pts < 0:
            # 4:2:0, the only kind that every player takes, needs even sides.
            self._stream.height, self._stream.width = (side + side % 2 for side in pixels.shape[:2])
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts = self._last_pts = max(round(time / _TICK), self._last_pts + 1)
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        if self._last_pts >= 0:
            self._container.mux(self._stream.encode())


@contextmanager
def write_video(
    path: Path, rate: Fraction, options: Mapping[str, str] = _USUAL
) -> Iterator[VideoWriter]:
    with av.open(Address.file(path).target, "w") as container:
        writer = VideoWriter(container, rate, options)
        try:
            yield writer
        finally:
            writer.finish()
