"""The service inside the test's process, where its clocks can be moved."""

import threading
import time
from contextlib import contextmanager
from datetime import datetime

import pytest
from rig import until

from emberwatch.config.settings import Settings
from emberwatch.service import job_queue
from emberwatch.service.service import Service

pytestmark = pytest.mark.live


@contextmanager
def serving(folder, **site):
    settings, events = Settings(data_dir=folder, **site), []
    settings.cameras[0].looping()
    service = Service(settings)
    service.site.event_log.listeners.append(events.append)
    service.start()
    thread = threading.Thread(target=service.run)
    thread.start()
    try:
        yield events
    finally:
        service.ask_to_stop()
        thread.join()


def test_a_jumping_wall_clock_changes_nothing_about_a_fire(tmp_path, hook, blaze_video, clock):
    site = {"notifiers": [{"webhook": hook.url}], "heartbeat": hook.url}
    with serving(tmp_path, cameras=[str(blaze_video)], **site) as events:
        clock.jumped = -1e8
        until(lambda: hook.of("alarm"))
        for clock.jumped in (1e8, -3600):
            time.sleep(3)
    assert {event["event"] for event in events} - {"escalate"} == {"online", "alarm"}
    assert (len(hook.of("alarm")), hook.gets) == (1, ["/s3cr-token"])


def test_a_drill_runs_once_at_its_time(tmp_path, calm_video, clock):
    clock.jumped = datetime(2027, 1, 4, 10, 0).timestamp() - time.time()
    with serving(tmp_path, cameras=[{"url": str(calm_video), "drill": "Monday 10:00"}]) as events:
        until(lambda: len(events) >= 3)
        time.sleep(5)
    story = [(e["event"], e.get("drill")) for e in events if e["event"] != "online"]
    assert story == [("alarm", True), ("clear", True)]


def test_under_overload_turns_are_fair_hurried_and_reported(monkeypatch):
    for name, seconds in {"LATE": 0.05, "OVERLOAD": 0.5, "CALM": 1, "HURRY": 1}.items():
        monkeypatch.setattr(job_queue, f"_{name}_SECONDS", seconds)
    monkeypatch.setattr(job_queue, "cores", lambda: 2)
    pool, taken = job_queue.JobQueue(), [[] for _ in range(12)]
    jobs = [lambda hurried, mine=mine: (mine.append(hurried), time.sleep(0.03)) for mine in taken]
    pool.start()
    while not pool.overloaded or not all(mine[2:] for mine in taken):
        for job in jobs * 5:
            pool.ask(job)
        time.sleep(0.005)
    until(lambda: not pool.overloaded)
    pool.stop(0)
    assert all(mine[-1] for mine in taken)
    assert max(map(len, taken)) <= 2 * min(map(len, taken))
