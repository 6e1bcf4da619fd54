"""Who is told what, and when. Senders are not started, so their queues show it."""

import socket
import sqlite3
import time
from contextlib import closing

import pytest
from rig import until
from support import record

from emberwatch.alarm.incidents import Alarm
from emberwatch.config.settings import CameraSettings, Retention, Settings
from emberwatch.detections import Detection
from emberwatch.errors import InputError
from emberwatch.service.controls import Controls
from emberwatch.service.site import Site
from emberwatch.storage.retention import Pruner

YEAR = 365 * 86400
FLAME = Detection("fire", 0.9, (0.1, 0.1, 0.2, 0.2))
NOTIFIERS = [
    {"name": "first", "webhook": "http://127.0.0.1:9/"},
    {"name": "second", "webhook": "http://127.0.0.1:9/", "after_minutes": 7},
]


@pytest.fixture
def start(tmp_path):
    """Starts a site, after killing the one before."""
    sites = []

    def start(silenced=(), notifiers=NOTIFIERS):
        if sites:
            sites.pop().store.close()
        settings = Settings(data_dir=tmp_path, notifiers=notifiers)
        areas = {"north": "barn", "south": "barn"}
        sites.append(Site(settings, areas.get, lambda camera: camera in silenced))
        return sites[0]

    yield start
    sites[0].close(0)


def told(site, name="first"):
    site.tick()
    return [message.body["event"] for message in site.outbox.senders[name].waiting]


def raised(site, *arguments, **changes):
    site.incidents.raise_alarm(made := record(site, *arguments, **changes))
    return made


def test_an_alarm_is_in_the_store_before_anyone_can_hear_of_it(start, tmp_path):
    site, stored = start(), []

    def take(message):
        with closing(sqlite3.connect(tmp_path / "emberwatch.db")) as db:
            stored.extend(db.execute("SELECT camera, notifier FROM incidents, outbox"))

    site.outbox.senders["first"].take = take
    raised(site)
    assert stored == [("shed", "first")]


@pytest.mark.parametrize("jump", [0, YEAR, -YEAR])
def test_reminders_and_the_second_contact_keep_time_until_acknowledged(start, clock, jump):
    site = start()
    fire = raised(site)
    clock.jumped, clock.elapsed = jump, 290
    assert (told(site), told(site, "second")) == (["alarm"], [])
    clock.elapsed = 301
    assert (told(site), told(site, "second")) == (["alarm", "reminder"], [])
    clock.elapsed = 421
    assert told(site, "second") == ["alarm"]
    site.incidents.acknowledge(fire, "ann")
    clock.elapsed = 4000
    assert told(site, "second") == ["alarm"]
    site.incidents.clear(fire)
    assert told(site, "second") == ["alarm", "clear"]


def test_a_restart_neither_repeats_an_alarm_nor_forgets_the_second_contact(start, clock):
    raised(start())
    clock.elapsed = 400
    site = start()
    assert (told(site), told(site, "second")) == (["alarm"], [])
    clock.elapsed = 425
    assert told(site, "second") == ["alarm"]


def test_cameras_in_one_area_share_a_notification_and_its_end(start):
    site = start()
    north, south = raised(site, "north"), raised(site, "south")
    assert told(site) == ["alarm"]
    site.incidents.clear(north)
    assert told(site) == ["alarm"]
    site.incidents.clear(south)
    assert told(site) == ["alarm", "clear"]


@pytest.mark.parametrize("news", ["elsewhere", "same view", "acknowledged", "flame"])
def test_what_is_news_is_not_swallowed_by_an_area(start, news):
    site = start()
    first = raised(site, "north", "smoke" if news == "flame" else "fire")
    if news == "acknowledged":
        site.incidents.acknowledge(first, "ann")
    raised(site, {"elsewhere": "shed", "same view": "north"}.get(news, "south"))
    assert told(site) == ["alarm", "alarm"]


def test_an_acknowledged_fire_that_grows_or_turns_to_flame_needs_answering_again(start):
    site = start()
    fire = raised(site, label="smoke")
    site.incidents.acknowledge(fire, "ann")
    assert not site.incidents.follow(fire, fire.peak, 0.03)
    assert site.incidents.follow(fire, fire.peak, 0.05)
    site.incidents.escalate(fire, "flame", FLAME)
    assert (told(site), fire.label, fire.acknowledged_by) == (["alarm", "escalate"], "fire", None)


