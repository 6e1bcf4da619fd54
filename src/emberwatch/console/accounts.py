"""Named users. Only hashes of their passwords and tokens are kept."""

import hashlib
import hmac
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from emberwatch.config.private_files import read_private, write_private
from emberwatch.errors import RefusedError

Role = Literal["viewer", "operator", "admin"]
"""Each may do all that the one before may."""

MIN_PASSWORD = 8
_SCRYPT = {"n": 2**14, "r": 8, "p": 5}


def role_of(user: dict[str, Any]) -> Role:
    return user.get("role", "admin")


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

    @contextmanager
    def _changing(self) -> Iterator[dict[str, dict[str, Any]]]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            yield (users := self.all())
            if not any(role_of(user) == "admin" for user in users.values()):
                raise RefusedError("there must always be an admin; first make another user one")
            write_private(self._path, users)

    def set_password(self, name: str, password: str, role: Role | None = None) -> None:
        """This ends the user's sessions and tokens."""
        if not name.strip() or not name.isprintable() or len(name) > 80:
            raise RefusedError("a user's name must have 1 to 80 printable characters")
        if len(password) < MIN_PASSWORD:
            raise RefusedError(f"a password must have at least {MIN_PASSWORD} characters")
        salt = secrets.token_hex(16)
        user = {"salt": salt, "scrypt": _SCRYPT, "hash": _hash(password, salt, _SCRYPT)}
        with self._changing() as users:
            users[name] = user | {"tokens": [], "role": role or role_of(users.get(name, {}))}

    def set_role(self, name: str, role: Role) -> None:
        with self._changing() as users:
            self._named(users, name)["role"] = role

    def remove(self, name: str) -> None:
        with self._changing() as users:
            self._named(users, name)
            del users[name]

    def new_token(self, name: str) -> str:
        with self._changing() as users:
            self._named(users, name)["tokens"].append(digest(token := secrets.token_urlsafe(32)))
        return token

    def _named(self, users: dict[str, dict[str, Any]], name: str) -> dict[str, Any]:
        if name not in users:
            raise RefusedError(f"{self._path.name} has no user named {name}")
        return users[name]

    def verify(self, name: str, password: str) -> bool:
        # An unknown name takes as long as a known one.
        user = self.all().get(name, {"salt": "", "scrypt": _SCRYPT, "hash": ""})
        return hmac.compare_digest(_hash(password, user["salt"], user["scrypt"]), user["hash"])
