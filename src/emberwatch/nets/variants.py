"""The networks by name."""

from collections.abc import Callable

from emberwatch.errors import EmberwatchError
from emberwatch.nets.ember import ember
from emberwatch.nets.network import Network

VARIANTS: dict[str, Callable[[int], Network]] = {"ember": ember}


def build(name: str, classes: int) -> Network:
    if name not in VARIANTS:
        raise EmberwatchError(f"no network is named {name!r}; choose from {', '.join(VARIANTS)}")
    return VARIANTS[name](classes)
