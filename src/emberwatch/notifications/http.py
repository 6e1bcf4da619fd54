"""An HTTP address that the user gave, and that no message may repeat."""

import json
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
        self._client = httpx.Client(timeout=TIMEOUT_SECONDS)

    def request(self, method: str, body: dict[str, Any] | None = None) -> None:
        content = json.dumps(body) if body else None
        headers = {"Content-Type": "application/json"} if body else {}
        try:
            with self._client.stream(method, self._url, content=content, headers=headers) as reply:
                status = reply.status_code
        except httpx.TimeoutException:
            raise DeliveryError("it did not answer in time") from None
        except httpx.HTTPError as error:
            raise DeliveryError(f"it could not be reached ({type(error).__name__})") from None
        if not httpx.codes.is_success(status):
            raise DeliveryError(f"it answered {status} {httpx.codes.get_reason_phrase(status)}")
