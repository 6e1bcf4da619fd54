from types import SimpleNamespace

import pytest

from emberwatch.pipeline.rhythm import Rhythm
from emberwatch.service import streams
from emberwatch.service.main_slots import MainSlots


@pytest.fixture
def pair(monkeypatch):
    """`look` takes each stream's view fault, and gives who was watched and the pair's fault."""
    pair, now = streams.Streams(None, Rhythm(), None, None), [0.0]
    monkeypatch.setattr(streams, "monotonic", lambda: now[0])
    pair._main_address = "main"
    pair.first, pair.main = (SimpleNamespace(lost=None, connection=True) for _ in "12")

    def look(seconds, sub=None, main=None):
        for _ in range(seconds):
            now[0] += 1
            pair.note_view(main if pair.standing_in else sub, pair.standing_in)
        return "main" if pair.standing_in else "sub", (pair.fault() or [None])[0]

    return look


def test_a_frozen_sub_stream_is_a_fault_until_it_is_seen_to_work_again(pair):
    assert pair(2, sub="frozen", main="frozen") == ("main", "sub_stream")
    assert pair(500, sub="frozen") == ("main", "sub_stream")
    assert pair(120) == ("sub", "sub_stream")
    assert pair(60) == ("sub", None)


def test_a_covered_lens_is_not_blamed_on_one_stream(pair):
    assert pair(900, sub="covered", main="covered") == ("main", None)
    assert pair(10) == ("sub", None)


def test_main_streams_take_turns_and_an_urgent_one_does_not_wait_for_checks():
    slots = MainSlots()
    allowed = [owner for owner in range(1000) if slots.ask(owner, urgent=False)]
    assert allowed == list(range(count := len(allowed)))
    assert 0 < count < 1000
    assert slots.ask(999, urgent=True)
    slots.release(0)
    assert [slots.ask(owner, urgent=False) for owner in (count + 1, count)] == [False, True]
