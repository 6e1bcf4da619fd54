"""Who is told what, and when. Couriers are not started, so their queues show it."""

import socket
import sqlite3
import time
from contextlib import closing

import pytest
from rig import until
from support import record

from emberwatch.alarm.incidents import Alarm
from emberwatch.detections import Detection
from emberwatch.errors import InputError
from emberwatch.watch.controls import Controls
from emberwatch.watch.office import Office
from emberwatch.watch.records.retention import Sweeper
from emberwatch.watch.settings.model import CameraSettings, Retention, Settings

YEAR = 365 * 86400
FLAME = Detection("fire", 0.9, (0.1, 0.1, 0.2, 0.2))
NOTIFIERS = [
    {"name": "first", "webhook": "http://127.0.0.1:9/"},
    {"name": "second", "webhook": "http://127.0.0.1:9/", "after_minutes": 7},
]


@pytest.fixture
def start(tmp_path):
    """Starts an office, after killing the one before."""
    offices = []

    def start(silenced=(), notifiers=NOTIFIERS):
        if offices:
            offices.pop().store.close()
        settings = Settings(data_dir=tmp_path, notifiers=notifiers)
        areas = {"north": "barn", "south": "barn"}
        offices.append(Office(settings, areas.get, lambda camera: camera in silenced))
        return offices[0]

    yield start
    offices[0].close(0)


def told(office, name="first"):
    office.tick()
    return [message.body["event"] for message in office.outbox.couriers[name].waiting]


def raised(office, *arguments, **changes):
    office.desk.raise_alarm(made := record(office, *arguments, **changes))
    return made


def test_an_alarm_is_in_the_store_before_anyone_can_hear_of_it(start, tmp_path):
    office, stored = start(), []

    def take(message):
        with closing(sqlite3.connect(tmp_path / "emberwatch.db")) as db:
            stored.extend(db.execute("SELECT camera, notifier FROM incidents, outbox"))

    office.outbox.couriers["first"].take = take
    raised(office)
    assert stored == [("shed", "first")]


@pytest.mark.parametrize("jump", [0, YEAR, -YEAR])
def test_reminders_and_the_second_contact_keep_time_until_acknowledged(start, clock, jump):
    office = start()
    fire = raised(office)
    clock.jumped, clock.elapsed = jump, 290
    assert (told(office), told(office, "second")) == (["alarm"], [])
    clock.elapsed = 301
    assert (told(office), told(office, "second")) == (["alarm", "reminder"], [])
    clock.elapsed = 421
    assert told(office, "second") == ["alarm"]
    office.desk.acknowledge(fire, "ann")
    clock.elapsed = 4000
    assert told(office, "second") == ["alarm"]
    office.desk.clear(fire)
    assert told(office, "second") == ["alarm", "clear"]


def test_a_restart_neither_repeats_an_alarm_nor_forgets_the_second_contact(start, clock):
    raised(start())
    clock.elapsed = 400
    office = start()
    assert (told(office), told(office, "second")) == (["alarm"], [])
    clock.elapsed = 425
    assert told(office, "second") == ["alarm"]


def test_cameras_in_one_area_share_a_notification_and_its_end(start):
    office = start()
    north, south = raised(office, "north"), raised(office, "south")
    assert told(office) == ["alarm"]
    office.desk.clear(north)
    assert told(office) == ["alarm"]
    office.desk.clear(south)
    assert told(office) == ["alarm", "clear"]


@pytest.mark.parametrize("news", ["elsewhere", "same view", "acknowledged", "flame"])
def test_what_is_news_is_not_swallowed_by_an_area(start, news):
    office = start()
    first = raised(office, "north", "smoke" if news == "flame" else "fire")
    if news == "acknowledged":
        office.desk.acknowledge(first, "ann")
    raised(office, {"elsewhere": "shed", "same view": "north"}.get(news, "south"))
    assert told(office) == ["alarm", "alarm"]


def test_an_acknowledged_fire_that_grows_or_turns_to_flame_needs_answering_again(start):
    office = start()
    fire = raised(office, label="smoke")
    office.desk.acknowledge(fire, "ann")
    assert not office.desk.follow(fire, fire.peak, 0.03)
    assert office.desk.follow(fire, fire.peak, 0.05)
    office.desk.escalate(fire, "flame", FLAME)
    assert (told(office), fire.label, fire.acknowledged_by) == (["alarm", "escalate"], "fire", None)


