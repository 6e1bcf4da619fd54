"""`watch` against a real RTSP server on loopback."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from queue import Queue

import av
import pytest
from support import COMMAND, free_port

from emberwatch.media.scenes import record_garden

PASSWORD = "s3cr#t@!"


@pytest.fixture
def port(tmp_path):
    if not shutil.which("mediamtx"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("mediamtx is not installed")
    port = free_port()
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "guard", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    (tmp_path / "mediamtx.yml").write_text(json.dumps(settings))
    with subprocess.Popen(["mediamtx"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("listener opened" in line for line in server.stdout)
            yield port
        finally:
            server.terminate()


@contextmanager
def publishing(path, port):
    """Send a clip in real time, round and round, as a camera would."""
    stop = threading.Event()

    def send():
        url, options = f"rtsp://127.0.0.1:{port}/cam", {"rtsp_transport": "tcp"}
        with av.open(str(path)) as clip, av.open(url, "w", "rtsp", options) as server:
            source = clip.streams.video[0]
            stream, started, offset = server.add_stream_from_template(source), time.monotonic(), 0
            while True:
                for packet in clip.demux(source):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        if stop.wait(started + packet.dts * source.time_base - time.monotonic()):
                            return
                        packet.stream = stream
                        server.mux(packet)
                offset += source.duration
                clip.seek(0)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def watching(url):
    """Gives a function that waits for the next event."""
    command, lines, everything = [*COMMAND, "watch", url, "--json"], Queue(), []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def read():
            for line in process.stdout:
                everything.append(line)
                lines.put(line)

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield lambda: json.loads(lines.get(timeout=60))
        finally:
            process.terminate()
            reader.join()
    assert process.returncode == 0
    assert "s3cr" not in "".join(everything)


def test_a_fire_on_a_stream_is_one_incident_across_a_lost_connection(port, tmp_path, fire_video):
    record_garden(tmp_path / "calm.mp4", seconds=4)
    with watching(f"rtsp://guard:{PASSWORD}@127.0.0.1:{port}/cam") as next_event:
        assert next_event()["event"] == "fault"
        with publishing(fire_video, port):
            assert [next_event()["event"] for _ in range(2)] == ["online", "recovered"]
            alarm = next_event()
            assert (alarm["event"], alarm["camera"], alarm["incident"]) == ("alarm", "127.0.0.1", 1)
        while (event := next_event())["event"] == "escalate":
            pass  # Joining mid-fire, smoke may be confirmed before flame.
        assert event["event"] == "fault"
        assert "lost during the fire" in next_event()["cause"]
        with publishing(tmp_path / "calm.mp4", port):
            assert next_event()["event"] == "recovered"
            clear = next_event()
            assert (clear["event"], clear["incident"]) == ("clear", 1)


def test_a_wrong_password_is_a_fault_that_does_not_show_it(port):
    with watching(f"rtsp://guard:s3cr/wrong?@127.0.0.1:{port}/cam") as next_event:
        assert "401" in next_event()["cause"]


def test_a_server_that_never_answers_is_a_fault():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        watching(f"rtsp://127.0.0.1:{server.getsockname()[1]}/cam") as next_event,
    ):
        assert next_event()["cause"] == "no video is arriving"
