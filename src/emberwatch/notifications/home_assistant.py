"""The MQTT topics, and the discovery messages that make them entities in Home Assistant."""

import json
from collections.abc import Mapping
from typing import Any

from emberwatch.config.fields import slug
from emberwatch.notifications.notifiers import Shown

BIRTH_TOPIC = "homeassistant/status"


class Topics:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.availability = f"{prefix}/availability"
        self.events = f"{prefix}/events"
        self.acknowledge = f"{prefix}/acknowledge"
        self.any_camera = f"{prefix}/cameras/+/fault"

    def all_of(self, camera_id: str) -> list[str]:
        """What is retained for a camera. An id is its own slug."""
        leaves = ("alarm", "fault", "availability", "snapshot")
        return [*self.discovery(camera_id), *(self.of(camera_id, leaf) for leaf in leaves)]

    def of(self, camera: str, leaf: str) -> str:
        return f"{self._prefix}/cameras/{slug(camera)}/{leaf}"

    def states(self, site: Shown) -> dict[str, str]:
        retained = {
            f"{self._prefix}/fault": _switch(site.fault),
            f"{self._prefix}/alarm": _switch(site.alarm),
        }
        for shown in site.cameras.values():
            # An alarm must not turn into "unavailable" because the fire took the camera.
            available = shown.alarm or shown.seeing
            retained[self.of(shown.id, "alarm")] = _switch(shown.alarm)
            retained[self.of(shown.id, "fault")] = _switch(shown.fault)
            retained[self.of(shown.id, "availability")] = "online" if available else "offline"
        return retained | {self.availability: "online"}

    def service_discovery(self) -> dict[str, str]:
        fault = {"device_class": "problem", "state_topic": f"{self._prefix}/fault"}
        alarm = {"device_class": "smoke", "state_topic": f"{self._prefix}/alarm"}
        device = slug(self._prefix), "Emberwatch"
        return (
            self._entity(*device, "binary_sensor", "fault", fault)
            | self._entity(*device, "binary_sensor", "site_alarm", alarm)
            | self._entity(
                *device, "button", "acknowledge_all", {"command_topic": self.acknowledge}
            )
        )

    def discovery(self, camera: str, name: str = "") -> dict[str, str]:
        both = [{"topic": self.availability}, {"topic": self.of(camera, "availability")}]
        alarm = {"device_class": "smoke", "state_topic": self.of(camera, "alarm")}
        fault = {"device_class": "problem", "state_topic": self.of(camera, "fault")}
        image = {"image_topic": self.of(camera, "snapshot"), "content_type": "image/jpeg"}
        device = f"{slug(self._prefix)}_{slug(camera)}", name
        return (
            self._entity(*device, "binary_sensor", "alarm", alarm | {"availability": both})
            | self._entity(*device, "binary_sensor", "fault", fault)
            | self._entity(*device, "image", "snapshot", image)
            | self._entity(
                *device, "button", "acknowledge", {"command_topic": self.of(camera, "acknowledge")}
            )
        )

    def _entity(
        self, device_id: str, device_name: str, component: str, role: str, own: Mapping[str, Any]
    ) -> dict[str, str]:
        config = {
            "name": role.capitalize().replace("_", " "),
            "unique_id": f"{device_id}_{role}",
            "device": {"identifiers": [device_id], "name": device_name, "model": "Emberwatch"},
            "availability": [{"topic": self.availability}],
            "availability_mode": "all",
            **own,
        }
        return {f"homeassistant/{component}/{device_id}_{role}/config": json.dumps(config)}


def _switch(on: bool) -> str:
    return "ON" if on else "OFF"
