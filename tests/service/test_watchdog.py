import pytest

from emberwatch.pipeline.rhythm import Rhythm
from emberwatch.service import watchdog


@pytest.mark.parametrize(("gap", "patience"), [(0.04, 5.5), (8, 20)])
def test_a_pulled_cable_is_noticed_within_six_seconds_or_the_cameras_rhythm(
    monkeypatch, gap, patience
):
    now, rhythm = [0.0], Rhythm()
    monkeypatch.setattr(watchdog, "monotonic", lambda: now[0])
    watch = watchdog.Watchdog(rhythm, http=False)
    for number in range(6):
        now[0] = number * gap
        rhythm.add(0, now[0])
        watch.heard()
        watch.looked()
    now[0] += patience - 0.1
    assert watch.check(busy=False) is None
    now[0] += 0.2
    assert watch.check(busy=False).cause == "no video is arriving"
