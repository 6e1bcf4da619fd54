"""The ways to reach people. Each is a module here, named after its key in the settings."""

import logging
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import NamedTuple

from emberwatch.config.settings import NotifierSettings
from emberwatch.panel.changes import SiteEvent

TIMEOUT_SECONDS = 10.0

# These libraries log the URLs that they are given, tokens and all.
for _library in ("apprise", "httpx", "httpcore", "urllib3"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class DeliveryError(Exception):
    """Its text is our own, and holds no part of a URL."""


class Indicators(NamedTuple):
    """A camera's state, for notifiers that show states as well as events."""

    alarm: bool
    fault: bool
    seeing: bool


class Notifier:
    def send(self, event: SiteEvent, picture: bytes | None) -> None:
        """Return once it has been accepted, or raise `DeliveryError`."""
        raise NotImplementedError

    def start(self, acknowledge: Callable[[str], None] | None) -> None:
        """`acknowledge` takes a camera's name. Without it, this is only a trial."""

    def show(self, cameras: Mapping[str, Indicators], service_fault: bool) -> None:
        """Called often. It must not block."""

    def close(self) -> None:
        """It must not take long."""


def make_notifier(settings: NotifierSettings) -> Notifier:
    return import_module(f"{__name__}.{settings.kind}").make(settings)
