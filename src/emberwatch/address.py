"""Where video comes from: a file, a stream's URL or a webcam."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from emberwatch.errors import InputError

_URL = re.compile(r"\s*(?P<scheme>[A-Za-z][A-Za-z0-9+]+)://(?P<rest>.*?)\s*", re.DOTALL)
_HOST = re.compile(r"(?P<name>\[[\da-fA-F:.%\w]+\]|[\w.-]+)(?P<port>:\d*)?(?=[/?]|$)")
_NUMERIC = re.compile(r"\[.*\]|\d+(\.\d+){3}|localhost")
_DOTTED = re.compile(r"[\w-]+(\.[\w-]+)*\.[A-Za-z][\w-]+\.?")
_AMBIGUOUS = (
    "it is unclear which @ comes before the host; write the others as %40, or give the user and "
    "password apart from the URL"
)
_PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322, "onvif": 80}
_WEBCAM = re.compile(r"(?:/dev/video)?(?P<number>\d{1,2})|/dev/v4l/.*")


@dataclass(frozen=True)
class Address:
    shown: str
    """Safe to print. For a URL that is the host alone: vendors put secrets in the path too."""
    name: str
    """A suggestion for the camera's name."""
    live: bool
    target: str = field(repr=False)
    format: str | None = None
    loop: bool = False
    channel: int | None = None
    """Of an ONVIF recorder."""

    @property
    def http(self) -> bool:
        return self.target.startswith(("http://", "https://"))

    @property
    def scheme(self) -> str:
        return self.target.partition(":")[0]

    @property
    def endpoint(self) -> tuple[str, int]:
        """A URL's host and port."""
        try:
            url = urlsplit(self.target)
            return url.hostname or "", url.port or _PORTS.get(self.scheme, 0)
        except ValueError:
            raise InputError(self.shown, "its host or port is not valid") from None

    @property
    def origin(self) -> str:
        return "{}://{}:{}".format(self.scheme, *self.endpoint)

    @property
    def login(self) -> tuple[str | None, str | None]:
        """A URL's user and password."""
        text, _, _ = re.split("[/?#]", self.target.partition("://")[2])[0].rpartition("@")
        user, colon, password = text.partition(":")
        return unquote(user) if text else None, unquote(password) if colon else None

    @classmethod
    def file(cls, path: str | Path) -> "Address":
        # The prefix keeps FFmpeg from reading "gate 10:30.mp4" as a protocol.
        return cls(str(path), Path(path).stem, False, f"file:{path}")

    @classmethod
    def parse(cls, text: str, user: str | None = None, password: str | None = None) -> "Address":
        """`user` and `password` are taken letter for letter, and replace those in a URL."""
        if url := _URL.fullmatch(text):
            return cls._url(url["scheme"].lower(), url["rest"], user, password)
        if (webcam := _WEBCAM.fullmatch(text)) and not Path(text).is_file():
            number = webcam["number"] or ""
            return cls(
                text, f"webcam{number}", True, f"/dev/video{number}" if number else text, "v4l2"
            )
        if re.search(":.*@", text) and not Path(text).exists():
            raise InputError(
                f"...@{text.rsplit('@', 1)[1].split('/')[0]}", "a URL starts like rtsp://"
            )
        return cls.file(text)

    @classmethod
    def _url(cls, scheme: str, rest: str, user: str | None, password: str | None) -> "Address":
        if scheme == "file":
            return cls.file(unquote(rest))
        start = _start_of_host(scheme, rest)
        login, rest = rest[: max(0, start - 1)], rest[start:]
        if scheme.startswith("http"):
            rest = rest.replace("#", "%23")  # What follows it would never be sent.
        secrets = [unquote_to_bytes(part) for part in login.split(":", 1)]
        if user is not None:
            secrets[0] = user.encode()
        if password is not None:
            secrets[1:] = [password.encode()]
        # FFmpeg takes a raw #, / or ? in a password for the end of the host.
        encoded = ":".join(quote(part, safe="") for part in secrets)
        # A port that is no number is a password whose @ was left out.
        host = re.sub(r":(?!\d+$)[^\]]*$", "", re.split("[/?#]", rest)[0])
        target = f"{scheme}://{encoded}@{rest}" if encoded else f"{scheme}://{rest}"
        return cls(f"{scheme}://{host}", re.sub(r":\d*$", "", host), True, target)


def _start_of_host(scheme: str, text: str) -> int:
    """A password may hold anything, and so may a path, so each @ is weighed by what follows it."""
    starts = [0, *(at.end() for at in re.finditer("@", text))]
    hosts = [host for start in starts if (host := _HOST.match(text, start))]
    if not hosts:
        if re.search("/.*=.*@", text):
            raise InputError(f"{scheme}://...", _AMBIGUOUS)
        return starts[-1]
    first, *later = hosts
    bare = not first.start() and not first["port"]  # With no colon, it is no user and password.
    if bare or _is_plainly_a_host(first):
        return first.start()
    for host in later:
        between = text[first.end() : host.start()]
        if "://" in between or ("=" in between and not host["port"]):
            break  # This is in a query, as in /live?user=me@example.org.
        if _is_plainly_a_host(host) or host["port"]:
            return host.start()
        if host is later[-1] and text[host.end() :].startswith("/"):
            return host.start()
        if host is later[-1]:
            raise InputError(f"{scheme}://...", _AMBIGUOUS)
    return first.start()


def _is_plainly_a_host(host: re.Match[str]) -> bool:
    return bool(_NUMERIC.fullmatch(host["name"]) or _DOTTED.fullmatch(host["name"]))
