"""`emberwatch detect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from emberwatch.cli.inputs import expand
from emberwatch.cli.options import (
    Backend,
    Cluster,
    Confidence,
    Json,
    Model,
    PrivateNetwork,
    SecondLook,
    Size,
)
from emberwatch.cli.output import Failures, emit, say
from emberwatch.errors import InputError
from emberwatch.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_video
from emberwatch.memory import reuse_freed_memory
from emberwatch.parallel import cores
from emberwatch.service.cluster.scheduler_address import SchedulerAddress

if TYPE_CHECKING:
    from emberwatch.detect.files import Outcome


def detect(
    paths: Annotated[list[str], Argument(help="Pictures, videos, or folders of them.")],
    model: Model = None,
    size: Size = None,
    confidence: Confidence = None,
    tiles: Annotated[
        bool, Option("--tiles", help="Also look tile by tile, for small flames in large pictures.")
    ] = False,
    second_look: SecondLook = None,
    save: Annotated[Path | None, Option(help="Write copies with boxes to this folder.")] = None,
    backend: Backend = None,
    cluster: Cluster = None,
    private_network: PrivateNetwork = False,
    as_json: Json = False,
) -> None:
    """Find fire and smoke in pictures and videos."""
    import cv2

    from emberwatch.detect.backends import fastest_backend
    from emberwatch.detect.detector import Detector
    from emberwatch.detect.files import Job, detect_files

    failures = Failures()
    files = expand(paths, PICTURE_SUFFIXES | VIDEO_SUFFIXES, failures, skip=save)
    jobs = [Job(source, save / place if save else None) for source, place in files]
    pictures = None if any(is_video(job.source) for job in jobs) else len(jobs)
    options: dict[str, Any] = {"size": size, "confidence": confidence, "tiles": tiles}
    options["second_look"] = model is None if second_look is None else second_look
    if cluster:
        from emberwatch.service.cluster.archives import detect_on

        outcomes = detect_on(
            SchedulerAddress(cluster, private_network), jobs, model, options | {"backend": backend}
        )
    else:
        # A core for each picture wastes less than all cores on one picture does.
        side_by_side = 1 if pictures == 1 else cores()
        options["threads"] = None if pictures == 1 else 1
        if side_by_side > 1:
            cv2.setNumThreads(0)
            reuse_freed_memory()
        detector = Detector(model, backend=backend or fastest_backend(pictures), **options)
        outcomes = detect_files(jobs, detector, side_by_side)
    for job, outcome in zip(jobs, outcomes, strict=True):
        with failures.caught():
            _print(job.source, outcome, as_json)
    failures.exit()


def _print(source: str, outcome: "Outcome", as_json: bool) -> None:
    found_any = False
    for result in outcome:
        if isinstance(result, InputError):
            raise InputError(source, result.cause)
        found_any |= bool(result.detections)
        if as_json:
            emit({"source": source} | result.to_json())
        elif result.detections:
            where = f"{source} at {result.time:.2f} s" if is_video(source) else source
            boxes = (
                f"{label} {score:.2f} {[round(edge) for edge in box]}"
                for label, score, box in result.detections
            )
            say(f"{where}: {', '.join(boxes)}")
    if not as_json and not found_any:
        say(f"{source}: nothing found")
