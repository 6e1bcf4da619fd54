"""Cameras' certificates. Cameras sign their own, so each is pinned when it is first seen."""

import hashlib
import socket
import ssl
import warnings
from contextlib import suppress

from emberwatch.address import Address
from emberwatch.errors import InputError

SCHEMES = ("https", "rtsps")


class CertificateChangedError(InputError):
    def __init__(self, source: str, offered: str) -> None:
        self.offered = offered
        cause = (
            f"its certificate has changed, to SHA-256 {offered[:16]}, so it is not sent the "
            "password; if it was replaced or reset, accept the new one in the console"
        )
        super().__init__(source, cause)


def _fingerprint(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()


def camera_context(host: str = "", pin: str | None = None) -> ssl.SSLContext:
    """It takes old cameras' ciphers. With a `pin`, it sends `host` nothing unless that matches."""

    class Pinned(ssl.SSLSocket):
        def do_handshake(self, block: bool = False) -> None:
            super().do_handshake(block)
            if pin and self.server_hostname == host and _fingerprint(self) != pin:
                raise ssl.SSLError("the certificate has changed")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.options |= 0x4  # OP_LEGACY_SERVER_CONNECT, which Python 3.11 has no name for.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        context.minimum_version = ssl.TLSVersion.TLSv1
    context.sslsocket_class = Pinned
    return context


def _offered(address: Address, context: ssl.SSLContext, timeout: float) -> str:
    host, port = address.endpoint
    with (
        socket.create_connection((host, port), timeout) as plain,
        context.wrap_socket(plain, server_hostname=host) as connection,
    ):
        return _fingerprint(connection)


def check_certificate(address: Address, pinned: str | None, timeout: float) -> str:
    """The fingerprint to trust from now on. One that a public authority signed may change."""
    try:
        offered = _offered(address, camera_context(), timeout)
    except ssl.SSLError as error:
        cause = f"no secure connection could be agreed ({error.reason}); check the port, or turn "
        raise InputError(address.shown, f"{cause}on TLS 1.2 in the camera") from None
    except (OSError, UnicodeError) as error:
        raise InputError(address.shown, error) from None
    if pinned in (None, offered):
        return offered
    with suppress(OSError):
        return _offered(address, ssl.create_default_context(), timeout)
    raise CertificateChangedError(address.shown, offered)
