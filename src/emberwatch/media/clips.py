"""Clips: a camera's own packets in a file, and a copy that browsers can play."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from io import RawIOBase
from itertools import takewhile
from pathlib import Path

import av

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.decoder import Coding, Frame, Packet
from emberwatch.media.scaling import shrink
from emberwatch.media.video import Video
from emberwatch.media.video_writer import write_video

_TICK = Fraction(1, 1000)
_REORDER_TICKS = 4000


class ClipWriter:
    """Matroska, which is playable up to its last second when the writer is killed."""

    def __init__(self, target: RawIOBase, coding: Coding) -> None:
        assert coding.template
        self._container = av.open(
            target,
            "w",
            coding.template.container.format.name,
            container_options={"flush_packets": "1", "cluster_time_limit": "500"},
        )
        self._stream = self._container.add_stream_from_template(coding.template, opaque=True)
        if coding.codec.name == "rawvideo":  # The tag is all that says how its pixels lie.
            self._stream.codec_tag = coding.tag
        self._start: float | None = None
        self._dts = -_REORDER_TICKS - 1

    def write(self, packets: Iterable[Packet]) -> None:
        for packet in packets:
            if self._start is None and packet.keyframe:
                self._start = packet.time
            if self._start is None:
                continue
            pts = round((packet.time - self._start) / _TICK)
            if pts < 0 or pts <= self._dts:
                continue
            # A packet of its own, as muxing rewrites its times. Matroska stores no decoding
            # times, and cameras send none, so any that rise and come early enough will do.
            copy = av.Packet(bytes(packet.data))
            copy.stream, copy.time_base, copy.is_keyframe = self._stream, _TICK, packet.keyframe
            self._dts = max(self._dts + 1, pts - _REORDER_TICKS)
            copy.pts, copy.dts = pts, self._dts
            self._container.mux(copy)

    def close(self) -> None:
        self._container.close()


def write_playable(clip: Path, target: Path) -> None:
    """H.264 in MP4: the same packets if they are that already, and else encoded anew."""
    with av.open(Address.file(clip).target) as source:
        stream = source.streams.video[0]
        if stream.codec.name == "h264" and stream.pix_fmt in ("yuv420p", "yuvj420p"):
            packets = [p for p in source.demux(stream) if p.size and p.pts is not None]
            times = sorted(p.pts or 0 for p in packets)
            delay = max(time - (p.pts or 0) for time, p in zip(times, packets, strict=True))
            with av.open(
                Address.file(target).target, "w", "mp4", {"movflags": "faststart"}
            ) as output:
                copy, dts = output.add_stream_from_template(stream), times[0] - delay - 1
                for packet, time in zip(packets, times, strict=True):
                    dts = max(dts + 1, time - delay)
                    packet.stream, packet.dts, packet.pts = copy, dts, max(packet.pts or 0, dts)
                    output.mux(packet)
            return
    with (
        Video(Address.file(clip)) as video,
        write_video(target, Fraction(25)) as writer,
        suppress(InputError),  # A clip that was cut short is still worth seeing.
    ):
        for frame in video.frames():
            writer.write(shrink(frame.pixels(), 1280), frame.time)


def keyframes(clip: Path, since: float, until: float, most: int) -> Iterator[Frame]:
    """Spread evenly over that time. A clip that is damaged or gone gives what it can."""
    with suppress(InputError), Video(Address.file(clip)) as video:
        due = []
        with suppress(InputError):
            for packet in takewhile(lambda packet: packet.time <= until, video.packets()):
                due += [packet] * (packet.keyframe and packet.time >= since)
        count = min(most, len(due))
        for number in range(count):
            if frame := video.decoder.decode_alone(due[number * len(due) // count]):
                yield frame
