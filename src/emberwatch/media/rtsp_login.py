"""Why an RTSP camera refused a login."""

import re
import socket
from contextlib import suppress

from emberwatch.address import Address
from emberwatch.media.tls import camera_context

_ADVICE = "in the camera's security settings, set RTSP's digest algorithm to MD5"


def unsupported_digest(address: Address, timeout: float) -> str | None:
    """FFmpeg knows only MD5, and reports any other as a wrong password. This sends no login."""
    (host, port), answer = address.endpoint, b""
    path = re.sub(r"^\w+://[^/?]*", "", address.target)
    request = f"DESCRIBE {address.shown}{path} RTSP/1.0\r\nCSeq: 1\r\n\r\n"
    with suppress(OSError), socket.create_connection((host, port), timeout) as plain:
        secure = address.scheme == "rtsps"
        with camera_context().wrap_socket(plain) if secure else plain as connection:
            connection.sendall(request.encode())
            while b"\r\n\r\n" not in answer and len(answer) < 16_000:
                answer += connection.recv(4096) or b"\r\n\r\n"
    challenges = re.findall(rb"(?im)^www-authenticate: *digest(.*)", answer)
    newer = [each for each in challenges if re.search(rb'(?i)algorithm="?SHA', each)]
    if not newer:
        return None
    if len(newer) < len(challenges):
        return f"the password is wrong, or it insists on SHA-256 digest; if it is right, {_ADVICE}"
    return f"it asks for SHA-256 digest, which is not supported; {_ADVICE}"
