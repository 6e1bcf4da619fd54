"""The ways to reach people. Each is a module here, named after its key in the settings."""

import logging
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import NamedTuple

from emberwatch.config.settings import NotifierSettings
from emberwatch.panel.changes import SiteEvent

TIMEOUT_SECONDS = 10.0

# These libraries log the URLs that they are given, tokens and all.
for _library in ("apprise", "httpx", "httpcore", "urllib3", "pymodbus"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class DeliveryError(Exception):
    """Its text is our own, and holds no part of a URL."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Indicators(NamedTuple):
    """A camera's state."""

    alarm: bool
    fault: bool
    seeing: bool
    id: str


class Shown(NamedTuple):
    """The site's state, for notifiers that show states as well as events."""

    cameras: Mapping[str, Indicators]
    alarm: bool
    fault: bool


Acknowledge = Callable[[str | None], None]
"""Takes a camera's name, or `None` for the whole site."""


class Notifier:
    @property
    def failure(self) -> str | None:
        """Why a message would fail now, where that is known without sending one."""
        return None

    def send(self, event: SiteEvent, picture: bytes | None) -> None:
        """Return once it has been accepted, or raise `DeliveryError`."""
        raise NotImplementedError

    def start(self, acknowledge: Acknowledge | None) -> None:
        """Without `acknowledge`, this is only a trial."""

    def show(self, site: Shown) -> None:
        """Called often. It must not block."""

    def close(self) -> None:
        """It must not take long."""


def make_notifier(settings: NotifierSettings) -> Notifier:
    return import_module(f"{__name__}.{settings.kind}").make(settings)
