"""Serving the console beside the service."""

import errno
import logging
import socket
import ssl
from contextlib import suppress
from ipaddress import ip_address
from threading import Thread

import psutil
import uvicorn
from fastapi import FastAPI

from emberwatch.config.private_files import write_private
from emberwatch.config.settings import DEFAULT_PORT, Settings, Tls
from emberwatch.console.accounts import Accounts
from emberwatch.console.app import create_app
from emberwatch.console.certificate import own_certificate
from emberwatch.console.connections import MakingRoom
from emberwatch.console.logins import Logins
from emberwatch.errors import EmberwatchError, InputError, internal_error, require_file
from emberwatch.service.service import Service

CONTACT_FILE = "running.json"
"""In the data folder: how commands on this machine reach the running service."""


def _without_tracebacks(record: logging.LogRecord) -> bool:
    if record.exc_info and (error := record.exc_info[1]):
        record.msg, record.args, record.exc_info = f"console: {internal_error(error)}", (), None
        return isinstance(error, Exception)
    return False


logging.getLogger("uvicorn.error").addFilter(_without_tracebacks)


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        raise InputError(f"cannot listen on {host}:{port or DEFAULT_PORT}", error) from None


def _names(settings: Settings, host: str) -> list[str]:
    """By which other machines reach this one."""
    cards = psutil.net_if_addrs().values() if ip_address(host).is_unspecified else ()
    own = [a.address for card in cards for a in card if a.family == socket.AF_INET]
    return settings.hostnames + [each for each in own if not ip_address(each).is_loopback]


def _public_url(settings: Settings, scheme: str, host: str, port: int) -> str | None:
    """Where a phone finds the console, if that is not where this machine does."""
    if settings.public_url:
        return settings.public_url.rstrip("/")
    if settings.hostnames and (ip_address(host).is_loopback or settings.tls is False):
        return f"https://{settings.hostnames[0]}"  # A proxy stands in front.
    return next((f"{scheme}://{name}:{port}" for name in _names(settings, host)), None)


def _logins(service: Service, exposed: bool) -> Logins:
    accounts, userless = Accounts(service.settings.data_dir), False
    # If the users' file is damaged, nobody can sign in, but the cameras are still watched.
    with suppress(InputError, OSError):
        userless = not accounts.all()
    if exposed and userless:
        raise EmberwatchError(
            "other machines could reach the console, so it needs a login; first run: "
            f"emberwatch user add NAME --data-dir {service.settings.data_dir}"
        )
    return Logins(accounts, service.site.store, exposed)


def _config(app: FastAPI, tls: Tls | None) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        http=MakingRoom,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
    for path in (tls.certificate, tls.key) if tls else ():
        require_file(path)
    try:
        config.load()
    except ssl.SSLError:
        raise EmberwatchError("tls: these are not a PEM certificate and its key") from None
    return config


class Console:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        self._socket = _listen(settings.host, settings.port)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host, port = self._socket.getsockname()[:2]
        on_network = not ip_address(host).is_loopback
        logins = _logins(service, exposed=on_network or bool(settings.hostnames))
        app, near = (
            create_app(service, logins),
            {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host),
        )
        self.fingerprint: str | None = None
        """Of the certificate that it made for itself."""
        if on_network and settings.tls is None:
            hosts = ["localhost", near, *_names(settings, host)]
            with own_certificate(settings.data_dir, hosts) as (pem, self.fingerprint):
                config = _config(app, Tls(certificate=pem, key=pem))
        else:
            config = _config(app, settings.tls or None)
        self._server, scheme = uvicorn.Server(config), "https" if config.is_ssl else "http"
        self.url = f"{scheme}://{f'[{near}]' if ':' in near else near}:{port}"
        service.site.links.base_url = _public_url(settings, scheme, host, port) or self.url
        self._contact = settings.data_dir / CONTACT_FILE
        with suppress(OSError):  # A full disk must not keep the alarm from starting.
            write_private(self._contact, {"url": self.url, "token": logins.command_token})

    def start(self) -> None:
        Thread(target=self._server.run, args=([self._socket],), name="console", daemon=True).start()

    def stop(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        with suppress(OSError):
            self._contact.unlink()
