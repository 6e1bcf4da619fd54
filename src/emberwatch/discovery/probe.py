"""Asking the local network which ONVIF cameras are on it, by WS-Discovery."""

import socket
import uuid
from contextlib import suppress
from time import monotonic
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import psutil

from emberwatch.errors import InputError
from emberwatch.structured import parse_xml

_GROUP = ("239.255.255.250", 3702)
_PROBE = """<?xml version="1.0" encoding="UTF-8"?>
<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"
 xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing"
 xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery"
 xmlns:n="http://www.onvif.org/ver10/network/wsdl">
<s:Header><a:MessageID>urn:uuid:{}</a:MessageID>
<a:To>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To>
<a:Action>http://schemas.xmlsoap.org/ws/2005/04/discovery/Probe</a:Action></s:Header>
<s:Body><d:Probe><d:Types>n:NetworkVideoTransmitter</d:Types></d:Probe></s:Body></s:Envelope>"""
_REPEATS = 3
_MAX_DEVICES = 1000


class Device(NamedTuple):
    url: str
    name: str
    model: str


def find_devices(seconds: float = 3) -> list[Device]:
    """It sends no login."""
    cards = psutil.net_if_addrs().values()
    own = [each.address for card in cards for each in card if each.family == socket.AF_INET]
    probe, found = _PROBE.format(uuid.uuid4()).encode(), dict[str, Device]()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
        for _ in range(_REPEATS):
            for address in own:
                with suppress(OSError):  # Such as a card that is down.
                    card = socket.inet_aton(address)
                    asker.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, card)
                    asker.sendto(probe, _GROUP)
            until = monotonic() + seconds / _REPEATS
            while (left := until - monotonic()) > 0 and len(found) < _MAX_DEVICES:
                asker.settimeout(left)
                with suppress(OSError, ValueError, LookupError, InputError):
                    answer, (sender, _) = asker.recvfrom(65535)
                    device = read_answer(answer, sender)
                    found[device.url] = device
    return sorted(found.values(), key=lambda each: socket.inet_aton(each.url[8:].split(":")[0]))


def read_answer(answer: bytes, sender: str) -> Device:
    """The host is the one that answered, whichever it names."""
    root = parse_xml(sender, answer)
    urls, scopes = (root.findtext(f".//{{*}}{tag}", "").split() for tag in ("XAddrs", "Scopes"))
    plain = [url for url in map(urlsplit, urls) if url.scheme == "http" and "onvif" in url.path]
    port = plain[0].port
    said = dict(unquote(scope).rsplit("/", 2)[-2:] for scope in scopes if scope.count("/") > 3)
    name, model = (" ".join(said.get(key, "").split())[:80] for key in ("name", "hardware"))
    return Device(f"onvif://{sender}" + (f":{port}" if port not in (None, 80) else ""), name, model)
