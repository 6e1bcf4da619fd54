"""No alarm is lost, and none becomes two incidents, whatever happens round the service."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import pytest
from rig import Publisher, Watch, mosquitto, program, rtsp_url, subscribed, until
from support import free_port, run

pytestmark = pytest.mark.live


def test_kill_9_during_an_incident_while_the_notifier_is_down(rtsp, tmp_path, hook, blaze_video):
    site = {"cameras": [rtsp_url(rtsp)], "notifiers": [{"webhook": hook.url}]}
    hook.status = 503
    with Publisher(blaze_video, rtsp):
        with Watch(tmp_path, **site) as first:
            alarm = first.wait("alarm")
            second = run("watch", tmp_path / "site.yaml")
            assert second.returncode == 1
            assert "another Emberwatch is using this data folder" in second.stderr
            time.sleep(2)
            first.kill()
        (clip,) = tmp_path.rglob("*.mkv")
        with av.open(clip) as container:
            assert sum(1 for _ in container.decode()) > 10

        with Watch(tmp_path, **site) as again:
            again.wait("online")
            hook.status = 200
            until(lambda: hook.of("alarm"))
            time.sleep(5)
            assert not again.of("alarm")
            assert [sent["id"] for sent in hook.of("alarm")] == [alarm["id"]]
            (incident,) = again.api.get("/api/incidents").json()
            assert (incident["id"], incident["cleared"]) == (1, None)


def test_home_assistant_learns_of_a_fire_that_began_while_the_broker_was_down(
    rtsp, tmp_path, hook, calm_video, blaze_video
):
    port = free_port()
    site = {
        "cameras": [{"name": "Shed #1/+é", "url": rtsp_url(rtsp)}],
        "notifiers": [{"mqtt": f"mqtt://127.0.0.1:{port}"}, {"webhook": hook.url}],
    }
    with Publisher(calm_video, rtsp) as camera, Watch(tmp_path, **site) as watch:
        with mosquitto(tmp_path, port), subscribed(port) as (_, messages):
            until(lambda: ("emberwatch/availability", b"online") in messages)
        camera.clip = blaze_video
        until(lambda: hook.of("alarm"))
        watch.process.send_signal(signal.SIGSTOP)  # So that we are listening before it is back.

        with mosquitto(tmp_path, port), subscribed(port) as (client, messages):

            def configs():
                found = [(t, json.loads(p)) for t, p in messages[:] if t.endswith("/config")]
                return {config["name"]: config for _, config in found} if len(found) >= 7 else {}

            watch.process.send_signal(signal.SIGCONT)
            sensor, image, button = map(until(configs).get, ("Alarm", "Snapshot", "Acknowledge"))
            assert (sensor["device_class"], sensor["device"]["name"]) == ("smoke", "Shed #1/+é")
            assert re.fullmatch(r"[a-zA-Z0-9_-]+", sensor["unique_id"])
            events = until(lambda: [p for t, p in messages[:] if t == "emberwatch/events"])
            assert json.loads(events[0])["id"] == hook.of("alarm")[0]["id"]
            until(lambda: dict(messages).get(sensor["state_topic"]) == b"ON")
            assert dict(messages)[image["image_topic"]].startswith(b"\xff\xd8")

            messages.clear()
            client.publish("homeassistant/status", "online")
            until(configs)
            client.publish(button["command_topic"], "PRESS")
            assert watch.wait("acknowledge")["by"] == "MQTT"
            watch.kill()
            until(lambda: ("emberwatch/availability", b"offline") in messages)


def namespace(*kinds):
    command = [program("unshare"), "--map-root-user", *kinds]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no namespaces")
    return command


def test_on_a_full_disk_the_alarm_goes_out_and_is_stored_later(
    rtsp, tmp_path, hook, calm_video, blaze_video
):
    (data := tmp_path / "data").mkdir()
    mount = f'mount -t tmpfs -o size=4m small "{data}" && exec "$@"'
    prefix = [*namespace("--mount"), "sh", "-c", mount, "sh"]
    site = {"cameras": [rtsp_url(rtsp)], "notifiers": [{"webhook": hook.url}], "data_dir": "data"}
    with Publisher(calm_video, rtsp) as camera, Watch(tmp_path, prefix=prefix, **site) as watch:
        watch.wait("online")
        filler = Path(f"/proc/{watch.process.pid}/root{data}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(5_000_000))
        camera.clip = blaze_video
        assert until(lambda: hook.of("alarm"))[0]["snapshot"]
        assert until(lambda: hook.of("fault"))[0]["fault"] == "storage"
        filler.unlink()
        until(lambda: hook.of("recovered"))
        assert [incident["id"] for incident in watch.api.get("/api/incidents").json()] == [1]
        assert list(filler.parent.rglob("*snapshot.jpg"))
        assert len(hook.of("alarm")) == 1


@pytest.mark.parametrize("disk", ["read-only", "full"])
def test_a_disk_that_takes_nothing_at_the_start_stops_no_alarm(tmp_path, hook, blaze_video, disk):
    (data := tmp_path / "data").mkdir()
    then = (
        f'mount -o remount,ro "{data}"' if disk == "read-only" else f'! cat /dev/zero >"{data}/x"'
    )
    mount = f'mount -t tmpfs -o size=1m small "{data}" && {then} && exec "$@"'
    prefix = [*namespace("--mount"), "sh", "-c", mount, "sh"]
    cameras = [str(blaze_video), f"rtsp://127.0.0.1:{free_port()}/"]
    site = {"cameras": cameras, "notifiers": [{"webhook": hook.url}], "data_dir": "data"}
    with Watch(tmp_path, prefix=prefix, **site) as watch:
        assert until(lambda: hook.of("alarm"))[0]["snapshot"]
        until(lambda: any(body["fault"] == "storage" for body in hook.of("fault")))
        if disk == "full":
            (filler := Path(f"/proc/{watch.process.pid}/root{data}/x")).unlink()
            watch.wait("recovered", fault="storage")
            assert filler.with_name("emberwatch.db").stat().st_size


def test_a_store_opens_on_a_disk_that_is_full_already(tmp_path):
    script = """
