"""Cutting a clip from a camera's packet buffer as the packets come."""

import io
from contextlib import suppress
from typing import Any

import av

from emberwatch.media.clips import ClipWriter
from emberwatch.media.packet_buffer import PacketBuffer

BEFORE_SECONDS = 10.0
AFTER_SECONDS = 30.0

Chunk = tuple[int, bytes]
"""Bytes, and where in the file they go."""


class _Chunks(io.RawIOBase):
    """A file that keeps what is written only until it is collected."""

    def __init__(self) -> None:
        self.written: list[Chunk] = []
        self._position = 0

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.written.append((self._position, bytes(data)))
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + self._position * (whence == io.SEEK_CUR)
        return self._position


class ClipRecorder:
    """It gives out the file in chunks, as that may be kept on another machine."""

    def __init__(self, buffer: PacketBuffer, fire: float, alarm: float) -> None:
        """Times are the stream's."""
        self._file = _Chunks()
        self._writer = ClipWriter(self._file, buffer.coding)
        self._buffer = buffer
        self._next = buffer.number_at(fire - BEFORE_SECONDS)
        self._until = alarm + AFTER_SECONDS
        self.finished = False

    def advance(self, last: bool = False) -> list[Chunk]:
        last = last or self._buffer.ended
        packets, self._next = self._buffer.read(self._next)
        self.finished = True
        with suppress(av.FFmpegError):  # What was written before is still worth seeing.
            self._writer.write(packets)
            self.finished = last or bool(packets and packets[-1].time >= self._until)
        if self.finished:
            with suppress(av.FFmpegError):
                self._writer.close()
        chunks, self._file.written = self._file.written, []
        return chunks
