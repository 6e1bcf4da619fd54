"""The panel with its store and outbox. Senders are not started, so their queues show it."""

import re
import shutil
import socket
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from rig import until
from support import raised, record

from emberwatch.config.added import with_added
from emberwatch.config.settings import Retention, Settings
from emberwatch.detections import Detection
from emberwatch.errors import InputError, RefusedError
from emberwatch.notifications.wording import message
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

    def start(notifiers=NOTIFIERS):
        if sites:
            sites.pop().store.close()
        sites.append(Site(Settings(data_dir=tmp_path, notifiers=notifiers)))
        for camera, area in {"north": "barn", "south": "barn", "shed": None}.items():
            sites[0].panel.add_camera(camera, area)
        return sites[0]

    yield start
    sites[0].close(0)


def told(site, name="first"):
    site.tick()
    return [message.body["event"] for message in site.outbox.senders[name].waiting]


def tell(site, what, *arguments):
    with site.change() as panel:
        getattr(panel, what)(*arguments)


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
    tell(site, "acknowledge", fire, "ann")
    clock.elapsed = 2000
    assert told(site, "second") == ["alarm"]
    tell(site, "no_longer_seen", fire)
    assert told(site, "second") == ["alarm", "clear"]


def test_a_restart_neither_repeats_an_alarm_nor_forgets_the_second_contact(start, clock):
    raised(start())
    clock.elapsed = 400
    site = start()
    assert (told(site), told(site, "second")) == (["alarm", "reminder"], [])
    clock.elapsed = 425
    assert told(site, "second") == ["alarm"]


def test_cameras_in_one_area_share_a_notification_and_its_end(start, clock):
    site = start()
    north, south = raised(site, "north"), raised(site, "south")
    assert told(site) == ["alarm"]
    clock.elapsed = 11
    assert told(site) == ["alarm", "escalate"]
    tell(site, "no_longer_seen", north)
    assert told(site) == ["alarm", "escalate"]
    tell(site, "no_longer_seen", south)
    assert told(site) == ["alarm", "escalate", "clear"]


@pytest.mark.parametrize("news", ["elsewhere", "same view", "acknowledged", "flame"])
def test_what_is_news_is_not_swallowed_by_an_area(start, news):
    site = start()
    first = raised(site, "north", "smoke" if news == "flame" else "fire")
    if news == "acknowledged":
        tell(site, "acknowledge", first, "ann")
    raised(site, {"elsewhere": "shed", "same view": "north"}.get(news, "south"))
    assert told(site) == ["alarm", "alarm"]


def test_acknowledged_smoke_that_turns_to_flame_needs_answering_again(start):
    site = start()
    fire = raised(site, label="smoke")
    tell(site, "acknowledge", fire, "ann")
    tell(site, "flame", fire, FLAME)
    assert (told(site), fire.label, fire.acknowledged_by) == (["alarm", "escalate"], "fire", None)
    with pytest.raises(RefusedError, match="changed since"):
        tell(site, "acknowledge", fire, "ann", 1)


def test_a_new_alarm_overtakes_no_clear_or_drill_that_would_then_contradict_it(start):
    site = start()
    tell(site, "drill_alarmed", record(site, drill=True))
    tell(site, "no_longer_seen", raised(site))
    raised(site)
    assert told(site) == ["alarm", "alarm"]
    assert told(start()) == ["alarm", "alarm"]


@pytest.mark.parametrize("jump", [0, -YEAR])
def test_a_snooze_survives_a_restart_and_always_expires(start, clock, jump):
    tell(start(), "snooze", "shed", 10, "ann")
    clock.jumped = jump
    site = start()
    for clock.elapsed, silenced in ((590, True), (601, False)):
        site.tick()
        assert site.panel.is_silenced("shed") == silenced


def test_a_blip_wakes_nobody_and_a_told_fault_is_ended_across_a_restart(start, clock):
    site = start()
    tell(site, "lost", "shed", "gone")
    tell(site, "looked", "shed", False)
    assert told(site) == []
    tell(site, "lost", "shed", "gone")
    clock.elapsed = 6
    site.tick()
    site = start()
    tell(site, "looked", "shed", False)
    assert (told(site), told(site, "second")) == (["fault", "recovered"], [])


