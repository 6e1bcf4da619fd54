"""The one check in front of every request: its Host, its Origin, its size and its login."""

from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from emberwatch.console.logins import COOKIE, Logins
from emberwatch.errors import InputError

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
_OPEN_PATHS = {"/", "/healthz", "/api/login"}
_MAX_BODY_BYTES = 100_000
_UPLOAD_BYTES = {"/api/plan": 20_000_000, "/api/discovery/import": 1_500_000}
_POLICY = b"default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def _hostname(authority: str) -> str | None:
    with suppress(ValueError):
        return None if "@" in authority else urlsplit(f"//{authority}").hostname
    return None


class Guard:
    def __init__(self, app: ASGIApp, logins: Logins, hostnames: Collection[str]) -> None:
        self._app = app
        self._logins = logins
        self._hostnames = set(hostnames)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                message["headers"] = [
                    *message["headers"],
                    *(h for h in _HEADERS if h[0] not in own),
                ]
            await send(message)

        try:
            refusal = self._refusal(Request(scope))
        except InputError as error:
            refusal = 503, f"nobody can sign in, as users.json is {error.cause}"
        answer = self._app
        if refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal[0] == 401 else {}
            answer = JSONResponse({"detail": refusal[1]}, refusal[0], challenge)
        await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers, path = request.headers, request.scope["path"]
        host, own_address = headers.get("host", ""), request.scope["server"][0]
        if _hostname(host) not in {*LOOPBACK_NAMES, own_address, *self._hostnames}:
            return 403, "this host name is not among the settings' `hostnames`"
        if "origin" in headers:
            origin = headers["origin"].partition("://")[2]
            # A proxy may replace the Host with our own address.
            proxied = (
                _hostname(origin) in self._hostnames and _hostname(host) not in self._hostnames
            )
            if origin.lower() != host.lower() and not proxied:
                return 403, "requests from other sites are refused"
        if {"x-forwarded-for", "forwarded"} & set(headers) and not self._logins.required:
            return 403, "behind a proxy, a login is needed: run `emberwatch user add`"
        limit = _UPLOAD_BYTES.get(path, _MAX_BODY_BYTES)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            return 413, f"a request must state its length, of at most {limit} bytes"
        if path in _OPEN_PATHS or path.startswith(("/static/", "/answer/")):
            return None
        cookie = request.cookies.get(COOKIE, "")
        request.state.user = self._logins.identify(headers.get("authorization", ""), cookie)
        return None if request.state.user else (401, "sign in first")
