"""Real servers on loopback, and some that misbehave."""

import json
import socket
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler

import httpx
import pytest
from rig import http_server, listening, mosquitto, ntfy, subscribed, until
from support import free_port, raised, record

from emberwatch.config.fields import slug
from emberwatch.config.settings import NotifierSettings, Settings
from emberwatch.notifications import http
from emberwatch.notifications.notifiers import DeliveryError, Indicators, Shown, make_notifier
from emberwatch.service.site import Site

pytestmark = pytest.mark.live
CALM = Indicators(alarm=False, fault=False, seeing=True, id="shed")


def event(kind, **more):
    return {"event": kind, "camera": "shed", "time": "2027-01-01T00:00:00Z", "id": kind} | more


@pytest.fixture
def notifier():
    with ExitStack() as stack:

        def start(acknowledge=print, **settings):
            made = make_notifier(NotifierSettings(name="n", **settings))
            made.start(acknowledge)
            stack.callback(made.close)
            return made

        yield start


@pytest.fixture
def site(tmp_path):
    with ExitStack() as stack:

        def start(url):
            made = Site(Settings(data_dir=tmp_path, notifiers=[{"webhook": url}]))
            made.panel.add_camera("shed", None)
            made.outbox.senders["webhook"].start(print)
            stack.callback(made.close, 0)
            return made

        yield start


def test_only_a_fire_reaches_ntfy_at_its_highest_priority(tmp_path, notifier):
    events = [event("alarm"), event("fault"), event("clear"), event("alarm", drill=True, id="d")]
    with ntfy(tmp_path) as port:
        for topic, query, expected in (("a", "", [5, 3, 2, 3]), ("b", "?priority=high", [4] * 4)):
            phone = notifier(apprise=f"ntfy://127.0.0.1:{port}/{topic}{query}")
            for each in events:
                phone.send(each, b"picture" if each is events[0] else None)
            url = f"http://127.0.0.1:{port}/{topic}/json?poll=1"
            poll = lambda url=url: httpx.get(url, trust_env=False).text.splitlines()  # noqa: E731
            until(lambda poll=poll: len(poll()) == 4)
            assert [json.loads(line).get("priority", 3) for line in poll()] == expected


@pytest.mark.parametrize(
    ("url", "priorities"),
    [("pover://user@token", (2, 0, -2)), ("gotify://127.0.0.1/token", (10, 5, 0))],
)
def test_other_services_get_their_own_priorities(notifier, url, priorities):
    recipients = notifier(apprise=url)._recipients
    assert tuple(recipients[level][0].priority for level in ("high", "normal", "low")) == priorities


@pytest.mark.parametrize("form", ["ntfy://{0}/good/bad", "ntfy://{0}/bad, ntfy://{0}/good"])
def test_one_bad_recipient_does_not_make_the_others_get_it_again(notifier, form):
    got = []

    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["topic"])
            self.send_response(200 if got[-1] == "good" else 403)
            self.end_headers()

    with http_server(Server) as host:
        phones = notifier(apprise=form.format(host))
        for _ in range(3):
            with pytest.raises(DeliveryError, match="1 of 2 recipients"):
                phones.send(event("alarm"), None)
    assert sorted(got) == ["bad", "bad", "bad", "good"]


def test_a_webhook_that_answers_a_byte_at_a_time_meets_a_deadline(notifier, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 1)

    def dribble():
        with suppress(OSError), door.accept()[0] as connection:
            for byte in b"HTTP/1.1 200 OK\r\nPadding: " + b"x" * 50 + b"\r\n\r\n":
                connection.send(bytes([byte]))
                time.sleep(0.1)

    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=dribble, daemon=True).start()
        with pytest.raises(DeliveryError, match="in time"):
            notifier(webhook=f"http://127.0.0.1:{door.getsockname()[1]}").send(event("alarm"), None)


def test_retry_after_is_obeyed(site):
    times = []

    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            times.append(time.monotonic())
            self.send_response(200 if times[1:] else 429)
            self.send_header("Retry-After", "3")
            self.end_headers()

    with http_server(Busy) as host:
        raised(site(f"http://{host}"))
        until(lambda: times[1:])
    assert times[1] - times[0] >= 3


