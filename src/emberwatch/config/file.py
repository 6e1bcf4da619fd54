"""The YAML file. No message quotes a value from it, as any value may be a password."""

import os
import re
import textwrap
from pathlib import Path
from typing import Any

import yaml
from pydantic import SecretStr, ValidationError

from emberwatch.config.settings import Settings
from emberwatch.errors import InputError, require_file
from emberwatch.structured import MAX_YAML_BYTES, QUOTE_IT, compose_yaml, read_bytes

TEMPLATE = Path(__file__).with_name("template.yaml")
_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

Place = tuple[str | int, ...]


def read_settings(path: Path) -> Settings:
    """Paths in the file are relative to the file."""
    require_file(path)
    reader = _Reader(path)
    try:
        settings = Settings.model_validate(reader.read())
    except ValidationError as error:
        raise reader.explain(error) from None
    settings._path = path
    settings.data_dir = path.parent / settings.data_dir.expanduser()
    settings.model = settings.model and path.parent / settings.model.expanduser()
    if tls := settings.tls:
        tls.certificate, tls.key = path.parent / tls.certificate, path.parent / tls.key
    for camera in settings.cameras:
        if not (address := camera.address()).live:
            camera.url = SecretStr(str(path.parent / Path(address.shown).expanduser()))
    return settings


def write_settings(path: Path, cameras: str = "") -> None:
    """A new file, with comments that explain it. `cameras` is a YAML list."""
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise InputError(path, "it exists already, and was left as it is") from None
    start, heading, rest = TEMPLATE.read_text(encoding="utf-8").partition("\ncameras:\n")
    path.write_text(start + heading + textwrap.indent(cameras, "  ") + rest, encoding="utf-8")


class _Reader:
    """Values stay text until pydantic knows their type, so 012345 and `no` mean what they say."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Place, int] = {}

    def read(self) -> Any:
        root = compose_yaml(self._path, read_bytes(self._path, MAX_YAML_BYTES))
        return self._value(root, ()) if root else {}

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if place[-1:] == ("password",) and not _VARIABLE.fullmatch(node.value):
            return node.value
        return _VARIABLE.sub(lambda match: self._variable(match[1], place), node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        result = {}
        for key, value in node.value:
            inner = (*place, str(key.value))
            repeated, self._lines[inner] = inner in self._lines, key.start_mark.line + 1
            if repeated:
                raise self._error(inner, "this key is given twice")
            blank = isinstance(value, yaml.ScalarNode) and not value.value and not value.style
            # YAML reads a value that starts with #, ! or & as a comment, a tag or an anchor.
            if value.tag.startswith("!") or (blank and key.value == "password"):
                raise self._error(inner, QUOTE_IT)
            if not blank:
                result[str(key.value)] = self._value(value, inner)
        return result

    def _variable(self, name: str, place: Place) -> str:
        if name not in os.environ:
            raise self._error(place, f"the environment variable {name} is not set")
        return os.environ[name]

    def explain(self, error: ValidationError) -> InputError:
        first = error.errors()[0]
        place, cause = first["loc"], first["msg"].removeprefix("Value error, ")
        if first["type"] == "typo":
            place = (*place, first["ctx"]["key"])
        elif first["type"] == "model_type":
            cause = "expected `key: value` lines here, with a space after each colon"
        elif first["type"] == "string_pattern_mismatch":
            cause = "give only the name, like fire.example.org" if "hostnames" in place else cause
        elif first["type"] == "less_than_equal" and "ignore" in place:
            cause = "points are fractions of the picture, from 0 to 1, not pixels"
        return self._error(place, cause[0].lower() + cause[1:] if cause[1].islower() else cause)

    def _error(self, place: Place, cause: str) -> InputError:
        if not place:
            return InputError(self._path, cause)
        known = next(place[:n] for n in range(len(place), -1, -1) if place[:n] in self._lines)
        # What stands where a key should may be a URL or a password.
        keys = [key for key in place if isinstance(key, str) and re.fullmatch(r"[\w -]{,40}", key)]
        where = [f"line {self._lines[known]}", ".".join(keys)]
        return InputError(self._path, ": ".join([*filter(None, where), cause]))
