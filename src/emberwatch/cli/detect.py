"""`emberwatch detect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emberwatch.cli.inputs import expand
from emberwatch.cli.options import Backend, Confidence, Json, Model, Size
from emberwatch.cli.output import Failures, emit, say


def detect(
    paths: Annotated[list[str], Argument(help="Pictures, videos, or folders of them.")],
    model: Model = None,
    size: Size = None,
    confidence: Confidence = None,
    save: Annotated[Path | None, Option(help="Write copies with boxes to this folder.")] = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Find fire and smoke in pictures and videos."""
    from emberwatch.detect.backends import fastest_backend
    from emberwatch.detect.detector import Detector
    from emberwatch.detect.files import detect_file
    from emberwatch.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_video

    failures = Failures()
    files = expand(paths, PICTURE_SUFFIXES | VIDEO_SUFFIXES, failures, skip=save)
    only_pictures = not any(is_video(source) for source, _ in files)
    backend = backend or fastest_backend(len(files) if only_pictures else None)
    detector = Detector(model, size=size, confidence=confidence, backend=backend)
    for source, place in files:
        with failures.caught():
            video, found_any = is_video(source), False
            for result in detect_file(source, detector, save / place if save else None):
                found_any |= bool(result.detections)
                if as_json:
                    emit({"source": source} | result.to_json())
                elif result.detections:
                    where = f"{source} at {result.time:.2f} s" if video else source
                    boxes = (
                        f"{label} {score:.2f} {[round(edge) for edge in box]}"
                        for label, score, box in result.detections
                    )
                    say(f"{where}: {', '.join(boxes)}")
            if not as_json and not found_any:
                say(f"{source}: nothing found")
    failures.exit()
