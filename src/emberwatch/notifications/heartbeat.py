"""Signs of life for an outside monitor: a service cannot report its own death."""

from collections.abc import Callable
from contextlib import suppress
from threading import Event

from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import DeliveryError

_APART_SECONDS = 60.0


def beat(endpoint: Endpoint, alive: Callable[[], bool], stop: Event) -> None:
    while not stop.is_set():
        if alive():
            with suppress(DeliveryError):  # The monitor notices.
                endpoint.request("GET")
        stop.wait(_APART_SECONDS)
