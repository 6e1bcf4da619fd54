"""A camera's latest packets: what looking catches up from, and what clips are cut from."""

from threading import Lock

from emberwatch.media.decoder import Coding, Packet

_MAX_BYTES = 48_000_000
_MAX_PACKETS = 5000


class PacketBuffer:
    """One connection's packets, numbered from 0. One thread adds to it, and any may read."""

    def __init__(self, coding: Coding) -> None:
        self.coding = coding
        self.ended = False
        self.latest = 0.0
        """The time of the newest packet."""
        self._packets: list[Packet] = []
        self._first = 0
        self._bytes = 0
        self._lock = Lock()

    def add(self, packet: Packet) -> None:
        with self._lock:
            self._packets.append(packet)
            self._bytes += packet.data.size
            self.latest = packet.time
            while self._bytes > _MAX_BYTES or len(self._packets) > _MAX_PACKETS:
                self._drop(1)

    def forget_before(self, time: float) -> None:
        with self._lock:
            self._drop(self._start_for(time))

    def number_at(self, time: float) -> int:
        """Where decoding must start to show `time`, or the oldest packet."""
        with self._lock:
            return self._first + self._start_for(time)

    def read(self, number: int) -> tuple[list[Packet], int]:
        """What is left of the packets from `number` on, and the number to ask for next."""
        with self._lock:
            return self._packets[max(0, number - self._first) :], self._first + len(self._packets)

    def _start_for(self, time: float) -> int:
        starts = (i for i, p in enumerate(self._packets) if p.keyframe and p.time <= time)
        return max(starts, default=0)

    def _drop(self, count: int) -> None:
        self._bytes -= sum(packet.data.size for packet in self._packets[:count])
        del self._packets[:count]
        self._first += count
