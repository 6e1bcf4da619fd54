"""The cameras of a Frigate or go2rtc settings file."""

import re
from typing import Any, NamedTuple

from emberwatch.errors import InputError
from emberwatch.structured import load_yaml

_STREAM = re.compile(r"(?:ffmpeg:)?((?:rtsp[sx]?|https?|onvif)://.*?)(?:#\w+=[^#/@]*)*", re.DOTALL)
_RESTREAM = re.compile(r"rtsp://(?:[^/]*@)?(?:127\.0\.0\.1|localhost):8554/([^?]+).*")
_SUB = re.compile(r"(.+?)[_ .-](?:sub|substream|low|sd)", re.IGNORECASE)
_MAIN = re.compile(r"(.+?)[_ .-](?:main|high|hd)", re.IGNORECASE)
_FRIGATE_VARIABLE = re.compile(r"(?<!\$)\{(FRIGATE_\w+)\}")


class Imported(NamedTuple):
    cameras: list[dict[str, str]]
    """As a settings file has them."""
    remarks: list[str]
    """What was left out, and why."""


def import_cameras(source: str, content: bytes) -> Imported:
    root, result = _mapping(load_yaml(source, content)), Imported([], [])
    streams = _mapping(_mapping(root.get("go2rtc", root)).get("streams"))
    direct = {name: _first_stream(sources) for name, sources in streams.items()}
    if cameras := _mapping(root.get("cameras")):
        for name, camera in cameras.items():
            _from_frigate(name, _mapping(camera), direct, result)
    else:
        _from_go2rtc(direct, result)
    if not result.cameras:
        cause = "it has no camera that can be read; give Frigate's or go2rtc's settings file"
        raise InputError(source, "; ".join([cause, *result.remarks[:3]]))
    return result


def _mapping(value: Any) -> dict[str, Any]:
    return {str(key): each for key, each in value.items()} if isinstance(value, dict) else {}


def _first_stream(sources: Any) -> str | None:
    for source in sources if isinstance(sources, list) else [sources]:
        if isinstance(source, str) and (match := _STREAM.fullmatch(source.strip())):
            # rtspx is go2rtc's name for rtsps.
            return _FRIGATE_VARIABLE.sub(r"${\1}", re.sub("^rtspx:", "rtsps:", match[1]))
    return None


def _add(name: str, main: str | None, sub: str | None, result: Imported) -> None:
    if not (url := main or sub):
        result.remarks.append(f"{name} was left out: it has no RTSP, HTTP or ONVIF stream")
        return
    paired = sub and sub != url and not any(each.startswith("onvif") for each in (url, sub))
    result.cameras.append({"name": name, "url": url} | ({"sub_url": sub} if sub and paired else {}))


def _from_frigate(
    name: str, camera: dict[str, Any], direct: dict[str, str | None], result: Imported
) -> None:
    if camera.get("enabled") is False:
        result.remarks.append(f"{name} was left out: it is not enabled")
        return
    inputs, urls = _mapping(camera.get("ffmpeg")).get("inputs"), dict[bool, str]()
    for each in map(_mapping, inputs if isinstance(inputs, list) else []):
        roles = each["roles"] if isinstance(each.get("roles"), list) else []
        if (url := _first_stream(each.get("path"))) and roles != ["audio"]:
            # The camera itself, so that the alarm does not depend on Frigate's running.
            restream = _RESTREAM.fullmatch(url)
            urls.setdefault("detect" in roles, (restream and direct.get(restream[1])) or url)
    _add(name, urls.get(False), urls.get(True), result)
    if _mapping(camera.get("motion")).get("mask"):
        result.remarks.append(f"{name}'s motion masks were left out: they would hide a fire")


def _from_go2rtc(direct: dict[str, str | None], result: Imported) -> None:
    subs = {match[1]: name for name in direct if (match := _SUB.fullmatch(name))}
    stems = {name: (_MAIN.fullmatch(name) or [name, name])[1] for name in direct}
    taken = {subs[stem] for stem in stems.values() if stem in subs}
    for name, stem in stems.items():
        if name not in taken:
            _add(name, direct[name], direct.get(subs.get(stem, "")), result)
