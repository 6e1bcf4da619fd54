"""MQTT: events as they happen, and each camera's state as retained topics."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event, Lock
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from emberwatch.address import Address
from emberwatch.config.settings import NotifierSettings, revealed, slug
from emberwatch.errors import InputError
from emberwatch.notifications.home_assistant import BIRTH_TOPIC, Topics
from emberwatch.notifications.notifiers import TIMEOUT_SECONDS, DeliveryError, Indicators, Notifier
from emberwatch.panel.changes import SiteEvent

_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Mqtt(Notifier):
    def __init__(self, settings: NotifierSettings) -> None:
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        try:
            address = Address.parse(settings.url, settings.user, revealed(settings.password))
            url = urlsplit(address.target)
            client.connect_async(url.hostname or "", url.port or _PORTS[url.scheme], keepalive=15)
            if url.scheme not in _PORTS:
                raise KeyError
        except (KeyError, ValueError, InputError):
            cause = "its URL must look like mqtt://192.168.1.5:1883"
            raise InputError(f"notifier {settings.name}", cause) from None
        if url.username:
            client.username_pw_set(unquote(url.username), unquote(url.password or ""))
        if url.scheme == "mqtts":
            client.tls_set()
        client.reconnect_delay_set(1, 4)
        client.suppress_exceptions = True
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_message = self._on_message
        prefix = "/".join(map(slug, filter(None, url.path.split("/"))))
        self._topics = Topics(prefix or "emberwatch")
        self._connected, self._lock = Event(), Lock()
        self._refusal: str | None = None
        self._acknowledge: Callable[[str], None] | None = None
        self._published: dict[str, str] = {}
        self._buttons: dict[str, str] = {}
        self._shown: object = None
        self._resend = False

    def start(self, acknowledge: Callable[[str], None] | None) -> None:
        self._acknowledge = acknowledge
        if acknowledge:
            self._client.will_set(self._topics.availability, "offline", qos=1, retain=True)
        self._client.loop_start()

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        self._refusal = f"the broker refused: {reason}" if reason.is_failure else None
        if not reason.is_failure:
            client.subscribe(BIRTH_TOPIC, qos=1)
            self._resend = True
            self._connected.set()

    def _on_disconnect(self, *_: Any) -> None:
        self._connected.clear()

    def _on_message(self, _: Client, __: Any, received: MQTTMessage) -> None:
        if received.topic == BIRTH_TOPIC:
            self._resend |= received.payload == b"online"
        # A retained press would acknowledge every later fire.
        elif self._acknowledge and not received.retain and received.topic in self._buttons:
            self._acknowledge(self._buttons[received.topic])

    def show(self, cameras: Mapping[str, Indicators], service_fault: bool) -> None:
        with self._lock:
            if self._resend:
                self._resend, self._shown, self._published, self._buttons = False, None, {}, {}
            if not self._connected.is_set() or self._shown == (cameras, service_fault):
                return
            self._shown, retained = (cameras, service_fault), self._topics.service_discovery()
            for name in cameras:
                retained |= self._topics.discovery(name)
                if (button := self._topics.of(name, "acknowledge")) not in self._buttons:
                    self._buttons[button] = name
                    self._client.subscribe(button, qos=1)
            retained |= self._topics.states(cameras, service_fault)
            gone = dict.fromkeys(self._published.keys() - retained.keys(), "")
            for topic, payload in (gone | retained).items():
                if self._published.get(topic) != payload:
                    self._client.publish(topic, payload, qos=1, retain=True)
            self._published = retained

    def send(self, event: SiteEvent, picture: bytes | None) -> None:
        if not self._connected.wait(3):
            raise DeliveryError(self._refusal or "the broker could not be reached")
        publish, topics = self._client.publish, self._topics
        if picture:
            publish(topics.of(event["camera"], "snapshot"), picture, qos=1, retain=True)
        if event["event"] == "alarm" and not event.get("drill"):
            # If the fire came and went while the broker was away, the sensor still shows it.
            with self._lock:
                topic = topics.of(event["camera"], "alarm")
                publish(topic, "ON", qos=1, retain=True)
                self._published[topic], self._shown = "ON", None
        receipt = publish(topics.events, json.dumps(event), qos=1)
        with suppress(RuntimeError, ValueError):
            receipt.wait_for_publish(TIMEOUT_SECONDS)
            if receipt.is_published():
                return
        raise DeliveryError("the broker did not confirm the message")

    def close(self) -> None:
        if self._acknowledge and self._connected.is_set():
            with suppress(RuntimeError, ValueError):
                last = self._client.publish(self._topics.availability, "offline", 1, retain=True)
                last.wait_for_publish(0.5)
        self._client.disconnect()


make = Mqtt