def test_neither_a_dead_notifier_nor_a_refused_message_holds_up_others(start, hook):
    hook.status = lambda body: 413 if body["camera"] == "bad" or "snapshot" in body else 200
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = f"http://127.0.0.1:{silent.getsockname()[1]}", hook.url
        site = start(notifiers=[{"webhook": url} for url in urls])
        raised(site, "bad")
        site.files.save((pictured := record(site, "pictured")).token, "snapshot.jpg", b"big")
        tell(site, "raise_alarm", pictured)
        tell(site, "no_longer_seen", raised(site))
        for sender in site.outbox.senders.values():
            sender.start(print)
        until(lambda: len(hook.bodies) == 3)
    sent = [(body["camera"], body["event"]) for body in hook.bodies]
    assert sent == [("shed", "alarm"), ("shed", "clear"), ("pictured", "alarm")]


def test_retention_keeps_what_is_real_open_or_foreign(start, tmp_path, clock):
    site, now = start(notifiers=[]), time.time()

    def kept(days, **changes):
        when = now - days * 86400
        made = record(site, **{"alarm": when, "cleared": when, "ended": when} | changes)
        site.files.save(made.token, "snapshot.jpg", bytes(1000))
        with site.change() as panel:
            panel.changes.save(made)
        return site.files.path(made.token, "snapshot.jpg")

    paths = [kept(100), kept(100, verdict="real"), kept(100, ended=None), kept(9), kept(8)]
    (foreign := paths[0].with_name("holiday.jpg")).write_bytes(b"mine")
    pruner = Pruner(site.store, site.files, Retention())
    clock.jumped = YEAR
    pruner.prune()
    assert [path.exists() for path in paths] == [False, True, True, True, True]
    Pruner(site.store, site.files, Retention(days=9999, gigabytes=1500e-9)).prune()
    assert [path.exists() for path in paths] == [False, True, True, False, True]
    assert [row["id"] for row in site.store.query("SELECT id FROM incidents")] == [2, 3, 5]
    assert foreign.exists()


@pytest.mark.parametrize("wrong", [10 * YEAR, -50 * YEAR])
def test_a_wrong_clock_at_the_start_deletes_no_history(start, clock, wrong):
    def ended(site):
        tell(site, "acknowledge", fire := raised(site), "ann")
        tell(site, "no_longer_seen", fire)

    def prune(site, pruner):
        pruner.prune()
        return [len(site.store.query(f"SELECT id FROM {t}")) for t in ("incidents", "events")]

    ended(start([]))
    for clock.jumped in (wrong, wrong, 0):
        site = start([])
        pruner = Pruner(site.store, site.files, Retention())
        ended(site)
        clock.elapsed += 3600
        counts = prune(site, pruner)
    assert counts == [4, 12]
    clock.elapsed += 91 * 86400
    assert prune(site, pruner)[0] < 4


def test_a_newer_store_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "emberwatch.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"emberwatch\.db: .*newer"):
        Site(Settings(data_dir=tmp_path))
    assert path.read_bytes() == before


@pytest.mark.parametrize("damage", ["not a database", "torn", "empty added.json"])
def test_a_damaged_file_is_set_aside_whole_and_alarms_go_on(tmp_path, damage):
    site = Site(Settings(data_dir=tmp_path))
    for _ in range(40):
        raised(site, note="x" * 2000)
    site.close(0)
    path = tmp_path / ("added.json" if "json" in damage else "emberwatch.db")
    whole = (tmp_path / "emberwatch.db").read_bytes()
    content = {"torn": whole[:50_000] + bytes(20_000) + whole[70_000:], "empty added.json": b""}
    path.write_bytes(content := content.get(damage, b"not a database" * 100))
    site = Site(with_added(Settings(data_dir=tmp_path, notifiers=NOTIFIERS)))
    raised(site)
    assert told(site)[0] == "alarm"
    (aside,) = tmp_path.glob(f"{path.name}.damaged-*[0-9]")
    assert aside.name in site.panel.faults.of(None, "storage")["cause"]
    assert aside.read_bytes() == content
    aside.unlink()
    site.tick()
    assert not site.panel.faults.of_service()
    site.close(0)


