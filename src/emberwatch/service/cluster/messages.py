"""What passes between the service and its workers, through queues on the scheduler.

Each worker sends a `Report` on all its cameras a few times a second, and waits for the `Reply`.
Addresses travel only in replies: Dask shows a task's arguments in logs and on its dashboard.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from emberwatch.address import Address
from emberwatch.alarm.tracks import Look
from emberwatch.alarm.zones import Polygon
from emberwatch.detections import Detections, Pixels
from emberwatch.media.pictures import to_jpeg
from emberwatch.pipeline.frame_processor import AnalysedFrame, Finding
from emberwatch.pipeline.health import ViewFault


def queue_name(run: str, station: str = "reports") -> str:
    return f"emberwatch-{run}-{station}"


class Stint(NamedTuple):
    """One spell of one worker with a camera. Dask may run a ticket's task more than once."""

    ticket: str
    id: str


class Shot(NamedTuple):
    """A `AnalysedFrame`, packed."""

    time: float
    size: tuple[int, int]
    jpeg: bytes
    detections: Detections

    @classmethod
    def of(cls, sight: AnalysedFrame, pixels: Pixels, quality: int) -> "Shot":
        return cls(sight.time, sight.size, to_jpeg(pixels, quality), sight.detections)

    def unpack(self) -> AnalysedFrame:
        pixels = cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
        return AnalysedFrame(self.time, self.size, cast(Pixels, pixels), self.detections)


class Turn(NamedTuple):
    looks: list[tuple[float, Look]]
    """With their times on the stint's own clock."""
    shots: dict[int, Shot]
    """Pictures of some of those looks, by position, and always of the last."""
    view_fault: ViewFault | None
    last: bool


class Heard(NamedTuple):
    pass


class Lost(NamedTuple):
    cause: str


class Rehearsed(NamedTuple):
    drill: float
    finding: Finding


class Footage(NamedTuple):
    """The next bytes of a clip."""

    clip: str
    data: bytes


News = Turn | Heard | Lost | Rehearsed | Footage


class Report(NamedTuple):
    station: str
    worker: str
    has_model: bool
    lag_seconds: float
    overloaded: bool
    news: dict[Stint, list[News]]


class Orders(NamedTuple):
    address: Address
    ignore_faults: Collection[ViewFault]
    zones: Sequence[Polygon]
    sensitivity: float
    eager: bool
    drill: float | None
    """What tells the drill that is under way from any other."""
    clips: list[tuple[str, float, float]]
    """To start now: each one's name, and the stream's times of the fire and the alarm."""


class Reply(NamedTuple):
    model: bytes | None
    size: int
    orders: dict[Stint, Orders]
    """A stint that gets none is over."""
