"""A camera's or a recorder's streams, from its ONVIF profiles."""

import asyncio
import logging
from collections import defaultdict
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.video import LoginRefusedError

_SECONDS = 30
_LEAST_SUB_WIDTH = 512
"""The detector's view. A narrower stream would show it less."""
_MAX_PROFILES = 512
_RTSP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
_REFUSALS = ("authoriz", "authority", "authenticat", "401", "403")

for _library in ("onvif", "zeep"):  # They log what they send.
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class Stream(NamedTuple):
    address: Address
    width: int
    height: int


class Channel(NamedTuple):
    number: int
    main: Stream
    sub: Stream | None

    def __str__(self) -> str:
        sub = f"a sub-stream of {self.sub.width}x{self.sub.height}" if self.sub else "no sub-stream"
        return f"{self.main.width}x{self.main.height}, with {sub}"


def read_channels(device: Address) -> list[Channel]:
    """`device` is an onvif:// address."""
    from onvif import ONVIFError
    from zeep.exceptions import Error as SoapError

    host, port = device.endpoint
    try:
        channels = asyncio.run(asyncio.wait_for(_read(device, host, port), _SECONDS))
    except (TimeoutError, OSError):
        cause = "it does not answer; check the address, and its ONVIF port (80, 8000 or 2020)"
        raise InputError(device.shown, cause) from None
    except Exception as error:  # aiohttp, zeep and lxml share no narrower base.
        text = " ".join(map(str, [error, *(getattr(error, "subcodes", None) or ())]))
        if isinstance(error, ONVIFError | SoapError) and any(s in text.lower() for s in _REFUSALS):
            cause = "it refused the login; many cameras need ONVIF turned on, with its own user"
            raise LoginRefusedError(device.shown, cause) from None
        cause = "it does not speak ONVIF there; turn that on, and check the port"
        raise InputError(device.shown, cause) from None
    if not channels:
        raise InputError(device.shown, "it offers no video")
    return channels


def find_channel(device: Address) -> Channel:
    channels = read_channels(device)
    for channel in channels:
        if channel.number == device.channel or (device.channel is None and len(channels) == 1):
            return channel
    numbers = ", ".join(str(channel.number) for channel in channels)
    raise InputError(device.shown, f"it has the channels {numbers}; set `channel` to one of them")


async def _read(device: Address, host: str, port: int) -> list[Channel]:
    from onvif import ONVIFCamera

    # Behind a router a camera names an address that is not the one that reaches it.
    options = {"no_cache": True, "adjust_time": True, "nat_override": True}
    camera = ONVIFCamera(host, port, *(part or "" for part in device.login), **options)
    try:
        await camera.update_xaddrs()
        media, by_source = await camera.create_media_service(), defaultdict(list)
        for profile in (await media.GetProfiles())[:_MAX_PROFILES]:
            source, encoder = profile.VideoSourceConfiguration, profile.VideoEncoderConfiguration
            if source and encoder and encoder.Resolution:
                by_source[source.SourceToken].append(profile)
        # A channel keeps its number while one before it has no camera.
        order = [source.token for source in await media.GetVideoSources()]
        order += [token for token in by_source if token not in order]
        channels = []
        for token in filter(by_source.__contains__, order):
            main, sub = _choose(by_source[token])
            streams = await _stream(media, main, device), sub and await _stream(media, sub, device)
            channels.append(Channel(order.index(token) + 1, *streams))
        return channels
    finally:
        await camera.close()


def _choose(profiles: list[Any]) -> tuple[Any, Any]:
    """The largest, and the smallest that the detector can use. JPEG comes last."""

    def width(profile: Any) -> int:
        return profile.VideoEncoderConfiguration.Resolution.Width

    def is_jpeg(profile: Any) -> bool:
        return profile.VideoEncoderConfiguration.Encoding == "JPEG"

    main = max(profiles, key=lambda each: (width(each), not is_jpeg(each)))
    smaller = [each for each in profiles if _LEAST_SUB_WIDTH <= width(each) < width(main)]
    return main, min(smaller, key=lambda each: (is_jpeg(each), width(each)), default=None)


async def _stream(media: Any, profile: Any, device: Address) -> Stream:
    answer = await media.GetStreamUri({"StreamSetup": _RTSP, "ProfileToken": profile.token})
    url, (host, _) = urlsplit(answer.Uri, allow_fragments=False), device.endpoint
    if url.scheme not in ("rtsp", "rtsps", "http", "https"):
        raise ValueError
    # The login goes only to the host that the user named.
    place = (f"[{host}]" if ":" in host else host) + (f":{url.port}" if url.port else "")
    size = profile.VideoEncoderConfiguration.Resolution
    address = Address.parse(url._replace(netloc=place).geturl(), *device.login)
    return Stream(address, size.Width, size.Height)
