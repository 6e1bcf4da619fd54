"""Cameras that answer each HTTP request with one picture."""

import io
from collections.abc import Generator
from time import sleep
from typing import Any

import av
import httpx

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.video import StalledError, Video

_APART_SECONDS = 0.4
_MAX_BYTES = 30_000_000


class NotASnapshotError(InputError):
    pass


class Snapshots(Video):
    """FFmpeg could fetch them, but not from the many cameras that send no length."""

    def __init__(self, address: Address, timeout: float) -> None:
        # As with streams, certificates are not checked: cameras sign their own.
        self._client = httpx.Client(
            timeout=timeout, verify=False, trust_env=False, follow_redirects=True
        )
        try:
            super().__init__(address)
        except BaseException:
            self._client.close()
            raise

    def _open(self) -> av.container.InputContainer:
        self._latest = self._fetch()
        return av.open(io.BytesIO(self._latest), "r")

    def _demux(self) -> "Generator[av.Packet[Any], None, None]":
        while True:
            packet: av.Packet[Any] = av.Packet(self._latest)
            yield packet
            sleep(_APART_SECONDS)
            self._latest = self._fetch()

    def close(self) -> None:
        super().close()
        self._client.close()

    def _fetch(self) -> bytes:
        client, shown = self._client, self.address.shown
        try:
            url = httpx.URL(self.address.target)
            with client.stream("GET", url.copy_with(userinfo=b"")) as reply:
                if reply.status_code != 401 or client.auth or not url.username:
                    return self._picture(reply)
                digest = "digest" in reply.headers.get("www-authenticate", "").lower()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            kind = StalledError if isinstance(error, httpx.ReadTimeout) else InputError
            raise kind(shown, f"no picture is arriving ({type(error).__name__})") from None
        client.auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(url.username, url.password)
        return self._fetch()

    def _picture(self, reply: httpx.Response) -> bytes:
        shown, status, content = self.address.shown, reply.status_code, bytearray()
        if not reply.is_success:
            raise InputError(shown, f"it answered {status} {httpx.codes.get_reason_phrase(status)}")
        if not reply.headers.get("content-type", "").lower().startswith("image/"):
            raise NotASnapshotError(shown, "what it sent is not a picture")
        for chunk in reply.iter_bytes():
            content += chunk
            if len(content) > _MAX_BYTES:
                raise InputError(shown, "a snapshot may have at most 30 MB")
        return bytes(content)
