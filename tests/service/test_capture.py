from types import SimpleNamespace

from emberwatch.address import Address
from emberwatch.media.video import LoginRefusedError
from emberwatch.pipeline.rhythm import Rhythm
from emberwatch.service import capture
from emberwatch.service.watchdog import Watchdog


def test_refusals_are_retried_once_soon_and_then_past_a_lock_out(monkeypatch):
    def refuse(*_):
        raise LoginRefusedError("camera", "401")

    monkeypatch.setattr(capture, "connect", refuse)
    waits, reports = [], []
    one = capture.Capture(
        Address.parse("rtsp://cam/"), Watchdog(Rhythm(), False), None, None, reports.append
    )
    one.stop = SimpleNamespace(is_set=lambda: len(waits) == 4, wait=waits.append)
    one.run()
    assert waits[0] == 60
    assert min(waits[1:]) > 30 * 60
    assert [report.cause for report in reports] == ["401"] * 4
