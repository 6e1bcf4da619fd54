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

from emberwatch.config.private_files import write_private
from emberwatch.config.settings import DEFAULT_PORT, Settings
from emberwatch.console.accounts import Accounts
from emberwatch.console.app import create_app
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


def _public_url(settings: Settings, host: str, port: int) -> str | None:
    """Where a phone finds the console, if that is not where this machine does."""
    if settings.public_url:
        return settings.public_url.rstrip("/")
    if settings.hostnames and ip_address(host).is_loopback:
        return f"https://{settings.hostnames[0]}"  # A proxy stands in front.
    cards = psutil.net_if_addrs().values() if ip_address(host).is_unspecified else ()
    own = [a.address for card in cards for a in card if a.family == socket.AF_INET]
    names = settings.hostnames + [each for each in own if not ip_address(each).is_loopback]
    return f"http{'s' * bool(settings.tls)}://{names[0]}:{port}" if names else None


class Console:
    def __init__(self, service: Service) -> None:
        settings, tls = service.settings, service.settings.tls
        self._socket = _listen(settings.host, settings.port)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host, port = self._socket.getsockname()[:2]
        accounts = Accounts(settings.data_dir)
        exposed = not ip_address(host).is_loopback or bool(settings.hostnames)
        # If the users' file is damaged, nobody can sign in, but the cameras are still watched.
        userless = False
        with suppress(InputError, OSError):
            userless = not accounts.all()
        if exposed and userless:
            raise EmberwatchError(
                "other machines could reach the console, so it needs a login; first run: "
                f"emberwatch user add NAME --data-dir {settings.data_dir}"
            )
        logins = Logins(accounts, service.site.store, exposed)
        config = uvicorn.Config(
            create_app(service, logins),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            limit_concurrency=200,
            ssl_certfile=tls.certificate if tls else None,
            ssl_keyfile=tls.key if tls else None,
        )
        for path in (tls.certificate, tls.key) if tls else ():
            require_file(path)
        try:
            config.load()
        except ssl.SSLError:
            raise EmberwatchError("tls: these are not a PEM certificate and its key") from None
        self._server = uvicorn.Server(config)
        near = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http{'s' * bool(tls)}://{f'[{near}]' if ':' in near else near}:{port}"
        service.site.links.base_url = _public_url(settings, host, port) or self.url
        self._contact = settings.data_dir / CONTACT_FILE
        with suppress(OSError):  # A full disk must not keep the alarm from starting.
            write_private(self._contact, {"url": self.url, "token": logins.command_token})

    def start(self) -> None:
        Thread(target=self._server.run, args=([self._socket],), name="console", daemon=True).start()

    def stop(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        with suppress(OSError):
            self._contact.unlink()
