"""Real servers on loopback, and the service as a process. Benchmarks use these too."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryFile

import av
import httpx
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from support import COMMAND, free_port

PASSWORD = "s3cr#t@!"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return result


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def server(command, port, folder):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, **quiet) as process:
        try:
            until(lambda: listening(port))
            yield port
        finally:
            process.kill()


def mediamtx(folder, transport="tcp"):
    port, rtp = free_port(), free_port() // 2 * 2
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": [transport],
        "rtpAddress": f"127.0.0.1:{rtp}",
        "rtcpAddress": f"127.0.0.1:{rtp + 1}",
        "writeQueueSize": 4096,
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "guard", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    return server([program("mediamtx")], port, folder)


def ntfy(folder):
    address = f"127.0.0.1:{(port := free_port())}"
    options = ["--listen-http", address, "--base-url", f"http://{address}"]
    return server(
        [program("ntfy"), "serve", *options, "--attachment-cache-dir", "ntfy"], port, folder
    )


def mosquitto(folder, port, more=""):
    user = f"user {getpass.getuser()}"  # As root it would turn into one that cannot read `folder`.
    settings = f"listener {port} 127.0.0.1\nallow_anonymous true\n{user}\n{more}\n"
    (folder / "broker.conf").write_text(settings)
    return server([program("mosquitto"), "-c", "broker.conf"], port, folder)


@contextmanager
def subscribed(port):
    messages, client = [], Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: messages.append((message.topic, message.payload))
    client.connect("127.0.0.1", port)
    client.subscribe("#", qos=1)
    client.loop_start()
    try:
        yield client, messages
    finally:
        client.disconnect()


def rtsp_url(port, path="cam"):
    return f"rtsp://guard:{PASSWORD}@127.0.0.1:{port}/{path}"


class Publisher(threading.Thread):
    """Sends `clip` in real time, round and round. Set `clip` to change it at the next keyframe."""

    def __init__(self, clip, port, path="cam", transport="tcp"):
        super().__init__(daemon=True)
        self.transport = transport
        self.clip, self.url = clip, f"rtsp://127.0.0.1:{port}/{path}"
        self.damage = None
        self.switched_at = None
        self.stop, self.ready = threading.Event(), threading.Event()

    def __enter__(self):
        self.start()
        assert self.ready.wait(30)
        return self

    def __exit__(self, *_):
        self.stop.set()
        self.join()

    def run(self):
        with av.open(self.url, "w", "rtsp", {"rtsp_transport": self.transport}) as output:
            with av.open(str(self.clip)) as first:
                stream = output.add_stream_from_template(first.streams.video[0])
            started, seconds, playing = time.monotonic(), 0, self.clip
            while True:
                if self.clip != playing:
                    playing, self.switched_at = self.clip, started + float(seconds)
                with av.open(str(playing)) as clip:
                    source, offset = clip.streams.video[0], None
                    for packet in filter(lambda p: p.size, clip.demux(source)):
                        if packet.is_keyframe and self.clip != playing:
                            break
                        if offset is None:
                            offset = round(seconds / source.time_base) - packet.dts
                        if self.stop.wait(started + seconds - time.monotonic()):
                            return
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        seconds = packet.dts * source.time_base + 1 / source.guessed_rate
                        if self.damage:
                            packet.update(self.damage(bytes(packet)))
                        packet.stream = stream
                        output.mux(packet)
                        self.ready.set()


@contextmanager
def http_server(handler, port=0, tls=None):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as web:
        if tls:
            web.socket = tls.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{web.server_port}"
        finally:
            web.shutdown()


class Hook(ExitStack):
    """Takes webhooks, or answers them with `status`."""

    def __init__(self):
        super().__init__()
        self.bodies, self.gets, self.status = [], [], 200
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = hook.status(body) if callable(hook.status) else hook.status
                if status == 200:
                    hook.bodies.append(body)
                self.send_response(status)
                self.end_headers()

            def do_GET(self):
                hook.gets.append(self.path)
                self.send_response(200)
                self.end_headers()

        self.address = self.enter_context(http_server(Handler))
        self.url = f"http://{self.address}/s3cr-token"

    def of(self, kind):
        return [body for body in self.bodies if body["event"] == kind]

    @property
    def kinds(self):
        return [body["event"] for body in self.bodies]


class Watch(ExitStack):
    """`emberwatch watch`. On leaving, it must stop cleanly, and have shown no secret."""

    def __init__(self, folder, *arguments, prefix=(), command="watch", env=None, **settings):
        super().__init__()
        self.folder, self.events, self.killed = folder, [], False
        if settings:
            (folder / "site.yaml").write_text(json.dumps(settings))
            arguments = (folder / "site.yaml", *arguments)
        self.port = settings.get("port") or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._errors = self.enter_context(TemporaryFile("w+"))  # noqa: SIM115
        line = [*prefix, *COMMAND, command, *arguments, "--json", "--port", self.port]
        pipes = {"stdout": subprocess.PIPE, "stderr": self._errors}
        self.process = subprocess.Popen(map(str, line), cwd=folder, text=True, env=env, **pipes)
        self.api = self.enter_context(httpx.Client(base_url=self.url, timeout=90, trust_env=False))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.events.append(json.loads(line) | {"received": time.monotonic()})

    def __enter__(self):
        until(lambda: listening(self.port) or self.process.poll() is not None, 120)
        return self

    def of(self, kind, **details):
        return [e for e in self.events if e["event"] == kind and details.items() <= e.items()]

    def wait(self, kind, count=1, seconds=60, **details):
        with suppress(AssertionError):
            return until(lambda: self.of(kind, **details)[count - 1 :], seconds)[0]
        raise AssertionError(f"no {kind} in {self.events}")

    def kill(self):
        self.killed = True
        self.process.kill()

    def __exit__(self, failure, *_):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
        self._reader.join()
        self._errors.seek(0)
        errors = self._errors.read()
        super().__exit__(None, None, None)
        assert "Traceback" not in errors, errors
        assert "internal error" not in errors + json.dumps(self.events), (errors, self.events)
        assert failure or self.killed or self.process.returncode == 0, errors
        assert "s3cr" not in errors + json.dumps(self.events)
        assert not any(b"s3cr" in path.read_bytes() for path in self.folder.rglob("*.db*"))


class Cluster(ExitStack):
    """Starts Dask's scheduler and workers, which log to one file."""

    def __init__(self, folder, protocol="tcp", env=None):
        super().__init__()
        self.folder, self.env, self.protocol = folder, env, protocol
        self.port, self.dashboard = free_port(), f"127.0.0.1:{free_port()}"
        self.address = f"{protocol}://127.0.0.1:{self.port}"
        self.log = folder / "dask.log"

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1"]
        with self.log.open("a") as log:
            process = subprocess.Popen(command, cwd="/", env=self.env, stdout=log, stderr=log)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def scheduler(self):
        options = "--port", self.port, "--protocol", self.protocol
        process = self._start("scheduler", *options, "--dashboard-address", self.dashboard)
        until(lambda: listening(self.port))
        return process

    def worker(self):
        options = "--no-nanny", "--nthreads", 1, "--dashboard-address", "127.0.0.1:0"
        joined = self.log.read_text().count("Registered to")
        process = self._start("worker", self.address, *options)
        until(lambda: self.log.read_text().count("Registered to") > joined)
        return process
