"""An HTTP address that the user gave, and that no message may repeat."""

import asyncio
import json
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

import httpx

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.notifications.notifiers import TIMEOUT_SECONDS, DeliveryError


class Endpoint:
    def __init__(
        self, role: str, url: str, user: str | None = None, password: str | None = None
    ) -> None:
        try:
            self._url = httpx.URL(Address.parse(url, user, password).target)
        except (httpx.InvalidURL, InputError):
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise InputError(role, "its URL must look like https://example.org/path")
        self._tls = httpx.create_ssl_context()

    def request(self, method: str, body: dict[str, Any] | None = None) -> None:
        try:
            reply = asyncio.run(self._exchange(method, body))
        except (TimeoutError, httpx.TimeoutException):
            raise DeliveryError("it did not answer in time") from None
        except httpx.HTTPError as error:
            raise DeliveryError(f"it could not be reached ({type(error).__name__})") from None
        if not reply.is_success:
            answer = f"{reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}"
            raise DeliveryError(f"it answered {answer}", _retry_after(reply))

    async def _exchange(self, method: str, body: dict[str, Any] | None) -> httpx.Response:
        content = json.dumps(body) if body else None
        headers = {"Content-Type": "application/json"} if body else {}
        # httpx's own timeouts start again with every byte.
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            httpx.AsyncClient(timeout=None, verify=self._tls) as client,
            client.stream(method, self._url, content=content, headers=headers) as reply,
        ):
            return reply


def _retry_after(reply: httpx.Response) -> float:
    text = reply.headers.get("retry-after", "0")
    try:
        return int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time()
    except ValueError:
        return 0
