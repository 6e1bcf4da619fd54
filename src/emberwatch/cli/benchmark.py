"""`emberwatch benchmark`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from emberwatch.cli.options import Json, Model, Size
from emberwatch.cli.output import Failures, emit, say
from emberwatch.parallel import cores


def benchmark(
    videos: Annotated[
        list[str] | None,
        Argument(help="Calm recordings from your cameras.", show_default="rendered streams"),
    ] = None,
    sub_stream: Annotated[
        str | None, Option(help="A recording of their sub-stream, to pair them with.")
    ] = None,
    model: Model = None,
    size: Size = None,
    as_json: Json = False,
) -> None:
    """Say how many cameras this machine can watch."""
    from emberwatch.pipeline.pipeline import Pipeline
    from emberwatch.service.capacity import (
        QUIET_SHARE,
        STREAMS,
        Capacity,
        measure,
        paired,
        render_stream,
    )
    from emberwatch.service.worker_pool import tune_process

    tune_process()
    failures, pipeline = Failures(), Pipeline(model, size, threads=1)
    detector = pipeline.detector
    machine = {"cores": cores(), "backend": detector.backend, "device": detector.device}
    if not as_json:
        say("Cores: {cores}. The network runs on {device}, through {backend}.".format(**machine))

    def show(row: Capacity) -> None:
        if as_json:
            return emit(row._asdict() | machine)
        return say(
            f"{row.stream} ({row.width}x{row.height}): about {row.cameras} cameras, limited by "
            f"{row.limited_by}; each takes {row.quiet_ms} ms of CPU a second, "
            f"or {row.attentive_ms:.0f} while it looks closer"
        )

    rows = []
    with TemporaryDirectory() as folder:
        for name in videos or STREAMS:
            with failures.caught():
                path = name if videos else render_stream(name, Path(folder))
                rows.append(measure(name, path, pipeline))
                show(rows[-1])
    if sub_stream or not videos:
        sub = measure(sub_stream, sub_stream, pipeline) if sub_stream else rows.pop()
        for main in rows:
            show(paired(main, sub))
    if not as_json:
        note = "" if videos else " The streams are H.264 at 25 fps, with a keyframe every 2 s."
        say(f"That leaves {1 - QUIET_SHARE:.0%} of the CPU for looking closer.{note}")
    failures.exit()
