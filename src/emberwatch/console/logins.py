"""Who is asking: sessions for people, and bearer tokens for programs."""

import secrets
import time
from collections import deque
from threading import Lock
from typing import NamedTuple

from emberwatch.console.accounts import Accounts, Role, digest, role_of
from emberwatch.storage.store import Store

COOKIE = "emberwatch_session"
SESSION_SECONDS = 90 * 86400
_WINDOW_SECONDS = 300.0
_FAILURES_AN_ADDRESS, _FAILURES_A_NAME = 5, 30


class Identity(NamedTuple):
    name: str
    role: Role


LOCAL = Identity("local", "admin")


class TooManyAttemptsError(Exception):
    pass


class Logins:
    """Sessions are stored, so that a restart does not sign out a guard's screen."""

    def __init__(self, accounts: Accounts, store: Store, exposed: bool) -> None:
        self.accounts = accounts
        self._store = store
        self._exposed = exposed
        self._failures: deque[tuple[float, str, str]] = deque(maxlen=10_000)
        self._lock = Lock()
        self.command_token = secrets.token_urlsafe(32)
        """For `emberwatch drill`. It lasts for one run."""

    @property
    def required(self) -> bool:
        return self._exposed or bool(self.accounts.all())

    def identify(self, authorization: str, cookie: str) -> Identity | None:
        users = self.accounts.all()
        if not (users or self._exposed):
            return LOCAL
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer":
            if (hashed := digest(token.strip())) == digest(self.command_token):
                return LOCAL
            owners = (Identity(n, role_of(u)) for n, u in users.items() if hashed in u["tokens"])
            return next(owners, None)
        row = self._store.get("states", f"session:{digest(cookie)}")
        if row and (session := row["body"])["expires"] > time.time():
            user = users.get(session["user"], {})
            if user.get("salt") == session["salt"]:
                return Identity(session["user"], role_of(user))
        return None

    def sign_in(self, name: str, password: str, address: str) -> str | None:
        """A new session's cookie. One attempt runs at a time, so they cannot crowd out cameras."""
        with self._lock:
            now = time.monotonic()
            while self._failures and self._failures[0][0] < now - _WINDOW_SECONDS:
                self._failures.popleft()
            if (
                sum(failure[1] == address for failure in self._failures) >= _FAILURES_AN_ADDRESS
                or sum(failure[2] == name for failure in self._failures) >= _FAILURES_A_NAME
            ):
                raise TooManyAttemptsError
            if not self.accounts.verify(name, password):
                self._failures.append((now, address, name))
                return None
        cookie, salt = secrets.token_urlsafe(32), self.accounts.all()[name]["salt"]
        session = {"user": name, "salt": salt, "expires": time.time() + SESSION_SECONDS}
        with self._store.transaction():
            self._store.put("states", {"id": f"session:{digest(cookie)}", "body": session})
        return cookie

    def sign_out(self, cookie: str) -> None:
        with self._store.transaction():
            self._store.delete("states", f"session:{digest(cookie)}")
