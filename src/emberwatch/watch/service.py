"""Several cameras, each in a thread, into one stream of events."""

from collections.abc import Generator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import count
from queue import SimpleQueue
from threading import Event, Thread
from time import monotonic
from typing import Any

from emberwatch.errors import InputError
from emberwatch.media.address import Address
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.camera import Camera

_STOP_SECONDS = 3.0


def unique_names(addresses: Sequence[Address]) -> list[str]:
    names: list[str] = []
    for address in addresses:
        numbered = (f"{address.name}-{n}" if n > 1 else address.name for n in count(1))
        names.append(next(name for name in numbered if name not in names))
    return names


def watch(
    addresses: Sequence[Address], sentry: Sentry
) -> Generator[dict[str, Any] | InputError, None, None]:
    """Events as they happen, and an error for each file that could not be played to its end."""
    queue: SimpleQueue[dict[str, Any] | InputError | None] = SimpleQueue()
    numbers, stop = count(1), Event()

    def report(camera: str, event: str, **details: Any) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        queue.put({"event": event, "camera": camera, **details, "time": now})

    def run(name: str, address: Address) -> None:
        try:
            Camera(address, sentry, partial(report, name), numbers, stop).run()
        except Exception as error:
            queue.put(error if isinstance(error, InputError) else InputError(address.shown, error))
        queue.put(None)

    threads = [
        Thread(target=run, args=(name, address), name=name, daemon=True)
        for name, address in zip(unique_names(addresses), addresses, strict=True)
    ]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            yield from iter(queue.get, None)
    finally:
        stop.set()
        deadline = monotonic() + _STOP_SECONDS
        for thread in threads:
            if thread.is_alive():
                thread.join(max(0, deadline - monotonic()))
