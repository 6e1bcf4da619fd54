"""The incidents that a recorded video would have raised live."""

from dataclasses import dataclass
from pathlib import Path

from emberwatch.alarm.incidents import Incident
from emberwatch.errors import InputError
from emberwatch.media.address import Address
from emberwatch.media.video import Video
from emberwatch.pipeline.looks import Looks
from emberwatch.pipeline.sentry import Sentry


@dataclass
class Replay:
    seconds: float
    incidents: list[Incident]
    damage: InputError | None
    """Why the video could not be read to its end. A fire before that point still counts."""


def replay(path: str | Path, sentry: Sentry) -> Replay:
    alarm, incidents, damage = sentry.new_alarm(), [], None
    with Video(Address.file(path)) as video:
        try:
            for events in Looks(video, sentry.detector, alarm).run():
                incidents += [event.incident for event in events if event.kind == "alarm"]
        except InputError as error:
            damage = error
    for incident in alarm.open:
        incident.end = video.seconds
    return Replay(video.seconds, incidents, damage)
