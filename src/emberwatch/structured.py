"""Reading YAML, JSON and XML that may come from anywhere, within stated limits."""

import json
from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from emberwatch.errors import InputError

MAX_YAML_BYTES = 1_000_000
MAX_YAML_VALUES = 200_000
MAX_JSON_BYTES = 500_000_000
MAX_XML_BYTES = 1_000_000
QUOTE_IT = "put the value in 'single quotes'"


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            # A device or a pipe has no size.
            if path.stat().st_size <= limit and len(content := file.read(limit + 1)) <= limit:
                return content
    except OSError as error:
        raise InputError(path, error) from None
    raise InputError(path, f"a file of this kind may have at most {limit // 10**6} MB")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path, MAX_JSON_BYTES))
    except RecursionError:
        raise InputError(path, "it is nested too deeply") from None
    except ValueError as error:
        raise InputError(path, f"not valid JSON: {error}") from None


def parse_xml(source: str | PathLike[str], content: bytes) -> ElementTree.Element:
    """Entities, which can expand without limit, are refused."""
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise InputError(source, "XML that declares entities is not read")
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(source, f"not valid XML: {error}") from None


def compose_yaml(source: str | PathLike[str], content: bytes) -> yaml.Node | None:
    """Its values stay text. No message quotes any, as they may be passwords."""
    return _checked(source, content, yaml.BaseLoader)


def load_yaml(source: str | PathLike[str], content: bytes) -> Any:
    """With merge keys, numbers and truth values."""
    if (root := _checked(source, content, yaml.SafeLoader)) is None:
        return None
    try:
        return yaml.SafeLoader("").construct_document(root)
    except (yaml.YAMLError, ValueError):
        raise InputError(source, f"it has a tag or a value that is not known; {QUOTE_IT}") from None


def _checked(source: str | PathLike[str], content: bytes, loader: Any) -> yaml.Node | None:
    if len(content) > MAX_YAML_BYTES:
        raise InputError(source, "a YAML file may have at most 1 MB")
    try:
        root = yaml.compose(content, loader)
        if root and _count(root, {}) > MAX_YAML_VALUES:
            raise InputError(
                source, f"its aliases expand to too much: over {MAX_YAML_VALUES:,} values"
            )
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"if a value has a special character, {QUOTE_IT}"
        if r"'\t'" in (error.problem or ""):
            cause = "it has a tab; use spaces"
        raise InputError(source, f"line {line}: not valid YAML; {cause}") from None
    except yaml.YAMLError:
        raise InputError(source, "this is not UTF-8 text; save it as that") from None
    except RecursionError:
        raise InputError(source, "it is nested too deeply") from None
    return root


def _count(node: yaml.Node, counted: dict[int, int]) -> int:
    if id(node) not in counted:
        inner = node.value if isinstance(node, yaml.CollectionNode) else []
        if isinstance(node, yaml.MappingNode):
            inner = [each for pair in inner for each in pair]
        counted[id(node)] = 1 + sum(_count(each, counted) for each in inner)
    return counted[id(node)]
