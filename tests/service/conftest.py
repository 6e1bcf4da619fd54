import time

import pytest


@pytest.fixture
def clock(monkeypatch):
    """Moves the monotonic and the wall clock, for code that reads them through `time`."""

    class Clock:
        elapsed = jumped = 0

    wall, monotonic = time.time, time.monotonic
    monkeypatch.setattr(time, "time", lambda: wall() + Clock.elapsed + Clock.jumped)
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + Clock.elapsed)
    return Clock
