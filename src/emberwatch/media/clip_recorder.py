"""Cutting clips from cameras' packet buffers as the packets come."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

import av

from emberwatch.media.clips import ClipWriter, Sink
from emberwatch.media.packet_buffer import PacketBuffer

BEFORE_SECONDS = 10.0
AFTER_SECONDS = 30.0
# A clip is never worth an alarm. If the cause is a full disk, the store reports that.
_FAILURES = (OSError, av.FFmpegError)


class _Recording:
    def __init__(
        self, buffer: PacketBuffer, target: Path | Sink, fire: float, alarm: float
    ) -> None:
        self._writer = ClipWriter(target, buffer.coding)
        self._buffer = buffer
        self._next = buffer.number_at(fire - BEFORE_SECONDS)
        self._until = alarm + AFTER_SECONDS

    def advance(self, last: bool = False) -> bool:
        """Write what has arrived, and say whether there is more to come."""
        last = last or self._buffer.ended
        packets, self._next = self._buffer.read(self._next)
        with suppress(*_FAILURES):
            self._writer.write(packets)
            if not (last or (packets and packets[-1].time >= self._until)):
                return True
        with suppress(*_FAILURES):
            self._writer.close()
        return False


class ClipRecorder:
    def __init__(self) -> None:
        self._recordings: list[_Recording] = []
        self._lock = Lock()

    def start(self, buffer: PacketBuffer, target: Path | Sink, fire: float, alarm: float) -> None:
        """All that leads up to the alarm is written when this returns. Times are the stream's."""
        if buffer.coding.template:
            with suppress(*_FAILURES):
                recording = _Recording(buffer, target, fire, alarm)
                if recording.advance():
                    with self._lock:
                        self._recordings.append(recording)

    def advance(self, last: bool = False) -> None:
        with self._lock:
            self._recordings = [each for each in self._recordings if each.advance(last)]
