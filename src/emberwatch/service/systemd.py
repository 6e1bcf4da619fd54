"""systemd's watchdog, which restarts a service that has stopped reporting to it."""

import os
import socket
from contextlib import suppress


def report_alive() -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.setblocking(False)
            manager.sendto(b"WATCHDOG=1", address.replace("@", "\0", address.startswith("@")))
