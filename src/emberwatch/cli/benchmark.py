"""`emberwatch benchmark`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument

from emberwatch.cli.options import Json, Model, Size
from emberwatch.cli.output import Failures, emit, say
from emberwatch.parallel import cores


def benchmark(
    videos: Annotated[
        list[str] | None,
        Argument(help="Calm recordings from your cameras.", show_default="rendered streams"),
    ] = None,
    model: Model = None,
    size: Size = None,
    as_json: Json = False,
) -> None:
    """Say how many cameras this machine can watch."""
    from emberwatch.pipeline.pipeline import Pipeline
    from emberwatch.service.capacity import QUIET_SHARE, STREAMS, measure, render_stream

    failures, pipeline = Failures(), Pipeline(model, size, threads=1)
    detector = pipeline.detector
    machine = {"cores": cores(), "backend": detector.backend, "device": detector.device}
    if not as_json:
        say("Cores: {cores}. The network runs on {device}, through {backend}.".format(**machine))
    with TemporaryDirectory() as folder:
        for name in videos or STREAMS:
            with failures.caught():
                row = measure(name, name if videos else render_stream(name, Path(folder)), pipeline)
                if as_json:
                    emit(row._asdict() | machine)
                    continue
                say(
                    f"{name} ({row.width}x{row.height}): about {row.cameras} cameras, limited by "
                    f"{row.limited_by}; each takes {row.quiet_ms} ms of CPU a second, "
                    f"or {row.attentive_ms:.0f} while it looks closer"
                )
    if not as_json:
        note = "" if videos else " The streams are H.264 at 25 fps, with a keyframe every 2 s."
        say(f"That leaves {1 - QUIET_SHARE:.0%} of the CPU for looking closer.{note}")
    failures.exit()
