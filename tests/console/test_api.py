import csv
import io
import json
import re
import zipfile

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from rig import until
from support import free_port, raised

from emberwatch.config.added import with_added
from emberwatch.config.settings import CameraSettings, Settings
from emberwatch.console.accounts import Accounts
from emberwatch.console.api import setup
from emberwatch.datasets import yolo
from emberwatch.detections import Detection
from emberwatch.media.pictures import to_jpeg
from emberwatch.service.doctor import Check

ADDRESSES = {"url", "sub_url", "apprise", "webhook", "mqtt", "modbus", "on_url", "off_url"}


def store(service, *arguments, **changes):
    made = raised(service.site, *arguments, **changes)
    with service.site.change() as panel:
        panel.no_longer_seen(made)
    return made


def test_filters_and_pages(serve):
    service, client = serve()
    for number in range(1, 7):
        store(service, "ab"[number % 2], "smoke" if number < 3 else "fire", alarm=number * 86400)
    client.put("/api/incidents/4/verdict", json={"verdict": "false"})
    for query, expected in {
        "limit=2": [6, 5],
        "limit=2&before=5": [4, 3],
        "camera=a": [6, 4, 2],
        "camera=a' OR '1": [],
        "label=smoke&camera=b": [1],
        "verdict=false": [4],
        "verdict=none&since=1970-01-04T00:00:00Z&until=1970-01-07T00:00:00Z": [5, 3],
    }.items():
        assert [row["id"] for row in client.get(f"/api/incidents?{query}").json()] == expected
    events = client.get("/api/incidents/4").json()["events"]
    assert [(e["event"], e.get("by")) for e in events[2:]] == [
        ("acknowledge", "local"),
        ("mark", "local"),
    ]


def test_names_and_notes_stay_text_in_a_spreadsheet(serve):
    service, client = serve()
    store(service, "=SUM(A1)")
    client.put("/api/incidents/1/verdict", json={"verdict": "real", "note": '@a,"b"\né'})
    (row,) = csv.DictReader(
        io.StringIO(client.get("/api/incidents.csv").content.decode("utf-8-sig"))
    )
    assert (row["camera"], row["note"], row["verdict"]) == ("'=SUM(A1)", '\'@a,"b"\né', "real")


def test_marked_frames_become_a_dataset_without_drills(serve, fire_pixels, tmp_path):
    service, client = serve()
    assert client.get("/api/dataset.zip").status_code == 404
    box = Detection("fire", 0.9, (0.5, 0.5, 0.75, 0.75))
    for changes in (
        *[{"verdict": v} for v in ("false", "false", "real", None)],
        {"verdict": "real", "drill": True},
    ):
        made = store(service, frame_boxes=[box], **changes)
        service.site.files.save(made.token, "frame.jpg", to_jpeg(fire_pixels))
    zipfile.ZipFile(io.BytesIO(client.get("/api/dataset.zip").content)).extractall(tmp_path / "set")
    found = {
        (split, sample.path.stem): ([d.box for d in sample.truth], sample.model_labelled)
        for split, samples in yolo.read(tmp_path / "set").items()
        for sample in samples
    }
    assert found == {
        ("train", "incident-1_0"): ([], False),
        ("test", "incident-2_0"): ([], False),
        ("train", "incident-3_0"): ([box.box], True),
    }


def test_what_is_added_is_kept_privately_and_can_be_removed(serve, hook, tmp_path):
    _, client = serve()
    camera = {"name": "a/b", "url": f"rtsp://127.0.0.1:{free_port()}/", "password": "s3cr"}
    for url in (__file__, f"file://{__file__}", f"concat://{__file__}"):
        assert client.post("/api/cameras", json=camera | {"url": url}).status_code == 422
    id = client.post("/api/cameras", json=camera).json()["id"]
    assert client.post("/api/cameras", json=camera).status_code == 409
    assert (
        client.post("/api/notifiers", json={"name": "x", "url": "nope://s3cr"}).status_code == 422
    )
    assert client.post("/api/notifiers", json={"name": "x", "url": hook.url}).json()["ok"]
    assert "s3cr" not in client.get("/api/status").text + client.get("/api/events").text
    assert (tmp_path / "added.json").stat().st_mode & 0o077 == 0
    again = with_added(Settings(data_dir=tmp_path))
    assert (again.cameras[0].name, again.notifiers[0].url) == ("a/b", hook.url)
    assert {client.delete(f"/api/{p}").status_code for p in (f"cameras/{id}", "notifiers/x")} == {
        204
    }
    assert (
        with_added(Settings(data_dir=tmp_path)).cameras == client.get("/api/cameras").json() == []
    )


