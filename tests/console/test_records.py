"""Activity, exports, reports and backups."""

import io
import re
import time
import zipfile
from datetime import datetime

import pytest
from rig import Publisher, Watch, rtsp_url, until
from support import free_port, raised, run

from emberwatch.config.settings import Retention
from emberwatch.console.accounts import Accounts
from emberwatch.media.pictures import to_jpeg
from emberwatch.reports.figures import Figures
from emberwatch.storage.retention import Pruner
from emberwatch.storage.store import reading


def text_of(html):
    return " ".join(re.sub("<style.*?</style>|<.*?>", " ", html, flags=re.DOTALL).split())


@pytest.mark.parametrize(
    "path", ["incidents", "incidents.csv", "dataset.zip", "events", "report.html"]
)
def test_an_unknown_filter_is_refused(serve, path):
    assert serve()[1].get(f"/api/{path}?camra=shed").status_code == 422


def test_a_dataset_has_what_the_filters_show_however_many_drills_came_later(serve, fire_pixels):
    service, client = serve()
    for camera in ("a", "b"):
        made = raised(service.site, camera, verdict="false")
        service.site.files.save(made.token, "frame.jpg", to_jpeg(fire_pixels))
    with service.site.change():
        for _ in range(501):
            raised(service.site, "b", verdict="false", drill=True)
    archive = zipfile.ZipFile(io.BytesIO(client.get("/api/dataset.zip?camera=b").content))
    assert [name for name in archive.namelist() if ".jpg" in name] == [
        "train/images/incident-2_0.jpg"
    ]


@pytest.fixture
def hour(serve, clock):
    """A camera watches for 30 minutes of an hour, with a fault, a snooze and a stop."""
    site = {"cameras": [{"name": "<shed>", "url": f"rtsp://127.0.0.1:{free_port()}"}]}

    def start():
        service, client = serve(**site)
        service.pool.remove(service.cameras["<shed>"])
        service.cameras["<shed>"].removed = True
        return service.site, client

    def wait(minutes, action=None, *arguments):
        with running.change() as panel:
            if action:
                getattr(panel, action)(*arguments)
        for _ in range(3 * minutes):
            running.tick()
            clock.elapsed += 20
        running.tick()

    (running, client), began = start(), time.time()
    wait(10, "looked", "<shed>", False)
    wait(5, "lost", "<shed>", "unplugged")
    wait(5, "looked", "<shed>", False)
    fire = raised(running, "<shed>")
    wait(2)
    wait(3, "mark", fire, "false", "=a lamp", "ann")
    wait(15, "snooze", "<shed>", 15, "bob")
    running.close(0)
    running.close = lambda _: None
    clock.elapsed += 600
    running, client = start()
    wait(10, "looked", "<shed>", False)
    return running, client, began


def test_a_report_accounts_for_every_minute(hour, tmp_path):
    _, client, began = hour
    report = text_of(client.get("/api/report.html?zone=Asia/Kolkata").text)
    with reading(tmp_path) as db:
        camera = Figures(db, began, time.time(), time.time()).cameras["<shed>"]
        late = Figures(db, began + 45 * 60, began + 55 * 60, time.time())
    seconds = camera.watching, camera.faulty, camera.silenced, camera.stopped
    assert [round(each / 60) for each in seconds] == [30, 5, 15, 10]
    assert late.cameras["<shed>"].watching == pytest.approx(300, abs=30)
    for words in (
        "Alarms 1, of which 1 marked false, and 0 not acknowledged",
        "After 2 min",
        "&lt;shed&gt; unplugged",
        "Downtime: 1",
        "Snoozes: 1",
        "ann Marked as false (incident 1): =a lamp",
        "+05:30",
        "Last drill None is on record",
    ):
        assert words in report
    assert re.search(r"Watching (49|50)\.\d\d%", report)


