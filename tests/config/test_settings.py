import json
import re
from contextlib import nullcontext
from datetime import datetime
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run

from emberwatch.config.fields import slug
from emberwatch.config.file import TEMPLATE, read_settings
from emberwatch.config.settings import CameraSettings, Settings
from emberwatch.errors import InputError
from emberwatch.service.doctor import check_cpu


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "site.yaml").write_text(text, encoding)
    return read_settings(tmp_path / "site.yaml")


def test_init_writes_a_private_file_once_and_its_examples_are_valid(tmp_path):
    assert [run("init", cwd=tmp_path).returncode for _ in "12"] == [0, 1]
    assert (tmp_path / "emberwatch.yaml").stat().st_mode & 0o077 == 0
    assert read_settings(tmp_path / "emberwatch.yaml").cameras == []
    settings = read(tmp_path, re.sub(r"(?m)^(  )# |^# (?=[a-z]+: )", r"\1", TEMPLATE.read_text()))
    assert [n.name for n in settings.notifiers] == [
        "phone",
        "webhook",
        "mqtt",
        "neighbour",
        "day staff",
    ]
    assert settings.tls.key == tmp_path / "key.pem"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_they_say_however_the_file_was_saved(tmp_path, encoding, monkeypatch):
    monkeypatch.setenv("PASS", "a@b/c#")
    text = "cameras:\r\n- name: no\r\n  url: rtsp://u@h/\r\n  password: 012345\r\n"
    text += "- rtsp://u:${PASS}@h/\r\n- 0\r\n- clips/café.mp4\r\nnight: 19:00-7:00\r\n"
    cameras = read(tmp_path, text, encoding).cameras
    assert [camera.name for camera in cameras] == ["no", "h", "webcam0", "café"]
    assert [camera.address().target for camera in cameras[:2]] == [
        "rtsp://u:012345@h/",
        "rtsp://u:a%40b%2Fc%23@h/",
    ]
    assert cameras[3].address().shown == str(tmp_path / "clips/café.mp4")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camera: []", "line 1: camera: unknown key; did you mean cameras?"),
        ("cameras:\n- url: a\n  pasword: s3cr", "pasword: unknown key; did you mean password?"),
        ("cameras:\n- url: a\n  password: #s3cr", "line 3: cameras.password: put the value in"),
        ("cameras:\n- url: a\n  password: !s3cr x", "line 3: cameras.password: put the value in"),
        ("cameras:\n- url: a\n  password: *s3cr", "line 3: not valid YAML"),
        ("cameras:\n- rtsp://a:s3cr: x@h", "line 2: cameras: unknown key"),
        ("cameras:\n- admin:s3cr@host/path", "a URL starts like rtsp://"),
        ("cameras:\n\t- a", "line 2: not valid YAML; it has a tab"),
        ("cameras: [a]\ncameras: [b]", "line 2: cameras: this key is given twice"),
        ("cameras: [{name: a, url: x}, {name: a, url: y}]", "two cameras are named a"),
        ("cameras: [{url: a, ignore: [[[0,0],[90,0],[0,1]]]}]", "not pixels"),
        ("cameras: [{url: a, sensitivity: max}]", "'low', 'normal' or 'high'"),
        ("heartbeat: ${NOT_SET}", "line 1: heartbeat: the environment variable NOT_SET is not set"),
        ("notifiers: [{name: a}]", "exactly one of apprise, webhook and mqtt"),
        ("notifiers: [{webhook: s3cr, after_minutes: 5}]", "nobody would be told at once"),
        ("night: evenings", "like 22:00-06:30"),
        ("cameras: &a [*a]", "nested too deeply"),
        ("s3cr", "expected `key: value` lines"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_without_showing_a_secret(tmp_path, text, message):
    with pytest.raises(InputError) as raised:
        read(tmp_path, text)
    assert message in str(raised.value)
    assert "site.yaml" in str(raised.value)
    assert "s3cr" not in str(raised.value).removeprefix(str(tmp_path))


@given(st.text(st.characters(max_codepoint=0xD7FF), min_size=1))
def test_the_password_key_takes_anything(tmp_path_factory, password):
    camera = {"url": "rtsp://admin:other@host/a", "password": f"{password}${{X}}"}
    (read_back,) = read(tmp_path_factory.getbasetemp(), json.dumps({"cameras": [camera]})).cameras
    assert unquote(urlsplit(read_back.address().target).password) == camera["password"]


@given(st.text(min_size=1), st.text(min_size=1))
def test_slugs_are_safe_and_distinct(a, b):
    assert re.fullmatch(r"[a-zA-Z0-9_-]+", slug(a))
    assert (slug(a) == slug(b)) == (a == b)


def test_sensitivity_by_night_and_by_schedule(tmp_path):
    period = {"hours": "23:00-02:00", "days": ["Friday"], "sensitivity": "low"}
    camera = CameraSettings(url="0", night_sensitivity="high", schedule=[period])
    night = read(tmp_path, "night: 19:00-07:00").night
    friday, saturday = 1, 2
    for day, hour, expected in (
        (friday, 1, "high"),
        (friday, 12, "normal"),
        (friday, 23, "low"),
        (saturday, 1, "low"),
        (saturday, 2, "high"),
    ):
        assert camera.sensitivity_at(datetime(2027, 1, day, hour), night) == expected


def test_doctor_objects_to_too_little_cpu():
    assert [check_cpu(needed, 2).result for needed in (1.0, 1.6)] == ["ok", "failed"]


@pytest.mark.parametrize(
    ("limits", "camera", "gap"),
    [
        ({"hours": "08:00-17:00"}, {}, "Monday at 00:00"),
        (
            {"hours": "17:00-08:00"},
            {"schedule": [{"hours": "08:00-17:00", "days": ["mon"], "silent": True}]},
            "Tuesday at 08:00",
        ),
        ({"areas": ["barn"]}, {}, "Monday at 00:00"),
        ({"events": ["fault"]}, {}, "Monday at 00:00"),
        ({"areas": ["barn"]}, {"area": "barn"}, None),
        ({"areas": ["barn"]}, {"unattended": True}, None),
    ],
)
def test_a_fire_that_would_reach_nobody_must_be_said_to(limits, camera, gap):
    site = {
        "cameras": [{"name": "shed", "url": "0"} | camera],
        "notifiers": [{"webhook": "x"} | limits],
    }
    with pytest.raises(ValueError, match=f"shed on a {gap} .*nobody") if gap else nullcontext():
        assert Settings(**site).cameras


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sensitivity: High", "sensitivity: high"),
        ("drill: Mondays at 9.30am", "drill: mon 09:30"),
        ("drill: weekdays noon", "drill: mon-fri 12:00"),
        ("schedule: [{hours: 8am-5pm, days: [Mon-Fri]}]",
         "schedule: [{hours: 08:00-17:00, days: [mon, tue, wed, thu, fri]}]"),
        ("schedule: [{hours: 12 AM to 12:30 p.m., days: Fri-Mon}]",
         "schedule: [{hours: 00:00-12:30, days: [mon, fri, sat, sun]}]"),
        ("schedule: [{hours: 10pm-midnight, days: weekends}]",
         "schedule: [{hours: 22:00-00:00, days: [sat, sun]}]"),
        ("ignore: [{points: [[0,0],[1,0],[1,1]], only: Flame}]",
         "ignore: [{points: [[0,0],[1,0],[1,1]], only: fire}]"),
    ],
)  # fmt: skip
def test_what_people_type_means_what_it_says(tmp_path, typed, meant):
    first, second = (
        read(tmp_path, f"cameras:\n- url: 0\n  {text}").cameras[0] for text in (typed, meant)
    )
    assert first == second
    assert first.changed({}).values() == first.values()


@pytest.mark.parametrize(
    ("hours", "cause"),
    [
        ("8-5", "morning or evening"),
        ("1:00-5pm", "after both"),
        ("13pm-2pm", "not a time"),
        ("9am-09:00", "different"),
    ],
)
def test_hours_that_could_mean_two_things_are_refused(tmp_path, hours, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"night: {hours}")
