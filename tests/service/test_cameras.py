"""The service against cameras of each kind, and cameras that misbehave."""

import io
import random
import socket
import threading
import time
from base64 import b64decode, b64encode
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import av
import numpy as np
import pytest
from PIL import Image
from rig import Publisher, Watch, http_server, rtsp_url, until
from support import encode, json_lines, pictures_of, run

from emberwatch.media.pictures import to_jpeg

pytestmark = pytest.mark.live


def seconds_of(clip):
    with av.open(clip) as container:
        return [frame.time for frame in container.decode(video=0)][-1]


def test_a_fire_is_one_incident_whose_clip_outlives_the_camera(
    rtsp, tmp_path, hook, calm_video, blaze_video
):
    site = {"cameras": [rtsp_url(rtsp)], "notifiers": [{"webhook": hook.url}]}
    with Publisher(calm_video, rtsp) as camera, Watch(tmp_path, **site) as watch:
        watch.wait("online")
        time.sleep(13)
        camera.clip = blaze_video
        alarm = watch.wait("alarm")
        camera.__exit__()
        assert (alarm["camera"], alarm["incident"]) == ("127.0.0.1", 1)
        assert 300 < np.mean(alarm["box"][::2]) < 500
        watch.wait("escalate", cause="the camera was lost during the fire")
        (sent,) = until(lambda: hook.of("alarm"))
        assert Image.open(io.BytesIO(b64decode(sent["snapshot"]))).size == (640, 360)
        until(lambda: hook.of("fault"))
        assert seconds_of(io.BytesIO(watch.api.get("/api/incidents/1/clip").content)) > 10.5

        with Publisher(calm_video, rtsp):
            watch.wait("recovered")
            assert watch.wait("clear")["incident"] == 1
            until(lambda: hook.of("clear") and hook.of("recovered"))
            assert len(watch.of("alarm")) == len(hook.of("alarm")) == 1


def test_h265_and_a_change_of_resolution_in_mid_fire(rtsp, tmp_path, blaze_video):
    large = pictures_of(blaze_video)[:20]
    options = {"x265-params": "keyint=20:bframes=0:repeat-headers=1:log-level=none"}
    options["preset"] = "ultrafast"
    clips = [
        encode(
            tmp_path / f"{step}.ts", [p[::step, ::step].copy() for p in large], 10, "hevc", options
        )
        for step in (1, 2)
    ]
    with Publisher(clips[0], rtsp) as camera, Watch(tmp_path, rtsp_url(rtsp)) as watch:
        watch.wait("alarm")
        time.sleep(11)  # From here on, a fire elsewhere would be a new incident.
        camera.clip = clips[1]
        until(lambda: watch.api.get("/api/cameras").json()[0]["size"] == [320, 180])
        time.sleep(4)
        assert len(watch.of("alarm")) == 1
        with av.open(io.BytesIO(watch.api.get("/api/incidents/1/clip").content)) as clip:
            assert clip.streams.video[0].codec.name == "h264"


