"""`emberwatch.watch`: the alarm, in a program of one's own."""

import atexit
from collections.abc import Generator
from contextlib import ExitStack
from os import PathLike, fspath
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

from pydantic import ValidationError

from emberwatch.config.settings import Settings
from emberwatch.errors import EmberwatchError, InputError, require_type
from emberwatch.panel.changes import SiteEvent
from emberwatch.service.service import Service


def watch(
    *cameras: str | PathLike[str] | int | dict[str, Any], **settings: Any
) -> Generator[SiteEvent, None, None]:
    """The events of `emberwatch watch --json`, as they happen. There is no console.

    Args:
        cameras: Each is a URL, a video file, a webcam's number, or a camera's settings.
        settings: Any other keys of the settings file. Without `data_dir`, nothing is kept.

    It ends when every camera is a file that has ended, and raises if one could not be read.
    """
    for camera in cameras:
        require_type("cameras", camera, "URLs, paths or dicts", str, PathLike, int, dict)
    if not cameras:
        raise EmberwatchError("give at least one camera")
    plain = [fspath(c) if isinstance(c, PathLike) else c for c in cameras]
    try:
        listed = [each if isinstance(each, dict) else str(each) for each in plain]
        checked = Settings.model_validate(settings | {"cameras": listed})
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, filter(None, (*first["loc"], first.get("ctx", {}).get("key")))))
        raise InputError(place or "settings", first["msg"].removeprefix("Value error, ")) from None
    return _events(checked)


def _events(settings: Settings) -> Generator[SiteEvent, None, None]:
    news: SimpleQueue[SiteEvent | list[InputError] | Exception] = SimpleQueue()

    def run() -> None:
        try:
            news.put(service.run())
        except Exception as error:
            news.put(error)

    with ExitStack() as stack:
        if "data_dir" not in settings.model_fields_set:
            settings.data_dir = Path(stack.enter_context(TemporaryDirectory()))
        service, thread = Service(settings), Thread(target=run, name="emberwatch", daemon=True)
        service.site.event_log.listeners.append(news.put)
        service.start()
        thread.start()
        stack.callback(thread.join)
        stack.callback(service.ask_to_stop)
        atexit.register(stack.close)  # For a program that ends while it still holds the generator.
        stack.callback(atexit.unregister, stack.close)
        while isinstance(item := news.get(), dict):
            yield item
    for error in item if isinstance(item, list) else [item]:
        raise error
