"""Where video comes from: a file, a stream's URL or a webcam."""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes

from emberwatch.errors import InputError

_URL = re.compile(r"\s*(?P<scheme>[A-Za-z][A-Za-z0-9+]+)://(?P<rest>.*?)\s*", re.DOTALL)
_LOGIN = re.compile(
    # It ends at the last @, unless that one is in a query, as in /live?user=me@example.org.
    r"(?P<login>.*?)@(?P<rest>(?:[^@/?]+/[^@?]*\?[^@]*=[^@]*@)?[^@]*)",
    re.DOTALL,
)
_NO_LOGIN = re.compile(r"[^:/?@]+(?::\d+)?/[^@?]*\?[^@]*=.*")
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

    @property
    def http(self) -> bool:
        return self.target.startswith(("http://", "https://"))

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
            if sys.platform == "darwin":
                return cls(text, f"webcam{number}", True, number, "avfoundation")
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
        login = ""
        if not _NO_LOGIN.fullmatch(rest) and (parts := _LOGIN.fullmatch(rest)):
            login, rest = parts["login"], parts["rest"]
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