def test_mjpeg_and_snapshots_over_http_with_any_password(tmp_path, blaze_video):
    jpegs, password = list(map(to_jpeg, pictures_of(blaze_video))), "s3cr @#/?:%41+é"

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            expected = f"Basic {b64encode(f'admin:{password}'.encode()).decode()}"
            self.send_response(200 if self.headers["Authorization"] == expected else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            stream = self.path == "/stream"
            kind = "multipart/x-mixed-replace; boundary=part" if stream else "image/jpeg"
            self.send_header("Content-Type", kind)
            self.end_headers()
            with suppress(OSError):
                while stream:
                    jpeg = jpegs[int(time.time() * 10) % len(jpegs)]
                    head = f"--part\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg + b"\r\n")
                    time.sleep(0.1)
                self.wfile.write(jpegs[int(time.time() * 10) % len(jpegs)])

    with http_server(Camera) as host:
        cameras = [
            {"name": path, "url": f"http://{host}/{path}", "user": "admin", "password": password}
            for path in ("stream", "snapshot", "snapshot.jpg")
        ]
        with Watch(tmp_path, cameras=cameras) as watch:
            for camera in cameras:
                number = watch.wait("alarm", camera=camera["name"])["incident"]
            time.sleep(3)
            assert (
                seconds_of(io.BytesIO(watch.api.get(f"/api/incidents/{number}/clip").content)) > 1
            )
            assert not watch.of("fault")


def test_a_picture_every_eight_seconds_alarms_at_the_third_and_is_no_fault(tmp_path, blaze_video):
    jpegs, start = list(map(to_jpeg, pictures_of(blaze_video)[::7])), []

    class Camera(BaseHTTPRequestHandler):
        def next_picture(self):
            start[:] = start or [time.monotonic()]
            number, into = divmod(time.monotonic() - start[0], 8)
            time.sleep(8.01 - into)
            return jpegs[int(number) % len(jpegs)]

        def do_GET(self):
            stream = self.path == "/stream"
            with suppress(OSError):
                self.send_response(200)
                kind = "multipart/x-mixed-replace; boundary=part" if stream else "image/jpeg"
                self.send_header("Content-Type", kind)
                self.end_headers()
                while stream:
                    jpeg = self.next_picture()
                    head = f"--part\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg + b"\r\n")
                self.wfile.write(self.next_picture())

    with http_server(Camera) as host:
        cameras = [{"name": name, "url": f"http://{host}/{name}"} for name in ("stream", "still")]
        with Watch(tmp_path, cameras=cameras) as watch:
            assert watch.wait("alarm", 2)["received"] < start[0] + 4 * 8
            assert not watch.of("fault")


@contextmanager
def relay(port):
    """A TCP relay. While its event is clear, it holds the connections open and passes nothing."""
    flowing = threading.Event()
    flowing.set()

    def pump(source, target):
        with suppress(OSError), source:
            while (data := source.recv(65536)) and flowing.wait():
                target.sendall(data)

    def accept():
        with suppress(OSError):
            while client := door.accept()[0]:
                other = socket.create_connection(("127.0.0.1", port))
                for ends in ((client, other), (other, client)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=accept, daemon=True).start()
        yield door.getsockname()[1], flowing


def test_a_stall_and_damaged_packets_lose_no_alarm_and_hold_up_no_other_camera(
    rtsp, tmp_path, calm_video, blaze_video
):
    chance = random.Random(0)

    def damage(data):
        if len(data) < 200 or chance.random() > 0.15:
            return data
        return data[:-40] + bytes(chance.randrange(4, 256) for _ in range(40))

    with ExitStack() as stack:
        port, flowing = stack.enter_context(relay(rtsp))
        stack.enter_context(Publisher(blaze_video, rtsp, "stalling"))
        damaged = stack.enter_context(Publisher(calm_video, rtsp, "damaged"))
        cameras = [
            {"name": "stalling", "url": rtsp_url(port, "stalling")},
            {"name": "damaged", "url": rtsp_url(rtsp, "damaged")},
        ]
        watch = stack.enter_context(Watch(tmp_path, cameras=cameras))
        watch.wait("alarm", camera="stalling")
        flowing.clear()
        damaged.clip, damaged.damage = blaze_video, damage
        watch.wait("alarm", camera="damaged")
        assert watch.wait("fault", camera="stalling")["cause"] == "no video is arriving"
        flowing.set()
        watch.wait("recovered", camera="stalling")
        time.sleep(4)
        assert (len(watch.of("alarm")), watch.of("clear")) == (2, [])


def test_cameras_that_cannot_see_are_faults_that_name_the_cause(rtsp, tmp_path, calm_video):
    still = [pictures_of(calm_video)[0]] * 20
    options = {"g": "20", "qp": "20"}
    with ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        for name, pictures in (("frozen", still), ("covered", [np.full_like(still[0], 90)] * 20)):
            clip = encode(tmp_path / f"{name}.mp4", pictures, options=options)
            stack.enter_context(Publisher(clip, rtsp, name))
        urls = {
            "frozen": rtsp_url(rtsp, "frozen"),
            "covered": rtsp_url(rtsp, "covered"),
            "wrong": f"rtsp://guard:s3cr/wrong?@127.0.0.1:{rtsp}/frozen",
            "silent": f"rtsp://127.0.0.1:{silent.getsockname()[1]}/cam",
        }
        cameras = [{"name": name, "url": url} for name, url in urls.items()]
        watch = stack.enter_context(Watch(tmp_path, cameras=cameras))
        assert "401" in watch.wait("fault", camera="wrong")["cause"]
        assert watch.wait("fault", camera="silent")["cause"] == "no video is arriving"
        for name in ("covered", "frozen"):
            assert watch.wait("fault", camera=name)["fault"] == name
        assert watch.api.get("/healthz").json() == {"status": "degraded"}
        metrics = watch.api.get("/metrics").text
        assert 'emberwatch_camera_up{camera="frozen"} 0.0' in metrics
        assert "s3cr" not in metrics + watch.api.get("/api/status").text


def test_keyframes_a_minute_apart_are_no_fault(rtsp, tmp_path, calm_video):
    pictures = pictures_of(calm_video)[::4]
    options = {"x264-params": "keyint=120:scenecut=0:bframes=0", "preset": "veryfast"}
    clip = encode(tmp_path / "rare.mp4", pictures * 12, 2, options=options)
    with Publisher(clip, rtsp), Watch(tmp_path, rtsp_url(rtsp)) as watch:
        watch.wait("online", seconds=90)
        time.sleep(5)
        assert not watch.of("fault")


def test_doctor_says_what_to_fix(rtsp, tmp_path, hook, calm_video):
    rare = encode(tmp_path / "rare.mp4", pictures_of(calm_video), options={"g": "40"})
    (tmp_path / "site.yaml").write_text(f"""
cameras:
  - {{name: good, url: '{rtsp_url(rtsp, "good")}'}}
  - {{name: rare, url: '{rtsp_url(rtsp, "rare")}'}}
  - {{name: wrong, url: '{rtsp_url(rtsp, "good")}', password: s3cret}}
notifiers:
  - webhook: {hook.url}
  - apprise: json://127.0.0.1:{rtsp}/s3cret
""")
    with Publisher(calm_video, rtsp, "good"), Publisher(rare, rtsp, "rare"):
        result = run("doctor", tmp_path / "site.yaml", "--json")
    checks = {c["subject"]: f"{c['result']}: {c['message']}" for c in json_lines(result.stdout)}
    assert checks["camera good"] == "ok: h264 at 640x360"
    assert "keyframes 4 s apart" in checks["camera rare"]
    assert "the user or password is wrong" in checks["camera wrong"]
    assert checks["notifier apprise"].startswith("failed")
    assert (result.returncode, hook.kinds) == (1, ["test"])
    assert "s3cr" not in result.stdout + result.stderr


def test_a_drill_reaches_everyone_with_or_without_a_running_service(
    rtsp, tmp_path, hook, calm_video
):
    notifiers = [{"webhook": hook.url}, {"apprise": f"json://{hook.address}", "after_minutes": 9}]
    with Publisher(calm_video, rtsp):
        with Watch(tmp_path, cameras=[rtsp_url(rtsp)], notifiers=notifiers) as watch:
            assert "passed, as incident 1" in run("drill", tmp_path / "site.yaml").stdout
            assert watch.wait("alarm")["drill"]
        result = run("drill", tmp_path / "site.yaml")
    assert (result.returncode, result.stdout) == (0, "127.0.0.1: passed, as incident 2\n")
    assert len(hook.bodies) == 8
    assert all(body["title"].startswith("DRILL, not a real fire") for body in hook.bodies)
    assert sum(bool(body.get("attachments")) for body in hook.bodies) == 2
