"""The line between looking at a camera and keeping its records. A network may lie along it."""

from threading import Event
from typing import NamedTuple, Protocol

from emberwatch.alarm.incidents import Alarm
from emberwatch.detections import Pixels
from emberwatch.errors import InputError
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.drill import DrillRun
from emberwatch.pipeline.frame_processor import AnalysedFrame, Finding
from emberwatch.pipeline.health import ViewFault


class View(NamedTuple):
    """How things stand after a turn that looked at something."""

    sight: AnalysedFrame
    whole: Pixels | None
    looks: int
    view_fault: ViewFault | None
    last: bool
    """Whether the connection has ended."""


class Observer(Protocol):
    alarm: Alarm
    stop: Event

    @property
    def eager(self) -> bool:
        """Whether somebody is watching live."""

    @property
    def drill_run(self) -> DrillRun | None: ...

    def heard(self) -> None:
        """Packets have arrived."""

    def found(self, finding: Finding, buffer: PacketBuffer) -> None: ...

    def saw(self, view: View) -> None: ...

    def rehearsed(self, finding: Finding, buffer: PacketBuffer) -> None: ...

    def lost(self, cause: str) -> None: ...

    def finished(self, error: InputError | None) -> None:
        """A file has ended, with an `error` if that was early."""
