"""An ONVIF recorder whose clock is wrong, and that names an address that does not reach it."""

import hashlib
import socket
import struct
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from xml.etree import ElementTree

from rig import PASSWORD

CLOCK_ERROR = timedelta(days=-900, hours=5)
ADVERTISED = "127.0.0.77"
ENVELOPE = """<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"
 xmlns:d="http://www.onvif.org/ver10/device/wsdl" xmlns:m="http://www.onvif.org/ver10/media/wsdl"
 xmlns:t="http://www.onvif.org/ver10/schema" xmlns:e="http://www.onvif.org/ver10/error"
 xmlns:w="http://schemas.xmlsoap.org/ws/2005/04/discovery"><s:Body>{}</s:Body></s:Envelope>"""
REFUSAL = """<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>e:NotAuthorized
</s:Value></s:Subcode></s:Code><s:Reason><s:Text xml:lang="en">No</s:Text></s:Reason></s:Fault>"""


def tags(prefix, **values):
    return "".join(f"<{prefix}:{tag}>{value}</{prefix}:{tag}>" for tag, value in values.items())


def profile(source, path, width, encoding="H264"):
    size = tags("t", Width=width, Height=width * 9 // 16)
    common = {"Name": path, "UseCount": 1}
    return f"""<m:Profiles token="{path}"><t:Name>{path}</t:Name>
    <t:VideoSourceConfiguration token="v">{tags("t", **common, SourceToken=source)}
    </t:VideoSourceConfiguration><t:VideoEncoderConfiguration token="e">
    {tags("t", **common, Encoding=encoding, Resolution=size)}
    </t:VideoEncoderConfiguration></m:Profiles>"""


def recorder(rtsp_port, profiles):
    """Each profile is its source, its RTSP path, its width, and any encoding."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            root = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
            name, now = root.find("{*}Body")[0].tag.split("}")[1], datetime.now(UTC) + CLOCK_ERROR
            allowed = name == "GetSystemDateAndTime" or is_signed(root, now)
            prefix, inner = answer(name, root.findtext(".//{*}ProfileToken"), now)
            body = ENVELOPE.format(
                tags(prefix, **{f"{name}Response": inner}) if allowed else REFUSAL
            )
            self.send_response(200 if allowed else 400)
            self.send_header("Content-Type", "application/soap+xml")
            self.end_headers()
            self.wfile.write(body.encode())

    def answer(name, token, now):
        time = tags("t", Hour=now.hour, Minute=now.minute, Second=now.second)
        date = tags("t", Year=now.year, Month=now.month, Day=now.day)
        utc = tags("t", Time=time, Date=date)
        clock = tags("t", DateTimeType="Manual", DaylightSavings="false", UTCDateTime=utc)
        media = "http://www.onvif.org/ver10/media/wsdl", f"http://{ADVERTISED}:9/onvif/media"
        service = tags("d", Namespace=media[0], XAddr=media[1])
        uri = tags("t", Uri=f"rtsp://{ADVERTISED}:{rtsp_port}/{token}")
        sources = dict.fromkeys(source for source, *_ in profiles)
        return {
            "GetSystemDateAndTime": ("d", tags("d", SystemDateAndTime=clock)),
            "GetServices": ("d", tags("d", Service=service)),
            "GetProfiles": ("m", "".join(profile(*each) for each in profiles if each[1:])),
            "GetVideoSources": ("m", "".join(f'<m:VideoSources token="{s}"/>' for s in sources)),
            "GetStreamUri": ("m", tags("m", MediaUri=uri)),
        }.get(name, ("d", ""))

    return Handler


def is_signed(root, now):
    names = "Username", "Password", "Nonce", "Created"
    user, digest, nonce, created = (root.findtext(f".//{{*}}{name}", "") for name in names)
    expected = b64encode(hashlib.sha1(b64decode(nonce) + (created + PASSWORD).encode()).digest())
    right = (user, digest) == ("guard", expected.decode())
    return right and abs(datetime.fromisoformat(created) - now) < timedelta(seconds=10)


def answer_probes(ready):
    """Only for a network namespace that has nothing but loopback."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    scopes = "onvif://www.onvif.org/name/Back%20gate onvif://www.onvif.org/hardware/IPC-1"
    match = tags("w", Scopes=scopes, XAddrs=f"http://{ADVERTISED}:8000/onvif/device_service")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("", 3702))
        group = struct.pack("4s4s", *map(socket.inet_aton, ("239.255.255.250", "127.0.0.1")))
        listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
        ready.set()
        while True:
            probe, sender = listener.recvfrom(65535)
            if "NetworkVideoTransmitter" in ElementTree.fromstring(probe).findtext(".//{*}Types"):
                listener.sendto(b"not XML", sender)
                listener.sendto(ENVELOPE.format(tags("w", ProbeMatch=match)).encode(), sender)
