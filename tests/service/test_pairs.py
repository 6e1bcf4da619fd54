"""A camera's main stream and sub-stream, through a real RTSP server."""

import io
import time
from contextlib import ExitStack

import av
import cv2
import numpy as np
import psutil
import pytest
from onvif_mock import recorder
from PIL import Image
from rig import PASSWORD, Publisher, Watch, http_server, rtsp_url, until
from support import encode, json_lines, pictures_of, run, wall

pytestmark = pytest.mark.live
KEYFRAMES = {"x264-params": "keyint=20:scenecut=0:bframes=0", "preset": "veryfast"}


@pytest.fixture(scope="module")
def large(tmp_path_factory, calm_video, blaze_video):
    folder = tmp_path_factory.mktemp("main")

    def enlarged(name, pictures):
        pictures = [cv2.resize(each, (1024, 576)) for each in pictures[:20]]
        return encode(folder / f"{name}.mp4", pictures, options=KEYFRAMES)

    return enlarged("calm", pictures_of(calm_video)), enlarged("blaze", pictures_of(blaze_video))


def pair(port):
    return [
        {"name": "cam", "url": rtsp_url(port, "main"), "sub_url": f"rtsp://127.0.0.1:{port}/sub"}
    ]


def connections(watch, port):
    return [
        each
        for each in psutil.Process(watch.process.pid).net_connections()
        if each.raddr[1:] == (port,)
    ]


def first_frame(watch, query):
    with av.open(io.BytesIO(watch.api.get(f"/api/incidents/1/clip{query}").content)) as clip:
        return next(clip.decode(video=0))


def test_the_main_stream_opens_for_a_fire_and_gives_its_snapshot_and_clip(
    rtsp, tmp_path, large, calm_video, blaze_video
):
    with ExitStack() as stack:
        main = stack.enter_context(Publisher(large[0], rtsp, "main"))
        sub = stack.enter_context(Publisher(calm_video, rtsp, "sub"))
        host = stack.enter_context(
            http_server(recorder(rtsp, [("a", "main", 1024), ("a", "sub", 640)]))
        )
        watch = stack.enter_context(Watch(tmp_path, f"onvif://guard:{PASSWORD}@{host}"))
        until(lambda: watch.api.get("/api/cameras").json()[0]["size"] == [1024, 576])
        until(lambda: len(connections(watch, rtsp)) == 1)
        main.clip, sub.clip = large[1], blaze_video
        watch.wait("alarm")
        until(lambda: watch.api.get("/api/incidents/1").json()["main_clip"])
        time.sleep(2)
        assert (
            Image.open(io.BytesIO(watch.api.get("/api/incidents/1/snapshot").content)).width == 1024
        )
        assert (first_frame(watch, "").width, first_frame(watch, "?stream=sub").width) == (
            1024,
            640,
        )
        assert (len(watch.of("alarm")), watch.of("fault")) == (1, [])


def test_either_stream_carries_on_alone_with_a_fault(rtsp, tmp_path, large, calm_video):
    def state():
        camera = watch.api.get("/api/cameras/cam").json()
        return camera["state"], (camera["fault"] or "")[:15]

    with Watch(tmp_path, cameras=pair(rtsp)) as watch:
        watch.wait("fault", fault="offline")
        with Publisher(calm_video, rtsp, "sub"):
            until(lambda: state() == ("fault", "its main stream"))
            assert watch.api.get("/healthz").json() == {"status": "degraded"}
            main = Publisher(large[0], rtsp, "main").__enter__()
            until(lambda: state() == ("quiet", ""))
        until(lambda: state() == ("fault", "its sub-stream "))
        main.clip = large[1]
        watch.wait("alarm")
        with Publisher(calm_video, rtsp, "sub"):
            until(lambda: state() == ("alarm", ""))
            main.__exit__()
        until(
            lambda: (
                "main stream"
                not in (watch.api.get("/api/cameras/cam").json()["fault"] or "main stream")
            )
        )


def test_a_main_stream_of_somewhere_else_hides_no_fire(rtsp, tmp_path, blaze_video):
    other = encode(tmp_path / "other.mp4", [wall(1024, 576)] * 20, options=KEYFRAMES)
    with Publisher(other, rtsp, "main"), Publisher(blaze_video, rtsp, "sub"):
        with Watch(tmp_path, cameras=pair(rtsp)) as watch:
            watch.wait("alarm")
            assert "same place" in watch.wait("fault", fault="main_stream")["cause"]
            assert not watch.api.get("/api/incidents/1").json()["main_clip"]
        assert "do not show the same place" in run("doctor", tmp_path / "site.yaml").stdout


def test_a_recorders_notice_on_the_sub_stream_hides_no_fire(rtsp, tmp_path, large):
    card = np.full((360, 640, 3), 50, np.uint8)
    card = cv2.putText(card, "VIDEO LOSS", (200, 190), 0, 1.2, (255, 255, 255), 3)
    notice = encode(tmp_path / "card.mp4", [card] * 20, options=KEYFRAMES)
    with (
        Publisher(large[1], rtsp, "main"),
        Publisher(notice, rtsp, "sub"),
        Watch(tmp_path, cameras=pair(rtsp)) as watch,
    ):
        watch.wait("alarm")
        watch.wait("fault", fault="sub_stream")


def test_doctor_knows_pairs_flame_sizes_and_missing_hardware(rtsp, tmp_path, large, calm_video):
    (tmp_path / "emberwatch.yaml").write_text(f"""
hardware_decoding: drm
cameras:
  - name: cam
    url: '{rtsp_url(rtsp, "main")}'
    sub_url: '{rtsp_url(rtsp, "sub")}'
    distance_metres: 20
    lens_degrees: 90
  - {{name: half, url: '{rtsp_url(rtsp, "main")}', sub_url: '{rtsp_url(rtsp, "none")}'}}
""")
    with Publisher(large[0], rtsp, "main"), Publisher(calm_video, rtsp, "sub"):
        result = run("doctor", "--json", cwd=tmp_path)
    checks = {c["subject"]: f"{c['result']}: {c['message']}" for c in json_lines(result.stdout)}
    assert checks["camera cam"] == "ok: h264 at 1024x576, with a sub-stream of h264 at 640x360"
    assert checks["smallest flame at cam"] == "ok: about 12 px high, or 47 cm at 20 m"
    assert checks["camera half"].startswith("failed: its sub-stream")
    assert "2 of 2 streams are decoded in software" in checks["hardware decoding"]