def test_an_alarm_waits_behind_no_fault_even_one_that_hangs(site, hook):
    asked, release = threading.Event(), threading.Event()
    hook.status = lambda body: 200 if body["event"] == "alarm" else asked.set() or release.wait(9)
    running = site(hook.url)
    with running.change() as panel:
        for _ in range(50):
            panel.changes.send(["webhook"], event("fault", fault="offline"))
    assert asked.wait(30)
    with running.change() as panel:
        panel.raise_alarm(record(running))
    until(lambda: hook.kinds == ["alarm"])
    assert running.outbox.senders["webhook"].failure is None
    hook.status = 200
    release.set()


def retained(port):
    with subscribed(port) as (_, messages):
        time.sleep(0.5)
        return {topic: payload for topic, payload in messages if payload}


def showing(mqtt, shown, port, condition):
    return until(lambda: mqtt.show(shown) or condition(retained(port)))


def test_mqtt_has_a_site_wide_alarm_and_button_and_drops_removed_cameras(tmp_path, notifier):
    presses = []
    with mosquitto(tmp_path, port := free_port()):
        before = notifier(mqtt=f"mqtt://127.0.0.1:{port}")
        both = Shown(
            {"shed": CALM, "Old é": CALM._replace(id=slug("Old é"))}, alarm=True, fault=False
        )
        showing(before, both, port, lambda topics: topics.get("emberwatch/alarm") == b"ON")
        before.close()
        after = notifier(presses.append, mqtt=f"mqtt://127.0.0.1:{port}")
        one = Shown({"shed": CALM}, alarm=False, fault=False)
        showing(after, one, port, lambda topics: not any("Old" in topic for topic in topics))
        assert retained(port)["emberwatch/cameras/shed/alarm"] == b"OFF"
        with subscribed(port) as (client, _):
            client.publish("emberwatch/acknowledge", "PRESS")
            assert until(lambda: presses) == [None]


def test_an_old_connections_will_does_not_leave_the_service_offline(tmp_path, notifier):
    shown, key = Shown({}, alarm=False, fault=False), "emberwatch/availability"
    with mosquitto(tmp_path, port := free_port()):
        old = notifier(mqtt=f"mqtt://127.0.0.1:{port}")
        showing(old, shown, port, lambda topics: topics.get(key) == b"online")
        old._client.loop_stop()  # As after a power cut, the broker does not know that it is gone.
        new = notifier(mqtt=f"mqtt://127.0.0.1:{port}")
        until(lambda: not new.failure)
        new.show(shown)
        old._client.socket().close()
        time.sleep(1)
        assert retained(port)[key] == b"online"
        # Nor does the service that a drill runs for itself.
        trial = notifier(None, mqtt=f"mqtt://127.0.0.1:{port}")
        trial.send(event("alarm", drill=True), None)
        trial.show(shown)
        trial.close()
        assert retained(port)[key] == b"online"
        old._connected.clear()


@pytest.mark.parametrize("limit", ["max_packet_size", "message_size_limit"])
def test_a_snapshot_over_the_brokers_limit_does_not_block_the_alarm(tmp_path, notifier, limit):
    with mosquitto(tmp_path, port := free_port(), f"{limit} 5000"), subscribed(port) as (_, got):
        notifier(mqtt=f"mqtt://127.0.0.1:{port}").send(event("alarm"), bytes(50_000))
        until(lambda: "emberwatch/events" in dict(got))


def test_a_publish_that_the_broker_denies_is_not_delivered(tmp_path, notifier):
    (tmp_path / "acl").write_text("topic read #\n")
    with mosquitto(tmp_path, port := free_port(), "acl_file acl"):
        mqtt = notifier(mqtt=f"mqtt://127.0.0.1:{port}")
        with pytest.raises(DeliveryError, match="denied the message: Not authorized"):
            mqtt.send(event("alarm"), None)


def test_a_broker_without_version_5_still_gets_the_alarm(tmp_path, notifier):
    """In front of Mosquitto, a door that turns away version 5 as a 3.1.1 broker does."""

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def serve():
        with suppress(OSError):
            while client := door.accept()[0]:
                if b"MQTT\x05" in (hello := client.recv(999)):
                    client.sendall(b"\x20\x02\x00\x01")
                    client.close()
                    continue
                (broker := socket.create_connection(("127.0.0.1", port))).sendall(hello)
                for ends in ((client, broker), (broker, client)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with mosquitto(tmp_path, port := free_port()), socket.create_server(("127.0.0.1", 0)) as door:
        assert listening(port)
        threading.Thread(target=serve, daemon=True).start()
        with subscribed(port) as (_, got):
            notifier(mqtt=f"mqtt://127.0.0.1:{door.getsockname()[1]}").send(event("alarm"), None)
            until(lambda: "emberwatch/events" in dict(got))
