"""Telling an outside monitor, for as long as it is true, that a fire would be seen and told."""

from collections.abc import Callable
from contextlib import suppress
from threading import Event

from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import DeliveryError

_APART_SECONDS = 60.0


def beat(endpoint: Endpoint, protecting: Callable[[], bool], stop: Event) -> None:
    while not stop.wait(0.5):
        if protecting():
            with suppress(DeliveryError):  # The monitor notices.
                endpoint.request("GET")
            stop.wait(_APART_SECONDS)
