"""What passes between the service and a camera's worker, which may be on another machine."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, cast

import cv2
import numpy as np

from emberwatch.address import Address
from emberwatch.alarm.incidents import Memory, Sighting
from emberwatch.alarm.zones import Zone
from emberwatch.config.settings import ViewFault
from emberwatch.detections import Detection, Detections, Pixels
from emberwatch.errors import InputError
from emberwatch.media.clip_recorder import Chunk
from emberwatch.media.drawing import draw
from emberwatch.media.pictures import to_jpeg
from emberwatch.media.scaling import resize
from emberwatch.pipeline.health import Learned
from emberwatch.pipeline.look_alikes import Memory as LookAlikeMemory

PICTURE_SIDE = 1280

Evidence = list[tuple[float, float, float]]


class Resumed(NamedTuple):
    """What a new worker carries on from."""

    incidents: dict[str, tuple[Detection, Memory]]
    learned: Learned
    fault: str | None
    look_alikes: LookAlikeMemory | None = None


class Assignment(NamedTuple):
    """How the service wants a camera watched now."""

    address: Address
    sub_address: Address | None
    pins: Mapping[str, str]
    hardware: str | None
    ignore_faults: Collection[ViewFault]
    zones: Sequence[Zone]
    sensitivity: float
    eager: bool
    """Whether somebody is watching live."""
    drill: str | None
    """The key of the drill that is under way."""
    dismissed: Collection[str]
    closed: Collection[str]
    accepted: int
    """It rises whenever a person accepts the camera's view as it is."""


@dataclass
class Picture:
    """A frame with the boxes that are worth showing. It is a JPEG only where it has to travel."""

    source: Pixels | bytes
    size: tuple[int, int]
    """The width and height of the camera's own picture."""
    boxes: Detections
    quality: int = 80

    def pixels(self, longest_side: int = PICTURE_SIDE) -> Pixels:
        """In the camera's own proportions."""
        pixels = self.source
        if isinstance(pixels, bytes):
            jpeg = np.frombuffer(pixels, np.uint8)
            pixels = cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))
        scale = min(longest_side, max(pixels.shape)) / max(self.size)
        return resize(pixels, *(max(1, round(side * scale)) for side in self.size))

    def drawn(self, longest_side: int = PICTURE_SIDE) -> Pixels:
        pixels = self.pixels(longest_side)
        return draw(pixels, self.boxes.scaled(*pixels.shape[1::-1])) if self.boxes else pixels

    def __reduce__(self) -> tuple[Any, ...]:
        return Picture, (to_jpeg(self.pixels(), self.quality), self.size, self.boxes)


class Alarmed(NamedTuple):
    key: str
    peak: Detection
    picture: Picture
    lead_up_seconds: float
    evidence: Evidence
    memory: Memory
    clip: list[Chunk]
    drill: bool


class Changed(NamedTuple):
    key: str
    kind: Literal["escalate", "hidden", "clear", "replaced", "closed", "sharper"]
    peak: Detection
    picture: Picture | None = None


class Followed(NamedTuple):
    """An incident that has just been seen. The last two are `None` unless there is news."""

    sighting: Sighting
    evidence: Evidence | None
    memory: Memory | None


class Looked(NamedTuple):
    picture: Picture
    looks: int
    attentive: bool
    fault: tuple[str, str] | None
    """Its kind and cause."""
    incidents: dict[str, Followed]
    last: bool
    """Whether the connection has ended."""
    view: int | None = 1
    """The stop of a patrol that it shows."""


class ViewsLearned(NamedTuple):
    learned: Learned
    picture: Picture | None
    """Of a view that it knows."""


class Footage(NamedTuple):
    key: str
    clip: list[Chunk]
    last: bool
    main: bool = False
    """Whether it is of a pair's main stream."""


class Lost(NamedTuple):
    cause: str
    kind: str = "offline"


class Certificate(NamedTuple):
    """One that a camera showed, and that is not its pinned one."""

    origin: str
    fingerprint: str
    trusted: bool


class Finished(NamedTuple):
    """A file has ended, with an `error` if that was early."""

    error: InputError | None


class Bug(NamedTuple):
    cause: str


Report = Alarmed | Changed | Looked | ViewsLearned | Footage | Lost | Certificate | Finished | Bug


class CameraLink(Protocol):
    """The service, as a camera's worker sees it."""

    def assignment(self) -> Assignment: ...

    def resumed(self) -> Resumed:
        """For a new worker."""

    def report(self, report: Report) -> None: ...
