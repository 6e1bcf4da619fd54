"""The incidents that a recorded video would have raised live."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from emberwatch.address import Address
from emberwatch.alarm.incidents import Incident
from emberwatch.errors import InputError
from emberwatch.media.video import Video
from emberwatch.pipeline.frame_processor import Finding, Retouch
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.pipeline import Pipeline


@dataclass
class Replay:
    seconds: float
    incidents: list[Incident]
    """With their peaks in pixels."""
    damage: InputError | None
    """Why the video could not be read to its end. A fire before that point still counts."""


def replay(
    path: str | Path, pipeline: Pipeline, sensitivity: float = 1, retouch: Retouch | None = None
) -> Replay:
    """A file that cannot be opened is damaged from its start."""
    alarm, damage, seconds = pipeline.new_alarm(), None, 0.0
    alarm.tracker.sensitivity = sensitivity
    sizes: dict[Incident, tuple[int, ...]] = {}

    def note(findings: Iterable[Finding]) -> None:
        sizes.update((found.transition.incident, found.frame.size) for found in findings)

    try:
        with Video(Address.file(path)) as video:
            sampler = FrameSampler(video.decoder)
            processor = pipeline.new_processor(alarm, retouch=retouch)
            try:
                for packet in video.packets():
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
