"""MQTT: events as they happen, and each camera's state as retained topics."""

import json
from contextlib import suppress
from threading import Event, Lock
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from emberwatch.address import Address
from emberwatch.config.fields import revealed, slug
from emberwatch.config.settings import NotifierSettings
from emberwatch.errors import InputError
from emberwatch.notifications.home_assistant import BIRTH_TOPIC, Topics
from emberwatch.notifications.notifiers import (
    TIMEOUT_SECONDS,
    Acknowledge,
    DeliveryError,
    Notifier,
    Shown,
)
from emberwatch.panel.changes import SiteEvent

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_UNREACHABLE = "the broker could not be reached"
_HEADER_BYTES = 1000


class Mqtt(Notifier):
    def __init__(self, settings: NotifierSettings) -> None:
        try:
            address = Address.parse(settings.url, settings.user, revealed(settings.password))
            self._url = url = urlsplit(address.target)
            self._port = url.port or _PORTS[url.scheme]
            if url.scheme not in _PORTS or not url.hostname:
                raise KeyError
        except (KeyError, ValueError, InputError):
            cause = "its URL must look like mqtt://192.168.1.5:1883"
            raise InputError(f"notifier {settings.name}", cause) from None
        prefix = "/".join(map(slug, filter(None, url.path.split("/")))) or "emberwatch"
        self._topics = Topics(prefix)
        # With the same id, a new connection ends the old one, whose will then comes first.
        self._id = f"{slug(prefix)}-{slug(settings.name)}"
        self._client: Client
        self._connected, self._lock = Event(), Lock()
        self._refusal: str | None = None
        self._largest_packet = float("inf")
        self._denied: dict[int, str] = {}
        self._acknowledge: Acknowledge | None = None
        self._published: dict[str, str] = {}
        self._buttons: dict[str, str | None] = {}
        self._retained_cameras: set[str] = set()
        self._shown: Shown | None = None
        self._resend = False
        self._ids: dict[str, str] = {}

    @property
    def failure(self) -> str | None:
        return None if self._connected.is_set() else self._refusal or _UNREACHABLE

    def start(self, acknowledge: Acknowledge | None) -> None:
        self._acknowledge = acknowledge
        self._connect(MQTTv5)  # Only version 5 says that a message was denied.

    def _connect(self, protocol: MQTTProtocolVersion) -> None:
        url, id = self._url, self._id if self._acknowledge else ""
        self._client = client = Client(CallbackAPIVersion.VERSION2, id, protocol=protocol)
        client.connect_async(url.hostname or "", self._port, keepalive=15)
        if url.username:
            client.username_pw_set(unquote(url.username), unquote(url.password or ""))
        if url.scheme == "mqtts":
            client.tls_set()
        if self._acknowledge:
            client.will_set(self._topics.availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 4)
        client.suppress_exceptions = True
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_message, client.on_publish = self._on_message, self._on_publish
        client.loop_start()

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, properties: Any) -> None:
        self._refusal = f"the broker refused: {reason}" if reason.is_failure else None
        if reason == "Unsupported protocol version" and client.protocol == MQTTv5:
            client.loop_stop()
            self._connect(MQTTv311)
        elif not reason.is_failure:
            self._largest_packet = getattr(properties, "MaximumPacketSize", float("inf"))
            for topic in (BIRTH_TOPIC, self._topics.availability, self._topics.any_camera):
                client.subscribe(topic, qos=1)
            self._resend = True
            self._connected.set()

    def _on_disconnect(self, client: Client, *_: Any) -> None:
        if client is self._client:
            self._connected.clear()

    def _on_publish(self, _: Client, __: Any, number: int, reason: Any, ___: Any) -> None:
        self._denied.pop(number, None)
        if reason.is_failure:
            self._denied[number] = f"the broker denied the message: {reason}"

    def _on_message(self, _: Client, __: Any, received: MQTTMessage) -> None:
        topic, payload = received.topic, received.payload
        if topic == BIRTH_TOPIC:
            self._resend |= payload == b"online"
        elif topic == self._topics.availability:
            self._resend |= payload == b"offline"
        elif topic in self._buttons:
            if self._acknowledge and not received.retain:  # That would answer every later fire.
                self._acknowledge(self._buttons[topic])
        elif payload and topic.endswith("/fault") and received.retain:
            self._retained_cameras.add(topic.split("/")[-2])
            self._shown = None

    def show(self, site: Shown) -> None:
        with self._lock:
            self._ids = {name: shown.id for name, shown in site.cameras.items()}
            if self._resend:
                self._resend, self._shown, self._published, self._buttons = False, None, {}, {}
            if not (self._acknowledge and self._connected.is_set()) or self._shown == site:
                return
            self._shown, topics = site, self._topics
            retained = topics.service_discovery()
            buttons: dict[str, str | None] = {topics.acknowledge: None}
            for name, id in self._ids.items():
                retained |= topics.discovery(id, name)
                buttons[topics.of(id, "acknowledge")] = name
            for button in buttons.keys() - self._buttons.keys():
                self._client.subscribe(button, qos=1)
            self._buttons, retained = buttons, retained | topics.states(site)
            current = set(self._ids.values())
            for removed in self._retained_cameras - current:
                self._retained_cameras.discard(removed)
                for topic in topics.all_of(removed):
                    self._client.publish(topic, "", qos=1, retain=True)
            self._retained_cameras |= current
            for topic, payload in retained.items():
                if self._published.get(topic) != payload:
                    self._client.publish(topic, payload, qos=1, retain=True)
            self._published = retained

    def send(self, event: SiteEvent, picture: bytes | None) -> None:
        if not self._connected.wait(3):
            raise DeliveryError(self._refusal or _UNREACHABLE)
        publish, topics = self._client.publish, self._topics
        camera = self._ids.get(event["camera"]) or event["camera"]
        if picture and len(picture) + _HEADER_BYTES < self._largest_packet:
            # Only once: a broker that hangs up on its size would otherwise get it for ever.
            publish(topics.of(camera, "snapshot"), picture, qos=0, retain=True)
        if event["event"] == "alarm" and not event.get("drill"):
            # If the fire came and went while the broker was away, the sensor still shows it.
            with self._lock:
                topic = topics.of(camera, "alarm")
                publish(topic, "ON", qos=1, retain=True)
                self._published[topic], self._shown = "ON", None
        receipt = publish(topics.events, json.dumps(event), qos=1)
        with suppress(RuntimeError, ValueError):
            receipt.wait_for_publish(TIMEOUT_SECONDS)
            if receipt.is_published() and receipt.mid not in self._denied:
                return
        raise DeliveryError(self._denied.get(receipt.mid, "the broker did not confirm the message"))

    def close(self) -> None:
        if self._acknowledge and self._connected.is_set():
            self._acknowledge = None
            with suppress(RuntimeError, ValueError):
                last = self._client.publish(self._topics.availability, "offline", 1, retain=True)
                last.wait_for_publish(0.5)
        with suppress(AttributeError):  # It was never started.
            self._client.disconnect()


make = Mqtt
