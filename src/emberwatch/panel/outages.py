"""When a camera has lately been out, and whether that is so often that it is one fault."""

from dataclasses import dataclass, field

WINDOW_SECONDS = 600.0
_UNRELIABLE_DROPS = 3


@dataclass
class Outages:
    ended: list[list[float]] = field(default_factory=list)
    """The start and end of each."""
    since: float | None = None
    """The start of one that is going on."""
    unreliable: bool = False
    """It holds until there has been no drop for the whole window."""

    def begin(self, now: float) -> bool:
        """Says whether that is news."""
        if self.since is not None:
            return False
        self._forget(now)
        self.since = now
        self.unreliable |= len(self.ended) + 1 >= _UNRELIABLE_DROPS
        return True

    def end(self, now: float) -> bool:
        """Call it at every picture. Says whether anything changed."""
        before = self.since, len(self.ended)
        if self.since is not None:
            self.ended.append([self.since, now])
        self.since = None
        self._forget(now)
        return before != (None, len(self.ended))

    def watched(self, now: float) -> float:
        """The share of the time since the first of them, or of the window."""
        spans = [*self.ended, *([[self.since, now]] if self.since is not None else [])]
        start = max(now - WINDOW_SECONDS, min((span[0] for span in spans), default=now))
        out = sum(max(0, end - max(begin, start)) for begin, end in spans)
        return 1 - out / (now - start) if now > start else 1

    def _forget(self, now: float) -> None:
        self.ended = [span for span in self.ended if now - span[1] < WINDOW_SECONDS]
        self.unreliable &= bool(self.ended)
