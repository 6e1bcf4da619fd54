"""Relay outputs, for sirens and fire panels: Modbus TCP coils, and HTTP relays."""

from collections.abc import Callable
from threading import Event, Thread
from time import monotonic

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException

from emberwatch.config.settings import RelaySettings
from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import DeliveryError

REFRESH_SECONDS = 5.0
"""A relay with a timer or watchdog of its own then drops out when the service dies."""


def _modbus(settings: RelaySettings) -> Callable[[bool], None]:
    host, _, port = (settings.modbus or "").partition(":")

    def write(on: bool) -> None:
        try:
            with ModbusTcpClient(host, port=int(port or 502), timeout=2, retries=0) as client:
                refused = client.write_coil(settings.coil, on, device_id=settings.unit).isError()
        except (ModbusException, OSError):
            raise DeliveryError("it could not be reached") from None
        if refused:
            raise DeliveryError("it refused to set that coil")

    return write


def _http(settings: RelaySettings) -> Callable[[bool], None]:
    urls = (url.get_secret_value() for url in (settings.off_url, settings.on_url) if url)
    endpoints = [Endpoint(f"relay {settings.name}", url) for url in urls]
    return lambda on: endpoints[on].request("GET")


class Relay:
    def __init__(self, settings: RelaySettings) -> None:
        self.settings = settings
        self.failure: str | None = None
        self._write = (_modbus if settings.modbus else _http)(settings)
        self._on: bool | None = None
        self._set_at = 0.0
        self._changed, self._stopping = Event(), False
        self._thread = Thread(target=self._run, name=f"relay {settings.name}", daemon=True)

    def set(self, on: bool) -> None:
        """Call it often, or the service is taken to hang."""
        self._set_at = monotonic()
        if on != self._on:
            starting, self._on = self._on is None, on
            self._changed.set()
            if starting:
                self._thread.start()

    def _run(self) -> None:
        while True:
            self._changed.wait(1 if self.failure else REFRESH_SECONDS)
            self._changed.clear()
            last = self._stopping
            stale = last or monotonic() - self._set_at > 3 * REFRESH_SECONDS
            try:
                # A service that stops, or hangs, is a fault. It is no reason to end an alarm.
                self._write(bool(self._on) and not (stale and self.settings.signal == "fault"))
                self.failure = None
            except DeliveryError as error:
                self.failure = str(error)
            if last:
                return

    def stop(self, deadline: float) -> None:
        self._stopping = True
        self._changed.set()
        if self._thread.is_alive():
            self._thread.join(max(0, deadline - monotonic()))