import pathlib, sys, contextlib
from emberwatch.storage.store import Store
folder = pathlib.Path(sys.argv[1])
store = Store(folder)
store.put("states", {"id": "a", "body": 7})
store.close()
with contextlib.suppress(OSError):
    (folder / "filler").write_bytes(bytes(2_000_000))
print(Store(folder).get("states", "a")["body"])
"""
    mount = 'mount -t tmpfs -o size=1m small "$1" && "$2" -c "$3" "$1"'
    command = [*namespace("--mount"), "sh", "-c", mount, "sh", tmp_path, sys.executable, script]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == "7\n", result.stderr


def test_a_missing_database_leaves_the_clips(tmp_path, blaze_video):
    assert run("watch", blaze_video, "--port", 0, cwd=tmp_path).returncode == 0
    before = {path: path.read_bytes() for path in tmp_path.glob("*/incidents/*")}
    assert sorted(path.suffix for path in before) == [".jpg", ".jpg", ".mkv"]
    (tmp_path / "emberwatch-data/emberwatch.db").unlink()
    assert "ALARM, incident 1" in run("watch", blaze_video, "--port", 0, cwd=tmp_path).stdout
    assert {path: path.read_bytes() for path in before} == before


def test_the_service_tries_no_connection_that_was_not_configured(tmp_path, blaze_video):
    """In a namespace that has nothing but loopback, so an attempt can reach nobody."""
    (tmp_path / "site.yaml").write_text(f"""
cameras: ['{blaze_video}', 'rtsp://127.0.0.1:1001/a']
notifiers:
  - webhook: http://127.0.0.1:1002/
  - mqtt: mqtt://127.0.0.1:1003
  - apprise: json://127.0.0.1:1004
heartbeat: http://127.0.0.1:1005/
relays: [{{signal: alarm, modbus: '127.0.0.1:1006'}}]
""")
    trace = [program("strace"), "-f", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg"]
    inside = [*namespace("--net"), "sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"]
    environment = {k: v for k, v in os.environ.items() if not re.search("^CI$|TELEM|(?i:proxy)", k)}
    environment["HOME"] = str(tmp_path)
    command = [
        *inside,
        *trace,
        "-o",
        "trace",
        sys.executable,
        "-m",
        "emberwatch",
        "watch",
        "site.yaml",
    ]
    options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            assert any("ALARM" in line for line in process.stdout)
            time.sleep(6)
        finally:
            os.killpg(process.pid, signal.SIGTERM)
    calls = [line for line in (tmp_path / "trace").read_text().splitlines() if "AF_INET" in line]
    assert all('"127.0.0.1"' in call for call in calls)
    ports = {int(re.search(r"htons\((\d+)\)", call)[1]) for call in calls}
    # The MQTT client wakes itself through a pair of sockets on a port that the system picks.
    # The heartbeat is sent only if the camera was seen before the notifiers had all failed.
    assert {port for port in ports if port < 32768} - {1005} == {1001, 1002, 1003, 1004, 1006}
