"""The certificates that cameras showed when they were first reached."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

from emberwatch.config.private_files import read_private, write_private


class Pins:
    """SHA-256 fingerprints, by scheme, host and port."""

    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "certificates.json"
        self.known: dict[str, str] = {}
        self._lock = Lock()

    def load(self) -> "Pins":
        self.known = read_private(self.path)
        return self

    def set(self, origin: str, fingerprint: str) -> None:
        with self._lock, suppress(OSError):  # The store reports a full disk.
            self.known = self.known | {origin: fingerprint}
            write_private(self.path, self.known)
