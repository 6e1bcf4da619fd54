"""The incidents that a recorded video would have raised live."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from emberwatch.address import Address
from emberwatch.alarm.incidents import Incident
from emberwatch.errors import InputError
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.video import Video
from emberwatch.pipeline.frame_processor import Finding, Retouch
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.look_alikes import LookAlikes
from emberwatch.pipeline.pipeline import Pipeline


@dataclass
class Replay:
    seconds: float
    incidents: list[Incident]
    """With their peaks in pixels."""
    damage: InputError | None
    """Why the video could not be read to its end. A fire before that point still counts."""


class RecordedMain:
    """A pair's main stream from a file, of which only what comes while it is open is received."""

    _CONNECTING_SECONDS = 0.3

    def __init__(self, video: Video) -> None:
        self._coding, self._packets = video.coding, video.packets()
        self._next = next(self._packets, None)
        self._buffer: PacketBuffer | None = None
        self.opened: list[float] = []

    def until(self, time: float, wanted: bool) -> PacketBuffer | None:
        if wanted and not self._buffer:
            self.opened.append(time)
        self._buffer = (self._buffer or PacketBuffer(self._coding)) if wanted else None
        while self._next and self._next.time <= time:
            if self._buffer and self._next.time >= self.opened[-1] + self._CONNECTING_SECONDS:
                self._buffer.add(self._next)
            self._next = next(self._packets, None)
        return self._buffer


def replay(
    path: str | Path,
    pipeline: Pipeline,
    sensitivity: float = 1,
    retouch: Retouch | None = None,
    main: RecordedMain | None = None,
    look_alikes: LookAlikes | None = None,
    first_within: float | None = None,
) -> Replay:
    """A file that cannot be opened is damaged from its start. With `main`, it is a sub-stream.

    With `first_within`, it stops at the first alarm, or after that many seconds.
    """
    alarm, damage, seconds = pipeline.new_alarm(), None, 0.0
    alarm.tracker.sensitivity = sensitivity
    sizes: dict[Incident, tuple[int, ...]] = {}

    def note(findings: Iterable[Finding]) -> None:
        sizes.update((found.transition.incident, found.frame.size) for found in findings)

    try:
        with Video(Address.file(path)) as video:
            sampler = FrameSampler(video.decoder)
            processor = pipeline.new_processor(alarm, retouch=retouch)
            processor.main = pipeline.new_main_stream(alarm) if main else None
            processor.look_alikes = look_alikes
            try:
                for packet in video.packets():
                    if first_within is not None and (sizes or packet.time > first_within):
                        break
                    if main and (stream := processor.main):
                        buffer = main.until(packet.time, stream.wanted)
                        stream.advance(packet.time, buffer, eager=False, hurried=False)
                    note(processor.take(sampler, [packet]))
            finally:
                note(processor.process(sampler.finish()))
                seconds = video.seconds
            video.require_frames()
    except InputError as error:
        damage = error
    for incident in alarm.open:
        incident.end = seconds
    for incident, size in sizes.items():
        incident.peak = incident.peak.scaled(*size)
    return Replay(seconds, list(sizes), damage)
