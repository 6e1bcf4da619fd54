"""Cameras that send whole pictures over HTTP: one for each request, or a stream of JPEGs."""

import io
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from time import sleep
from typing import Any

import av
import httpx

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.tls import camera_context
from emberwatch.media.video import LoginRefusedError, StalledError, Video

_APART_SECONDS = 0.4
_MAX_BYTES = 30_000_000
_TOO_LARGE = "a picture may have at most 30 MB"
_JPEG, _END, _SCAN = b"\xff\xd8\xff", b"\xff\xd9", 0xDA
_PNG = b"\x89PNG"
_PART_HEADER_BYTES = 1000


class NotPicturesError(InputError):
    pass


def split_jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each as soon as it ends. Cameras get boundaries and lengths wrong, so neither is read."""
    data, searched = bytearray(), 0
    for chunk in chunks:
        data += chunk
        while (start := data.find(_JPEG)) >= 0:
            del data[:start]
            place = 2
            # A header may hold a thumbnail, with an end marker of its own.
            while place + 4 <= len(data) and data[place] == 0xFF and data[place + 1] != _SCAN:
                padding = data[place + 1] == 0xFF
                place += 1 if padding else 2 + int.from_bytes(data[place + 2 : place + 4])
            if place + 4 > len(data):
                break
            place = max(place, searched)
            ends = [end + 2] if (end := data.find(_END, place)) >= 0 else []
            # One that was cut short ends where the next begins.
            if (following := data.find(_JPEG, place, *ends)) >= 0:
                ends = [following]
            if not ends:
                searched = len(data) - 2
                break
            yield bytes(data[: ends[0]])
            del data[: ends[0]]
            searched = 0
        if len(data) > _MAX_BYTES:
            raise OverflowError
    if data.startswith(_JPEG) and searched:  # Some snapshots have no end marker.
        yield bytes(data)


class HttpPictures(Video):
    """FFmpeg cannot pin a certificate, and fails on many cameras' lengths and boundaries."""

    def __init__(self, address: Address, timeout: float, pin: str | None) -> None:
        context = camera_context(address.endpoint[0], pin)
        self._client = httpx.Client(
            timeout=timeout, verify=context, trust_env=False, follow_redirects=True
        )
        self._pictures = self._fetch(address)
        with ExitStack() as on_failure:
            on_failure.callback(self._hang_up)
            super().__init__(address)
            on_failure.pop_all()

    def _open(self) -> av.container.InputContainer:
        self._first = next(self._pictures)
        return av.open(io.BytesIO(self._first), "r")

    def _demux(self) -> "Generator[av.Packet[Any], None, None]":
        yield from map(av.Packet, chain([self._first], self._pictures))

    def close(self) -> None:
        super().close()
        self._hang_up()

    def _hang_up(self) -> None:
        self._pictures.close()
        self._client.close()

    def _fetch(self, address: Address) -> Generator[bytes, None, None]:
        client, shown = self._client, address.shown
        try:
            url = httpx.URL(address.target)
            while True:
                with client.stream("GET", url.copy_with(userinfo=b"")) as reply:
                    if reply.status_code == 401 and url.username and not client.auth:
                        digest = "digest" in reply.headers.get("www-authenticate", "").lower()
                        scheme = httpx.DigestAuth if digest else httpx.BasicAuth
                        client.auth = scheme(url.username, url.password)
                        continue
                    pictures = _pictures_in(reply, shown)
                    if not (first := next(pictures, None)):
                        raise InputError(shown, "what it sent holds no whole picture")
                    yield from chain([first], pictures)
                sleep(_APART_SECONDS)
        except OverflowError:
            raise InputError(shown, _TOO_LARGE) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            kind = StalledError if isinstance(error, httpx.ReadTimeout) else InputError
            detail = error if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise kind(shown, f"no picture is arriving ({detail})") from None


def _pictures_in(reply: httpx.Response, shown: str) -> Iterator[bytes]:
    """It goes by the content, as cameras' types are often wrong."""
    if not reply.is_success:
        status = reply.status_code
        error = LoginRefusedError if status in (401, 403) else InputError
        raise error(shown, f"it answered {status} {httpx.codes.get_reason_phrase(status)}")
    kind, chunks, head = reply.headers.get("content-type", "").lower(), reply.iter_bytes(), b""
    for chunk in chunks:
        head += chunk
        if _JPEG in head or len(head) >= _PART_HEADER_BYTES:
            break
    before, found, _ = head.partition(_JPEG)
    if found and before.isascii() and b"\0" not in before:
        yield from split_jpegs(chain([head], chunks))
    elif kind.startswith("image/") or head.startswith(_PNG):
        content = bytearray(head)
        for chunk in chunks:
            content += chunk
            if len(content) > _MAX_BYTES:
                raise OverflowError
        yield bytes(content)
    elif kind.startswith("text/html") and not head.startswith(b"#EXTM3U"):
        raise InputError(shown, "it sent a web page, not video; use the address of its stream")
    else:
        raise NotPicturesError(shown, "what it sent is not a picture")