def test_a_silenced_fire_is_recorded_and_told_when_the_silence_ends(start):
    site = start(silenced := {"north"})
    raised(site, "north")
    assert (told(site), len(site.store.query("SELECT * FROM incidents"))) == ([], 1)
    silenced.clear()
    assert told(site) == ["alarm"]


def test_a_silenced_camera_does_not_silence_its_area(start):
    site = start({"north"})
    raised(site, "north"), raised(site, "south")
    assert [m.body["camera"] for m in site.outbox.senders["first"].waiting] == ["south"]


@pytest.mark.parametrize("jump", [0, -YEAR])
def test_a_snooze_survives_a_restart_and_always_expires(start, clock, jump):
    def controls():
        return Controls(CameraSettings(name="a", url="0"), Alarm({}), start().event_log)

    controls().snooze(10, "ann")
    clock.jumped = jump
    again = controls()
    clock.elapsed = 590
    assert again.silenced
    clock.elapsed = 601
    assert not again.silenced


def test_a_change_holds_until_the_file_changes_that_key(start):
    def controls(**filed):
        return Controls(CameraSettings(name="a", url="0", **filed), Alarm({}), start().event_log)

    controls().change("ann", sensitivity="low", night_sensitivity="high")
    settings = controls(sensitivity="high").settings
    assert (settings.sensitivity, settings.night_sensitivity) == ("high", "high")
    assert controls().settings.sensitivity == "low"


def test_a_blip_wakes_nobody_and_a_told_fault_is_ended_across_a_restart(start, clock):
    site = start()
    site.faults.report("shed", "offline", "gone")
    site.faults.resolve("shed")
    assert told(site) == []
    site.faults.report("shed", "offline", "gone")
    clock.elapsed = 6
    site.tick()
    site = start()
    site.faults.resolve("shed")
    assert (told(site), told(site, "second")) == (["fault", "recovered"], [])


def test_neither_a_dead_notifier_nor_a_refused_message_holds_up_others(start, hook):
    hook.status = lambda body: 413 if body["camera"] == "bad" or "snapshot" in body else 200
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = f"http://127.0.0.1:{silent.getsockname()[1]}", hook.url
        site = start(notifiers=[{"webhook": url} for url in urls])
        raised(site, "bad")
        site.files.save((pictured := record(site, "pictured")).token, "snapshot.jpg", b"big")
        site.incidents.raise_alarm(pictured)
        site.incidents.clear(raised(site))
        for sender in site.outbox.senders.values():
            sender.start(print)
        until(lambda: len(hook.bodies) == 3)
    sent = [(body["camera"], body["event"]) for body in hook.bodies]
    assert sent == [("shed", "alarm"), ("shed", "clear"), ("pictured", "alarm")]


def test_retention_keeps_what_is_real_open_or_foreign(start, tmp_path, clock):
    site, now = start(notifiers=[]), time.time()

    def kept(days, **changes):
        when = now - days * 86400
        made = record(site, **{"alarm": when, "cleared": when} | changes)
        site.files.save(made.token, "snapshot.jpg", bytes(1000))
        site.incidents.save(made)
        site.store.commit()
        return site.files.path(made.token, "snapshot.jpg")

    paths = [kept(100), kept(100, verdict="real"), kept(100, cleared=None), kept(9), kept(8)]
    (foreign := paths[0].with_name("holiday.jpg")).write_bytes(b"mine")
    pruner = Pruner(site.store, site.files, Retention())
    clock.jumped = YEAR
    pruner.prune()
    assert [path.exists() for path in paths] == [False, True, True, True, True]
    Pruner(site.store, site.files, Retention(days=9999, gigabytes=1500e-9)).prune()
    assert [path.exists() for path in paths] == [False, True, True, False, True]
    assert [row["id"] for row in site.store.query("SELECT id FROM incidents")] == [2, 3, 5]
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
        Site(Settings(data_dir=tmp_path), print, print)
    assert path.read_bytes() == before
