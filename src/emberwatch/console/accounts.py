"""Named users. Only hashes of their passwords and tokens are kept."""

import hashlib
import hmac
import secrets
import unicodedata
from pathlib import Path
from typing import Any

from emberwatch.config.private_files import read_private, write_private
from emberwatch.errors import EmberwatchError

MIN_PASSWORD = 8
_SCRYPT = {"n": 2**14, "r": 8, "p": 5}


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _hash(password: str, salt: str, cost: dict[str, int]) -> str:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    return hashlib.scrypt(typed, salt=salt.encode(), **cost).hex()


class Accounts:
    """The file is read at each use, so a change applies at once to a running service."""

    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / "users.json"

    def all(self) -> dict[str, dict[str, Any]]:
        return read_private(self._path)

    def set_password(self, name: str, password: str) -> None:
        """This ends the user's sessions and tokens."""
        if not name.strip() or not name.isprintable() or len(name) > 80:
            raise EmberwatchError("a user's name must have 1 to 80 printable characters")
        if len(password) < MIN_PASSWORD:
            raise EmberwatchError(f"a password must have at least {MIN_PASSWORD} characters")
        salt = secrets.token_hex(16)
        user = {"salt": salt, "scrypt": _SCRYPT, "hash": _hash(password, salt, _SCRYPT)}
        write_private(self._path, self.all() | {name: user | {"tokens": []}})

    def remove(self, name: str) -> None:
        users = self._including(name)
        del users[name]
        write_private(self._path, users)

    def new_token(self, name: str) -> str:
        users, token = self._including(name), secrets.token_urlsafe(32)
        users[name]["tokens"].append(digest(token))
        write_private(self._path, users)
        return token

    def _including(self, name: str) -> dict[str, dict[str, Any]]:
        if name not in (users := self.all()):
            raise EmberwatchError(f"{self._path} has no user named {name}")
        return users

    def verify(self, name: str, password: str) -> bool:
        # An unknown name takes as long as a known one.
        user = self.all().get(name, {"salt": "", "scrypt": _SCRYPT, "hash": ""})
        return hmac.compare_digest(_hash(password, user["salt"], user["scrypt"]), user["hash"])
