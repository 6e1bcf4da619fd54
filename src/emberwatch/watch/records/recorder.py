"""Cutting clips from cameras' tapes as the packets come."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

import av

from emberwatch.media.clips import ClipWriter, Sink
from emberwatch.media.tape import Tape

BEFORE_SECONDS = 10.0
AFTER_SECONDS = 30.0
# A clip is never worth an alarm. If the cause is a full disk, the store reports that.
_FAILURES = (OSError, av.FFmpegError)


class _Recording:
    def __init__(self, tape: Tape, target: Path | Sink, fire: float, alarm: float) -> None:
        self._writer = ClipWriter(target, tape.coding)
        self._tape = tape
        self._next = tape.number_at(fire - BEFORE_SECONDS)
        self._until = alarm + AFTER_SECONDS

    def advance(self, last: bool = False) -> bool:
        """Write what has arrived, and say whether there is more to come."""
        last = last or self._tape.ended
        packets, self._next = self._tape.read(self._next)
        with suppress(*_FAILURES):
            self._writer.write(packets)
            if not (last or (packets and packets[-1].time >= self._until)):
                return True
        with suppress(*_FAILURES):
            self._writer.close()
        return False


class Recorder:
    def __init__(self) -> None:
        self._recordings: list[_Recording] = []
        self._lock = Lock()

    def start(self, tape: Tape, target: Path | Sink, fire: float, alarm: float) -> None:
        """All that leads up to the alarm is in the file when this returns. Times are the tape's."""
        if tape.coding.template:
            with suppress(*_FAILURES):
                recording = _Recording(tape, target, fire, alarm)
                if recording.advance():
                    with self._lock:
                        self._recordings.append(recording)

    def advance(self, last: bool = False) -> None:
        with self._lock:
            self._recordings = [each for each in self._recordings if each.advance(last)]