@pytest.mark.parametrize("what", ["database", "folder"])
def test_a_database_that_is_deleted_while_running_is_written_again(tmp_path, monkeypatch, what):
    monkeypatch.setattr("emberwatch.storage.store._RETRY_SECONDS", 0)
    site = Site(settings := Settings(data_dir=tmp_path / "data"))
    raised(site)
    shutil.rmtree(settings.data_dir) if what == "folder" else next(tmp_path.rglob("*.db")).unlink()
    site.tick()
    assert "was deleted" in site.panel.faults.of(None, "storage")["cause"]
    raised(site, "north")
    site.close(0)
    site = Site(settings)
    assert list(site.panel.open) == [1, 2]
    site.close(0)


def test_a_notifiers_messages_follow_its_renaming_and_not_its_name(start):
    def hook(name, path):
        return [{"name": name, "webhook": f"http://127.0.0.1:9/{path}"}]

    raised(start(hook("phone", "a")))
    assert told(start(hook("mobile", "a")), "mobile") == ["alarm"]
    site = start(hook("mobile", "a, corrected"))
    assert told(site, "mobile") == ["alarm"]
    tell(site, "acknowledge", site.find(1), "ann")
    start(hook("other", "b"))
    site = start(hook("mobile", "c"))
    assert told(site, "mobile") == []
    tell(site, "acknowledge", raised(site), "ann")
    site.remove_notifier("mobile")
    site.add_notifier(Settings(notifiers=hook("mobile", "d")).notifiers[0])
    assert told(site, "mobile") == site.store.query("SELECT * FROM outbox") == []


def test_a_notifier_hears_only_what_its_limits_allow(start, clock):
    clock.jumped = datetime(2027, 1, 4, 7, 58).timestamp() - time.time()
    limits = {
        "all": {},
        "faults": {"events": ["fault"]},
        "no clears": {"events": ["alarm"]},
        "barn": {"areas": ["barn"]},
        "shed": {"cameras": ["shed"]},
        "day": {"hours": "08:00-17:00"},
    }
    site = start([{"name": n, "webhook": "http://127.0.0.1:9/"} | v for n, v in limits.items()])
    tell(site, "no_longer_seen", raised(site))
    tell(site, "lost", "north", "gone")
    clock.elapsed = 6
    assert {name: told(site, name) for name in limits} == {
        "all": ["alarm", "clear", "fault"],
        "faults": ["fault"],
        "no clears": ["alarm"],
        "barn": ["fault"],
        "shed": ["alarm", "clear"],
        "day": [],
    }
    clock.elapsed = 130
    assert told(site, "day") == ["alarm"]


def test_a_fire_that_the_limits_would_keep_from_everybody_goes_to_everybody(start):
    site = start([{"name": "first", "webhook": "http://127.0.0.1:9/", "areas": ["barn"]}])
    site.panel.add_camera("bonfire", None, unattended=True)
    raised(site, "bonfire")
    assert told(site) == []
    raised(site, "shed")
    assert told(site) == ["alarm"]


@pytest.mark.parametrize(("up", "down", "percent"), [(1, 9, 10), (58, 2, 95)])
def test_a_camera_that_keeps_dropping_out_is_one_standing_fault(start, clock, up, down, percent):
    site = start()
    for second in range(1500):
        clock.elapsed = second
        seeing = second % (up + down) < up
        tell(site, "looked", "shed", False) if seeing else tell(site, "lost", "shed", "gone")
    faults = [m.body.get("fault") for m in site.outbox.senders["first"].waiting]
    assert (faults[-1], faults.count("unreliable"), len(faults) <= 5) == ("unreliable", 1, True)
    said = re.search(r"about (\d+)%", site.panel.faults.of("shed")["cause"])
    assert int(said[1]) == pytest.approx(percent, abs=5)
    tell(site, "looked", "shed", False)
    clock.elapsed += 601
    tell(site, "looked", "shed", False)
    assert site.panel.state_of("shed") == "quiet"


def test_a_failed_switch_is_one_message_a_day_and_one_on_recovery(start, clock):
    site, names = start(), [f"camera {number}" for number in range(12)]
    for clock.elapsed, name in zip(np.linspace(0, 3, 12), names, strict=True):
        site.panel.add_camera(name, None)
        tell(site, "lost", name, "gone")
    clock.elapsed = 9
    assert told(site) == ["fault"]
    clock.elapsed += 86401
    assert told(site) == ["fault", "fault"]
    for name in names:
        clock.elapsed += 1
        tell(site, "looked", name, False)
    assert told(site) == ["fault", "fault", "recovered"]
    for queued in site.outbox.senders["first"].waiting:
        assert all(name in message(queued.body) for name in names)