def test_a_silenced_fire_is_recorded_and_told_when_the_silence_ends(start):
    office = start(silenced := {"north"})
    raised(office, "north")
    assert (told(office), len(office.store.query("SELECT * FROM incidents"))) == ([], 1)
    silenced.clear()
    assert told(office) == ["alarm"]


def test_a_silenced_camera_does_not_silence_its_area(start):
    office = start({"north"})
    raised(office, "north"), raised(office, "south")
    assert [m.body["camera"] for m in office.outbox.couriers["first"].waiting] == ["south"]


@pytest.mark.parametrize("jump", [0, -YEAR])
def test_a_snooze_survives_a_restart_and_always_expires(start, clock, jump):
    def controls():
        return Controls(CameraSettings(name="a", url="0"), Alarm({}), start().journal)

    controls().snooze(10, "ann")
    clock.jumped = jump
    again = controls()
    clock.elapsed = 590
    assert again.silenced
    clock.elapsed = 601
    assert not again.silenced


def test_a_change_holds_until_the_file_changes_that_key(start):
    def controls(**filed):
        return Controls(CameraSettings(name="a", url="0", **filed), Alarm({}), start().journal)

    controls().change("ann", sensitivity="low", night_sensitivity="high")
    settings = controls(sensitivity="high").settings
    assert (settings.sensitivity, settings.night_sensitivity) == ("high", "high")
    assert controls().settings.sensitivity == "low"


def test_a_blip_wakes_nobody_and_a_told_fault_is_ended_across_a_restart(start, clock):
    office = start()
    office.faults.report("shed", "offline", "gone")
    office.faults.resolve("shed")
    assert told(office) == []
    office.faults.report("shed", "offline", "gone")
    clock.elapsed = 6
    office.tick()
    office = start()
    office.faults.resolve("shed")
    assert (told(office), told(office, "second")) == (["fault", "recovered"], [])


def test_neither_a_dead_notifier_nor_a_refused_message_holds_up_others(start, hook):
    hook.status = lambda body: 413 if body["camera"] == "bad" or "snapshot" in body else 200
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = f"http://127.0.0.1:{silent.getsockname()[1]}", hook.url
        office = start(notifiers=[{"webhook": url} for url in urls])
        raised(office, "bad")
        office.files.save((pictured := record(office, "pictured")).token, "snapshot.jpg", b"big")
        office.desk.raise_alarm(pictured)
        office.desk.clear(raised(office))
        for courier in office.outbox.couriers.values():
            courier.start(print)
        until(lambda: len(hook.bodies) == 3)
    sent = [(body["camera"], body["event"]) for body in hook.bodies]
    assert sent == [("shed", "alarm"), ("shed", "clear"), ("pictured", "alarm")]


def test_retention_keeps_what_is_real_open_or_foreign(start, tmp_path, clock):
    office, now = start(notifiers=[]), time.time()

    def kept(days, **changes):
        when = now - days * 86400
        made = record(office, **{"alarm": when, "cleared": when} | changes)
        office.files.save(made.token, "snapshot.jpg", bytes(1000))
        office.desk.save(made)
        office.store.commit()
        return office.files.path(made.token, "snapshot.jpg")

    paths = [kept(100), kept(100, verdict="real"), kept(100, cleared=None), kept(9), kept(8)]
    (foreign := paths[0].with_name("holiday.jpg")).write_bytes(b"mine")
    sweeper = Sweeper(office.store, office.files, Retention())
    clock.jumped = YEAR
    sweeper.sweep()
    assert [path.exists() for path in paths] == [False, True, True, True, True]
    Sweeper(office.store, office.files, Retention(days=9999, gigabytes=1500e-9)).sweep()
    assert [path.exists() for path in paths] == [False, True, True, False, True]
    assert [row["id"] for row in office.store.query("SELECT id FROM incidents")] == [2, 3, 5]
    assert foreign.exists()


@pytest.mark.parametrize("content", ["newer", "damaged"])
def test_a_store_that_cannot_be_read_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "emberwatch.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    if content == "damaged":
        path.write_bytes(b"not a database" * 100)
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"emberwatch\.db: .*(newer|not a database)"):
        Office(Settings(data_dir=tmp_path), print, print)
    assert path.read_bytes() == before
