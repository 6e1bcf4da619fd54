"""The line between looking at a camera and keeping its records. A network may lie along it."""

from threading import Event
from typing import NamedTuple, Protocol

from emberwatch.alarm.incidents import Alarm
from emberwatch.detections import Pixels
from emberwatch.errors import InputError
from emberwatch.media.tape import Tape
from emberwatch.pipeline.health import Ailment
from emberwatch.pipeline.looks import Finding, Sight
from emberwatch.pipeline.rehearsal import Rehearsal


class View(NamedTuple):
    """How things stand after a turn that looked at something."""

    sight: Sight
    whole: Pixels | None
    looks: int
    ailment: Ailment | None
    last: bool
    """Whether the connection has ended."""


class Observer(Protocol):
    alarm: Alarm
    stop: Event

    @property
    def eager(self) -> bool:
        """Whether somebody is watching live."""

    @property
    def rehearsal(self) -> Rehearsal | None: ...

    def heard(self) -> None:
        """Packets have arrived."""

    def found(self, finding: Finding, tape: Tape) -> None: ...

    def saw(self, view: View) -> None: ...

    def rehearsed(self, finding: Finding, tape: Tape) -> None: ...

    def lost(self, cause: str) -> None: ...

    def finished(self, error: InputError | None) -> None:
        """A file has ended, with an `error` if that was early."""
