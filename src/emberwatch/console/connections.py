"""Keeping room for whoever comes to acknowledge an alarm."""

from time import monotonic
from typing import Any, cast

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 500


class MakingRoom(H11Protocol):
    """Past the limit, the oldest connection is closed, idle ones first. No new one is refused."""

    def connection_made(self, transport: Any) -> None:
        self.opened = monotonic()
        super().connection_made(transport)
        if len(self.connections) > MAX_CONNECTIONS:
            others = cast(set[MakingRoom], self.connections) - {self}
            oldest = min(others, key=lambda each: (each.is_busy, each.opened))
            self.connections.discard(oldest)
            oldest.transport.abort()

    @property
    def is_busy(self) -> bool:
        """One that has only just connected is about to ask."""
        return monotonic() - self.opened < 1 or bool(
            self.cycle and not self.cycle.response_complete
        )
