"""Signed links, with which whoever got a message can see that one incident and acknowledge it."""

import hmac
import secrets
import time
from contextlib import suppress
from pathlib import Path

from emberwatch.config.private_files import read_private, write_private
from emberwatch.errors import InputError

VALID_SECONDS = 24 * 3600


class Links:
    def __init__(self, data_dir: Path) -> None:
        self.base_url: str | None = None
        """The console's, once it listens."""
        path, self._key = data_dir / "links.json", ""
        with suppress(OSError, InputError):
            self._key = str(read_private(path).get("key", ""))
        if not self._key:
            self._key = secrets.token_hex(32)
            with suppress(OSError):  # Links then last until the next start.
                write_private(path, {"key": self._key})

    def make(self, incident: int, token: str, revision: int, notifier: str) -> str | None:
        """`token` is the incident's, as numbers start again if the store is lost."""
        claim = (
            f"{incident}.{revision}.{int(time.time()) + VALID_SECONDS}.{notifier.encode().hex()}"
        )
        return self.base_url and f"{self.base_url}/answer/{claim}.{self._sign(claim, token)}"

    def check(self, link: str, token: str) -> tuple[int, str] | None:
        """The revision and the notifier, if it is ours, for that incident, and has not expired."""
        claim, _, signature = link.rpartition(".")
        if not hmac.compare_digest(signature.encode(), self._sign(claim, token).encode()):
            return None
        _, revision, expires, notifier = claim.split(".")
        return (
            (int(revision), bytes.fromhex(notifier).decode())
            if int(expires) > time.time()
            else None
        )

    def at_revision(self, link: str, token: str, revision: int) -> str:
        """A link that has passed `check`, for another revision. It expires when that one does."""
        incident, _, expires, notifier, _ = link.split(".")
        claim = f"{incident}.{revision}.{expires}.{notifier}"
        return f"{claim}.{self._sign(claim, token)}"

    def _sign(self, claim: str, token: str) -> str:
        return hmac.new(self._key.encode(), f"{claim} {token}".encode(), "sha256").hexdigest()[:32]
