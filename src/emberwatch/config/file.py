"""The YAML file. No message quotes a value from it, as any value may be a password."""

import os
import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import SecretStr, ValidationError

from emberwatch.config.settings import Settings
from emberwatch.errors import InputError, require_file

TEMPLATE = Path(__file__).with_name("template.yaml")
_MAX_BYTES = 1_000_000
_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_QUOTE_IT = "put the value in 'single quotes'"

Place = tuple[str | int, ...]


def read_settings(path: Path) -> Settings:
    """Paths in the file are relative to the file."""
    require_file(path)
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(path, "a settings file may have at most 1 MB")
    reader = _Reader(path)
    try:
        settings = Settings.model_validate(reader.read())
    except ValidationError as error:
        raise reader.explain(error) from None
    settings.data_dir = path.parent / settings.data_dir.expanduser()
    settings.model = settings.model and path.parent / settings.model.expanduser()
    if tls := settings.tls:
        tls.certificate, tls.key = path.parent / tls.certificate, path.parent / tls.key
    for camera in settings.cameras:
        if not (address := camera.address()).live:
            camera.url = SecretStr(str(path.parent / Path(address.shown).expanduser()))
    return settings


class _Reader:
    """Values stay text until pydantic knows their type, so 012345 and `no` mean what they say."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Place, int] = {}
        self._budget = 200_000

    def read(self) -> Any:
        try:
            root = yaml.compose(self._path.read_bytes(), yaml.BaseLoader)
            return self._value(root, ()) if root else {}
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = f"if a value has a special character, {_QUOTE_IT}"
            if r"'\t'" in (error.problem or ""):
                cause = "it has a tab; use spaces"
            raise InputError(self._path, f"line {line}: not valid YAML; {cause}") from None
        except yaml.YAMLError:
            raise InputError(self._path, "this is not UTF-8 text; save it as that") from None
        except RecursionError:
            raise InputError(self._path, "it is nested too deeply") from None

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._budget -= 1
        if self._budget < 0:
            raise InputError(self._path, "its aliases expand to too much")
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
                raise self._error(inner, _QUOTE_IT)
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
