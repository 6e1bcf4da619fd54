import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from onvif_mock import recorder
from rig import PASSWORD, http_server, program
from support import free_port, json_lines, run

from emberwatch.address import Address
from emberwatch.config.file import read_settings
from emberwatch.discovery.brands import BRANDS, usual_urls
from emberwatch.discovery.importing import import_cameras
from emberwatch.discovery.onvif import find_channel, read_channels
from emberwatch.errors import InputError
from emberwatch.media.video import LoginRefusedError

PROFILES = [
    ("a", "tiny", 352),
    ("a", "jpeg", 640, "JPEG"),
    ("a", "sub", 704),
    ("a", "main", 1920),
    ("unplugged",),
    ("c", "only", 1280),
]


@pytest.fixture
def host():
    with http_server(recorder(8554, PROFILES)) as host:
        yield host


def test_a_recorders_channels_despite_its_clock_and_the_address_that_it_names(host):
    first, third = read_channels(Address.parse(f"onvif://guard:{PASSWORD}@{host}"))
    for stream, path in ((first.main, "main"), (first.sub, "sub"), (third.main, "only")):
        assert stream.address == Address.parse(f"rtsp://127.0.0.1:8554/{path}", "guard", PASSWORD)
    assert (third.number, third.sub) == (3, None)


def test_onvif_failures_name_their_cause(host):
    with pytest.raises(LoginRefusedError, match="refused the login"):
        read_channels(Address.parse(f"onvif://guard:wrong@{host}"))
    with pytest.raises(InputError, match="channels 1, 3; set `channel`"):
        find_channel(Address.parse(f"onvif://guard:{PASSWORD}@{host}"))
    with pytest.raises(InputError, match="does not answer"):
        read_channels(Address.parse(f"onvif://127.0.0.1:{free_port()}"))


def test_what_discover_prints_is_a_settings_file_without_the_password(host, tmp_path, monkeypatch):
    result = run("discover", f"onvif://guard:{PASSWORD}@{host}")
    assert "s3cr" not in result.stdout + result.stderr
    (tmp_path / "site.yaml").write_text(result.stdout)
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    cameras = read_settings(tmp_path / "site.yaml").cameras
    assert [find_channel(camera.address()).main.width for camera in cameras] == [1920, 1280]


def test_cameras_answer_a_probe():
    script = """
import subprocess, sys, threading, onvif_mock
ready = threading.Event()
threading.Thread(target=onvif_mock.answer_probes, args=[ready], daemon=True).start()
assert ready.wait(10)
sys.exit(subprocess.run([sys.executable, "-m", "emberwatch", "discover", "--json"]).returncode)
"""
    isolated = [program("unshare"), "--map-root-user", "--net", "sh", "-c"]
    if subprocess.run([*isolated, f"{program('ip')} link set lo up"]).returncode:
        pytest.skip("this machine allows no network namespace")
    command = [
        *isolated,
        'ip link set lo up multicast on && exec "$0" -c "$1"',
        sys.executable,
        script,
    ]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    expected = {"url": "onvif://127.0.0.1:8000", "name": "Back gate", "model": "IPC-1"}
    assert json_lines(result.stdout) == [expected], result.stderr


def test_each_brand_has_a_pair_of_paths():
    for brand in BRANDS:
        main, sub = map(Address.parse, usual_urls(brand.upper(), "nvr.local:554").values())
        assert main != sub
        assert main.shown == sub.shown == "rtsp://nvr.local:554"
    assert usual_urls("hikvision", "nvr", 12)["sub_url"] == "rtsp://nvr/Streaming/Channels/1202"


FRIGATE = """
go2rtc:
  streams:
    yard: ["ffmpeg:rtsp://admin:{FRIGATE_PASSWORD}@10.0.0.5/main#video=copy#audio=aac"]
    yard_sub: rtsp://admin:{FRIGATE_PASSWORD}@10.0.0.5/sub#backchannel=0
shared: &shared {motion: {mask: ["0,0,1,1"]}}
cameras:
  yard:
    <<: *shared
    ffmpeg:
      inputs:
        - {path: "rtsp://127.0.0.1:8554/yard_sub", roles: [detect]}
        - {path: "rtsp://127.0.0.1:8554/yard?video", roles: [record]}
  gate: {ffmpeg: {inputs: [{path: "rtsp://a:p#w@10.0.0.6/x", roles: [detect, record]}]}}
  old: {enabled: false}
  odd: {ffmpeg: {inputs: [{path: /media/file.mp4}]}}
"""


def test_frigates_cameras_are_imported_and_what_is_left_out_is_said(tmp_path, monkeypatch):
    (tmp_path / "frigate.yml").write_text(FRIGATE, encoding="utf-8-sig")
    result = run("import", "frigate.yml", cwd=tmp_path)
    for words in ("old was left out", "odd was left out", "masks were left out"):
        assert words in result.stderr
    monkeypatch.setenv("FRIGATE_PASSWORD", "s3cr")
    yard, gate = read_settings(tmp_path / "emberwatch.yaml").cameras
    targets = [yard.address().target, yard.sub_address().target, gate.address().target]
    assert targets == [
        "rtsp://admin:s3cr@10.0.0.5/main",
        "rtsp://admin:s3cr@10.0.0.5/sub",
        "rtsp://a:p%23w@10.0.0.6/x",
    ]
    assert (yard.ignore, gate.sub_url) == ([], None)
    assert "exists already" in run("import", "frigate.yml", cwd=tmp_path).stderr


def test_go2rtcs_streams_are_paired_by_name():
    streams = {"a_main": "rtsp://a/1", "a_sub": "rtsp://a/2", "b_sub": "rtsp://b/2", "c": "exec:x"}
    cameras, remarks = import_cameras("f", json.dumps({"streams": streams}).encode())
    assert cameras == [
        {"name": "a_main", "url": "rtsp://a/1", "sub_url": "rtsp://a/2"},
        {"name": "b_sub", "url": "rtsp://b/2"},
    ]
    assert remarks == ["c was left out: it has no RTSP, HTTP or ONVIF stream"]


def test_files_that_are_not_settings_are_refused():
    nested = ["x"] * 9
    for _ in range(12):
        nested = [nested] * 9
    for content, cause in {
        yaml.safe_dump(nested): "aliases expand to too much",
        "a: &a [*a]": "nested too deeply",
        "cameras: [1]": "no camera that can be read",
        "a: !include b": "a tag",
        "#" * 1_000_001: "at most 1 MB",
    }.items():
        with pytest.raises(InputError, match=cause):
            import_cameras("f", content.encode())
