"""`emberwatch watch` and `emberwatch demo`."""

import atexit
import os
import signal
from contextlib import suppress
from pathlib import Path
from queue import Full, Queue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from emberwatch.cli.options import (
    Cluster,
    DataDir,
    Host,
    Json,
    Model,
    Port,
    PrivateNetwork,
    Size,
    Sources,
)
from emberwatch.cli.output import Failures, emit, remark, say
from emberwatch.cli.site import load_settings
from emberwatch.service.cluster.scheduler_address import SchedulerAddress

if TYPE_CHECKING:
    from emberwatch.config.settings import Settings

_UNPRINTED_EVENTS = 10_000


def watch(
    sources: Sources = None,
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    model: Model = None,
    size: Size = None,
    cluster: Cluster = None,
    private_network: PrivateNetwork = False,
    no_tls: Annotated[
        bool, Option("--no-tls", help="Serve plain HTTP on any host, for a proxy.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Watch cameras, store incidents, notify people, and serve the console."""
    options = {"data_dir": data_dir, "host": host, "port": port, "model": model, "size": size}
    _serve(
        load_settings(sources, tls=False if no_tls else None, **options),
        as_json,
        cluster,
        private_network,
    )


def demo(
    seconds: Annotated[
        float | None, Option(min=0, help="Stop after this long.", show_default="until Ctrl-C")
    ] = None,
    data_dir: Annotated[Path | None, Option(show_default="a temporary folder")] = None,
    host: Host = None,
    port: Port = None,
    model: Model = None,
    size: Size = None,
    cluster: Cluster = None,
    private_network: PrivateNetwork = False,
    as_json: Json = False,
) -> None:
    """Run the whole service on simulated cameras, one of which catches fire."""
    from emberwatch.media.scenes import record_garden

    remark("Rendering three cameras. The woodpile burns for 12 s in every 36 s.")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.mp4") for name in ("woodpile", "lawn", "orchard")]
        for seed, path in enumerate(paths):
            record_garden(path, 6 if seed else 36, None if seed else (4, 16), seed)
        options = {"host": host, "port": port, "model": model, "size": size}
        data_dir = data_dir or Path(folder, "data")
        settings = load_settings(list(map(str, paths)), data_dir=data_dir, **options)
        for camera in settings.cameras[: len(paths)]:
            camera.looping()
        _serve(settings, as_json, cluster, private_network, seconds)


def _serve(
    settings: "Settings",
    as_json: bool,
    cluster: str | None,
    private_network: bool,
    seconds: float | None = None,
) -> None:
    from emberwatch.config.warnings import warnings_of
    from emberwatch.console.server import Console
    from emberwatch.service.service import Service
    from emberwatch.service.worker_pool import tune_process

    tune_process()
    service = Service(settings, SchedulerAddress(cluster, private_network) if cluster else None)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: service.ask_to_stop())
    console = Console(service)
    remark(f"The console is at {console.url}")
    if console.fingerprint:
        remark(f"Browsers will ask about its own certificate, SHA-256 {console.fingerprint}")
    for warning in warnings_of(settings.notifiers, settings.cameras):
        remark(f"{warning}.")
    # A terminal or a pipe that is not being read must not hold up an alarm.
    events: Queue[dict[str, Any] | None] = Queue(_UNPRINTED_EVENTS)
    printer = Thread(target=_print, args=(events, as_json), daemon=True)
    service.site.event_log.listeners.append(events.put_nowait)
    printer.start()
    service.start()
    console.start()
    errors, failures = service.run(seconds), Failures()
    console.stop()
    with suppress(Full):
        events.put_nowait(None)
    printer.join(0.5)
    for error in errors:
        failures.add(error)
    # Python's own way out aborts if a camera's thread is still inside a native library.
    atexit.register(os._exit, int(bool(errors)))
    failures.exit()


def _print(events: Queue[dict[str, Any] | None], as_json: bool) -> None:
    for event in iter(events.get, None):
        with suppress(OSError):
            emit(event) if as_json else say(_describe(event))


def _describe(event: dict[str, Any]) -> str:
    kind = event["event"].upper() if event["event"] == "alarm" else event["event"]
    text = f"{event['time']}  {event['camera'] or 'service'}: {kind}"
    text += "".join(f" ({mark})" for mark in ("drill", "silenced", "unanswered") if event.get(mark))
    if "label" in event:
        text += f", incident {event['incident']}, {event['label']}, score {event['score']:.2f}"
    if "result" in event:
        text += f" {event['result']}"
    if "by" in event:
        text += f", by {event['by']}"
    return f"{text}: {event['cause']}" if "cause" in event else text