def test_events_arrive_live(serve):
    service, client = serve()
    with client.stream("GET", "/api/live") as reply:
        messages = (
            json.loads(line[6:]) for line in reply.iter_lines() if line.startswith("data: ")
        )
        assert next(messages)["open"] == []
        raised(service.site)
        assert next(m for m in messages if "event" in m)["event"] == "alarm"
        assert next(messages)["open"][0]["id"] == 1


@pytest.mark.live
def test_schemathesis_finds_no_server_error(serve, calm_video, hook):
    camera = CameraSettings(name="cam", url=str(calm_video)).looping()
    service, client = serve(ticking=True, cameras=[camera])
    raised(service.site, "cam")
    until(lambda: service.cameras["cam"].looks)
    schema = schemathesis.openapi.from_dict(client.get("/api/openapi.json").json())
    # One never ends, one takes seconds, and one would reach out. They have tests of their own.
    operations = [
        result.ok()
        for result in schema.exclude(path_regex="live|drill|discovery")
        .exclude(operation_id="add_user")
        .get_all_operations()
    ]
    assert len(operations) > 20
    for operation in operations:
        modes = [
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        ]

        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        @given(modes[0] | modes[1])
        def check(case):
            # The service must never be sent to a made-up host.
            for key in ADDRESSES.intersection(case.body if isinstance(case.body, dict) else ()):
                case.body[key] = f"127.0.0.1:{free_port()}" if key == "modbus" else hook.url
            for name, real in {"camera": "cam", "incident": 1}.items():
                if (
                    name in (case.path_parameters or {})
                    and len(str(case.path_parameters[name])) % 2
                ):
                    case.path_parameters[name] = real
            assert case.call(base_url=str(client.base_url)).status_code < 500

        check()


def test_a_growing_clip_stays_the_same_file_for_a_player_that_has_started(
    serve, calm_video, fire_video
):
    service, client = serve()
    clip, url = service.site.files.path(store(service).token, "clip.mkv"), "/api/incidents/1/clip"
    clip.parent.mkdir(exist_ok=True)
    clip.write_bytes(calm_video.read_bytes())
    first = client.get(url).content
    clip.write_bytes(fire_video.read_bytes())
    assert client.get(url, headers={"Range": "bytes=100-"}).content == first[100:]
    assert client.get(url, headers={"Range": "bytes=0-"}).content != first


def test_a_messages_link_shows_and_answers_that_incident_without_a_login(
    serve, hook, tmp_path, clock
):
    Accounts(tmp_path).set_password("ann", "long enough")
    service, client = serve(notifiers=[{"name": "phone", "webhook": hook.url}])
    fire, other = raised(service.site, "<b>shed</b>", "smoke"), raised(service.site, "yard")
    service.site.files.save(fire.token, "snapshot.jpg", b"picture")
    (sent,) = until(lambda: [body for body in hook.bodies if body["incident"] == 1])
    link = sent["link"]
    assert link in sent["message"]
    assert "Smoke at &lt;b&gt;shed" in client.get(link).text
    assert (client.get(f"{link}/snapshot").content, fire.acknowledged_by) == (b"picture", None)
    for forged in (link.replace("/1.1.", "/2.1."), link[:-1], f"{link}é", "/answer/x"):
        assert client.post(forged).status_code == 404

    with service.site.change() as panel:
        panel.flame(fire, Detection("fire", 0.9, fire.box))
    page = client.post(link).text
    assert ("got worse" in page, fire.acknowledged_by) == (True, None)
    client.post("/answer/" + re.search('action="(.*?)"', page)[1])
    assert (fire.acknowledged_by, other.acknowledged_by) == ("a link sent to phone", None)
    clock.jumped = 25 * 3600
    assert client.get(link).status_code == 404


def test_an_ntfy_address_is_not_taken_for_a_webhook_without_a_word(serve, monkeypatch):
    monkeypatch.setattr(setup, "try_notifier", lambda settings: Check("", "ok", settings.url))
    _, client = serve(notifiers=[{"name": "filed", "webhook": "https://ntfy.invalid/a"}])
    added = client.post("/api/notifiers", json={"name": "new", "url": "https://ntfy.invalid/a"})
    assert added.json()["message"] == "ntfys://ntfy.invalid/a"
    (warning,) = client.get("/api/status").json()["warnings"]
    assert "filed looks like ntfy" in warning
