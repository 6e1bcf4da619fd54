"""Cameras as people report them."""

import socketserver
import ssl
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

import pytest
import trustme
from rig import PASSWORD, Publisher, Watch, http_server, mediamtx, rtsp_url, until
from support import free_port, pictures_of

from emberwatch.media.pictures import to_jpeg

pytestmark = pytest.mark.live


def test_rtsp_that_offers_only_udp(tmp_path, blaze_video):
    with (
        mediamtx(tmp_path, "udp") as port,
        Publisher(blaze_video, port, transport="udp"),
        Watch(tmp_path, rtsp_url(port)) as watch,
    ):
        watch.wait("alarm", seconds=30)
        assert not watch.of("fault")


@pytest.fixture
def camera(blaze_video):
    jpegs = list(map(to_jpeg, pictures_of(blaze_video)))

    class Camera(BaseHTTPRequestHandler):
        logins = []

        def do_GET(self):
            self.logins += filter(None, [self.headers["Authorization"]])
            path = unquote(self.path)
            allowed = self.headers["Authorization"] or path != "/login"
            known = path in ("/esp32", "/bytes", "/login", f"/jpg?user=a&password={PASSWORD}")
            self.send_response(404 if not known else 200 if allowed else 401)
            kinds = {
                "/esp32": "multipart/x-mixed-replace;boundary=x",
                "/bytes": "application/octet-stream",
            }
            self.send_header("Content-Type", kinds.get(path, "image/jpeg"))
            self.end_headers()
            with suppress(OSError):
                while jpeg := jpegs[int(time.time() * 10) % len(jpegs)]:
                    if path != "/esp32":
                        return self.wfile.write(jpeg)
                    head = f"Content-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n--x\r\n")
                    time.sleep(0.1)
            return None

    return Camera


def server_context(ciphers=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("camera", key_type=trustme.KeyType.RSA).configure_cert(context)
    if ciphers:
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(ciphers)
    return context


def test_http_cameras_that_bend_the_rules_alarm_steadily(tmp_path, camera):
    with http_server(camera) as host, http_server(camera, tls=server_context("AES128-SHA")) as old:
        urls = {
            "no first boundary": f"http://{host}/esp32",
            "no type": f"http://{host}/bytes",
            "query": f"http://{host}/jpg?user=a&password={PASSWORD}",
            "rsa": f"https://a:b@{old}/login",
        }
        with Watch(tmp_path, cameras=[{"name": n, "url": url} for n, url in urls.items()]) as watch:
            with suppress(AssertionError):
                watch.wait("alarm", len(urls), 30)
            time.sleep(3)
            assert {event["camera"]: event["cause"] for event in watch.of("fault")} == {}
            assert {event["camera"] for event in watch.of("alarm")} == set(urls)


def test_a_changed_certificate_gets_no_password_until_it_is_accepted(tmp_path, camera):
    port = free_port()
    site = {"cameras": [{"name": "cam", "url": f"https://a:b@127.0.0.1:{port}/login"}]}
    with http_server(camera, port, server_context()), Watch(tmp_path, **site) as watch:
        watch.wait("online")
    with http_server(camera, port, server_context()):
        camera.logins.clear()
        with Watch(tmp_path, **site) as watch:
            watch.wait("fault", fault="certificate", seconds=15)
            offered, path = (
                watch.api.get("/api/cameras/cam").json(),
                "/api/cameras/cam/accept-certificate",
            )
            assert watch.api.post(path, json={"certificate": "another"}).status_code == 409
            time.sleep(3)
            assert camera.logins == []
            watch.api.post(path, json={"certificate": offered["certificate"]})
            watch.wait("recovered")
            assert watch.api.get("/api/cameras/cam").json()["certificate"] is None


@contextmanager
def refusing_camera(challenge):
    attempts = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                while request := self.request.recv(4096).decode():
                    attempts.extend(["Authorization" in request] * ("Authorization" in request))
                    number = request.partition("CSeq: ")[2].split()[0]
                    head = f"401 Unauthorized\r\nCSeq: {number}\r\nWWW-Authenticate: {challenge}"
                    self.request.sendall(f"RTSP/1.0 {head}\r\n\r\n".encode())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1], attempts
        finally:
            server.shutdown()


def test_a_refused_login_is_explained_and_tried_again_only_when_settings_change(tmp_path):
    digest = 'Digest realm="camera", nonce="1"'
    with ExitStack() as stack:
        new, _ = stack.enter_context(refusing_camera(f'{digest}, algorithm="SHA-256"'))
        old, attempts = stack.enter_context(refusing_camera(digest))
        cameras = [{"name": "new", "url": rtsp_url(new)}, {"name": "old", "url": rtsp_url(old)}]
        watch = stack.enter_context(Watch(tmp_path, cameras=cameras))
        assert "digest algorithm to MD5" in watch.wait("fault", camera="new")["cause"]
        assert "401" in watch.wait("fault", camera="old")["cause"]
        time.sleep(4)
        assert len(attempts) == 1
        shown = watch.api.patch("/api/cameras/old", json={"password": "s3cr-2"}).json()
        assert shown["advice"] == "the user or password is wrong"
        until(lambda: len(attempts) == 2, 5)