def test_a_report_does_not_take_missing_records_for_good_news(hour, tmp_path, clock):
    site, client, began = hour
    day = f"{datetime.fromtimestamp(began - 86400):%Y-%m-%d}"
    earlier = text_of(client.get(f"/api/report.html?until={day}").text)
    assert "Watching not recorded" in earlier
    assert "Watching is recorded only from" in earlier
    Pruner(site.store, site.files, Retention(days=0.01)).prune()
    assert "have been deleted under the retention settings" in client.get("/api/report.html").text
    clock.elapsed += 3600
    with reading(tmp_path) as db:
        camera = Figures(db, began, time.time(), time.time()).cameras["<shed>"]
    assert camera.watching / camera.seconds == pytest.approx(0.25, abs=0.01)


def test_activity_has_filters_pages_and_how_long_faults_lasted(hour):
    def events(query):
        return hour[1].get(f"/api/events?{query}").json()

    faults = events("event=fault&event=recovered&camera=<shed>")
    place = [event.get("cause") for event in faults].index("unplugged")
    assert [round(event["seconds"] / 60) for event in faults[place - 1 : place + 1]] == [5, 5]
    mark, answer = events("by=ann")
    assert (mark["event"], answer["event"]) == ("mark", "acknowledge")
    assert events(f"by=ann&before={mark['number']}") == [answer]
    assert events("limit=3") == events("")[:3]
    assert events("until=2001-01-01") == []


@pytest.mark.live
def test_a_backup_taken_during_an_alarm_restores_whole_elsewhere(tmp_path, hook, rtsp, blaze_video):
    (old := tmp_path / "old").mkdir()
    (new := tmp_path / "new").mkdir()
    (old / "emberwatch.yaml").write_text(f"data_dir: d\nnotifiers: [{{webhook: '{hook.url}'}}]")
    assert run("user", "add", "ann", cwd=old, input="long enough\n").returncode == 0
    login = {"Authorization": f"Bearer {Accounts(old / 'd').new_token('ann')}"}
    hook.status = 500
    with Publisher(blaze_video, rtsp):
        with Watch(old) as watch:
            watch.api.post(
                "/api/cameras", json={"name": "shed", "url": rtsp_url(rtsp)}, headers=login
            )
            watch.wait("alarm")
            result = run("backup", tmp_path / "site.zip", cwd=old)
            assert f"{old}/emberwatch.yaml, and the data folder {old}/d" in result.stderr
            assert (
                run("report", "--out", "r.html", "--data-dir", old / "d", cwd=tmp_path).returncode
                == 0
            )
        assert "Alarms 1, of which 0 marked false, and 1 not" in text_of(
            (tmp_path / "r.html").read_text()
        )
        assert (tmp_path / "site.zip").stat().st_mode & 0o077 == 0

        (tmp_path / "cut.zip").write_bytes((tmp_path / "site.zip").read_bytes()[:-900])
        assert "cut short" in run("restore", tmp_path / "cut.zip", cwd=new).stderr
        assert run("restore", tmp_path / "site.zip", cwd=new).returncode == 0
        assert "exists already" in run("restore", tmp_path / "site.zip", cwd=new).stderr
        hook.status = 200
        with Watch(new) as watch:
            watch.wait("online", camera="shed")
            (incident,) = watch.api.get("/api/status", headers=login).json()["open"]
            assert (incident["id"], incident["sounding"], watch.of("alarm")) == (1, True, [])
            for part in ("clip", "snapshot"):
                assert len(watch.api.get(f"/api/incidents/1/{part}", headers=login).content) > 5000
            until(lambda: hook.of("alarm"))


def test_commands_in_the_wrong_folder_say_so_and_make_nothing(tmp_path):
    for command in (["user", "add", "ann"], ["backup", "a.zip"], ["report"]):
        assert (
            "there is no emberwatch.yaml"
            in run(*command, cwd=tmp_path, input="long enough\n").stderr
        )
    assert list(tmp_path.iterdir()) == []
    assert re.fullmatch(r"emberwatch \d+\.\d+.*\n", run("--version").stdout)


def test_a_backup_cannot_write_outside_its_folders(tmp_path):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        archive.writestr("emberwatch-backup.json", '{"format": 1, "data_dir": null}')
        archive.writestr("settings/../outside", "")
    (here := tmp_path / "here").mkdir()
    assert "not from `emberwatch backup`" in run("restore", "../odd.zip", cwd=here).stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["here", "odd.zip"]
