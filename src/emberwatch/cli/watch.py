"""`emberwatch watch` and `emberwatch demo`."""

import signal
import sys
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from typer import Argument

from emberwatch.cli.options import Json, Model, Size
from emberwatch.cli.output import Failures, emit, say
from emberwatch.errors import InputError


def watch(
    sources: Annotated[
        list[str], Argument(help="Stream URLs, webcams (0 or /dev/video0) or video files.")
    ],
    model: Model = None,
    size: Size = None,
    as_json: Json = False,
) -> None:
    """Watch cameras, and print an event when a fire starts, clears, or a camera fails."""
    from emberwatch.media.address import Address
    from emberwatch.pipeline.sentry import Sentry
    from emberwatch.watch import service

    failures = Failures()
    events = service.watch([Address.parse(source) for source in sources], Sentry(model, size))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(events):
        for event in events:
            if isinstance(event, InputError):
                failures.add(event)
            elif as_json:
                emit(event)
            else:
                say(_describe(event))
    failures.exit()


def _describe(event: dict[str, Any]) -> str:
    kind = event["event"]
    text = f"{event['time']}  {event['camera']}: {kind.upper() if kind == 'alarm' else kind}"
    if "incident" in event:
        text += f", incident {event['incident']}, {event['label']}, score {event['score']:.2f}"
    return f"{text}: {event['cause']}" if "cause" in event else text


def demo(model: Model = None, size: Size = None, as_json: Json = False) -> None:
    """Watch two simulated cameras, one of which catches fire, with the real model and alarm."""
    from emberwatch.media.scenes import record_garden

    print(
        "Two rendered cameras for 28 s. The woodpile burns from 3 s to 10 s; "
        "the alarm clears after 15 s of calm.",
        file=sys.stderr,
    )
    with TemporaryDirectory() as folder:
        woodpile, lawn = Path(folder, "woodpile.mp4"), Path(folder, "lawn.mp4")
        record_garden(woodpile, seconds=28, fire=(3, 10))
        record_garden(lawn, seconds=28, seed=1)
        watch([str(woodpile), str(lawn)], model, size, as_json)
