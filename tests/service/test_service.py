"""The service inside the test's process, where its clocks can be moved."""

import socket
import threading
import time
from contextlib import contextmanager
from datetime import datetime

import pytest
from pymodbus.server import ServerStop, StartTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice
from rig import listening, until
from support import free_port

from emberwatch.config.settings import Settings
from emberwatch.service import job_queue
from emberwatch.service.service import Service

pytestmark = pytest.mark.live


class Events(list):
    service = None


@contextmanager
def serving(folder, **site):
    settings, events = Settings(data_dir=folder, **site), Events()
    settings.cameras[0].looping()
    events.service = service = Service(settings)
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
        until(lambda: len(events) >= 5)
        time.sleep(5)
    story = [(e["event"], e.get("drill")) for e in events if e["event"] != "online"]
    assert story == [("alarm", True), ("clear", True), ("drill", None), ("fault", None)]
    assert (events[-2]["result"], events[-2]["cause"]) == (
        "failed",
        "it alarmed, but there is no notifier to tell",
    )


def test_downtime_and_a_drill_that_fell_into_it_are_recorded(tmp_path, calm_video, clock):
    site = {"cameras": [{"url": str(calm_video), "drill": "Monday 10:00"}]}
    for day in (3, 5):
        clock.jumped += datetime(2027, 1, day, 12).timestamp() - time.time()
        with serving(tmp_path, **site) as events:
            pass
    downtime, drill = events[:2]
    since = datetime.fromisoformat(downtime["since"]).timestamp()
    assert since == pytest.approx(datetime(2027, 1, 3, 12).timestamp(), abs=20)
    assert (downtime["cause"], drill["result"]) == ("the service was stopped", "missed")


@pytest.mark.parametrize("broken", ["camera", "notifier", "no notifier"])
def test_the_heartbeat_stops_when_a_fire_could_not_be_seen_or_told(
    tmp_path, hook, calm_video, broken
):
    camera = f"rtsp://127.0.0.1:{free_port()}/" if broken == "camera" else str(calm_video)
    notifier = {"mqtt": f"mqtt://127.0.0.1:{free_port()}"} if broken == "notifier" else None
    notifiers = [notifier or {"webhook": hook.url}] * (broken != "no notifier")
    with serving(tmp_path, cameras=[camera], notifiers=notifiers, heartbeat=hook.url) as events:
        until(lambda: events)
        time.sleep(2.5)
    assert hook.gets == []


def test_systemds_watchdog_hears_from_a_running_service(tmp_path, calm_video, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{(name := f'emberwatch-test-{free_port()}')}")
        manager.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        with serving(tmp_path, cameras=[str(calm_video)]):
            assert manager.recv(99) == manager.recv(99) == b"WATCHDOG=1"


@contextmanager
def modbus_server():
    """Gives its port, and the latest value that was written to each coil."""
    port, coils = free_port(), {}

    def trace(sending, pdu):
        if not sending:
            coils[pdu.address] = pdu.bits[0]
        return pdu

    device = SimDevice(1, SimData(0, 1, [False] * 16, DataType.BITS), use_bit_addressing=True)
    options = {"address": ("127.0.0.1", port), "trace_pdu": trace}
    threading.Thread(target=StartTcpServer, args=(device,), kwargs=options, daemon=True).start()
    until(lambda: listening(port))
    try:
        yield port, coils
    finally:
        ServerStop()


def test_relays_follow_the_panel_and_the_fault_relay_drops_with_the_service(
    tmp_path, hook, blaze_video
):
    """The fire is steady, as one that grows would sound the siren again."""
    with modbus_server() as (port, coils):
        relays = [
            {"signal": signal, "modbus": f"127.0.0.1:{port}", "coil": coil}
            for coil, signal in enumerate(("fault", "alarm", "siren"))
        ]
        relays.append({"signal": "alarm", "on_url": f"{hook.url}/1", "off_url": f"{hook.url}/0"})
        with serving(tmp_path, cameras=[str(blaze_video)], relays=relays) as events:
            until(lambda: coils == {0: True, 1: True, 2: True})
            events.service.acknowledge(None)
            until(lambda: coils == {0: True, 1: True, 2: False})
        assert (coils[0], coils[1]) == (False, True)
    assert (hook.gets[0], hook.gets[-1]) == ("/s3cr-token/0", "/s3cr-token/1")


def test_a_relay_that_cannot_be_reached_is_a_fault(tmp_path, calm_video):
    relays = [{"signal": "siren", "modbus": f"127.0.0.1:{free_port()}"}]
    with serving(tmp_path, cameras=[str(calm_video)], relays=relays) as events:
        until(lambda: any(event.get("fault") == "relay siren" for event in events))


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
