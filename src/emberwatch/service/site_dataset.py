"""Incidents that people marked, as a YOLO dataset."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from emberwatch.datasets.formats import write_dataset
from emberwatch.datasets.samples import Sample, Splits
from emberwatch.detections import Detection, Detections
from emberwatch.errors import InputError
from emberwatch.media.clip_recorder import BEFORE_SECONDS
from emberwatch.media.clips import keyframes
from emberwatch.media.pictures import to_jpeg
from emberwatch.media.scaling import shrink
from emberwatch.panel.record import Record
from emberwatch.service.site import Site
from emberwatch.storage.search import Filter, search_all

MAX_INCIDENTS = 2000
_HELD_OUT_ONE_IN = 4
_CLIP_FRAMES = 4


def marked_incidents(site: Site, wanted: Filter) -> list[Record]:
    """Oldest first. A drill's flame is rendered, and must not be learned from."""
    marked: list[Record] = []
    for verdict in ("false", "real"):
        if wanted.verdict not in (None, verdict):
            continue
        for page in search_all(site.store, wanted.model_copy(update={"verdict": verdict})):
            marked += [record for record in page if not record.drill]
            if len(marked) > MAX_INCIDENTS:
                cause = (
                    f"a dataset may have at most {MAX_INCIDENTS:,} incidents; narrow the filters"
                )
                raise InputError("dataset", cause)
    return sorted(marked, key=lambda record: record.id)


def pack_site_dataset(
    site: Site, marked: list[Record], classes: tuple[str, ...], scratch: Path
) -> Path | None:
    """A ZIP file in `scratch`, if they have pictures. An incident's frames stay in one split."""
    splits: Splits = {}
    for verdict in ("false", "real"):
        for number, record in enumerate(each for each in marked if each.verdict == verdict):
            boxes = [Detection(*box) for box in record.frame_boxes if box[0] in classes]
            truth = Detections.of(boxes if verdict == "real" else [], classes)
            split = "test" if number % _HELD_OUT_ONE_IN == 1 else "train"
            for index, jpeg in enumerate(_frames(site, record)):
                path = scratch / f"incident-{record.id}_{index}.jpg"
                path.write_bytes(jpeg)
                sample = Sample(path, truth, frozenset(classes), model_labelled=verdict == "real")
                splits.setdefault(split, []).append(sample)
    if not splits:
        return None
    write_dataset(splits, scratch / "site")
    return Path(shutil.make_archive(str(scratch / "site"), "zip", scratch / "site"))


def _frames(site: Site, record: Record) -> Iterator[bytes]:
    if frame := site.files.read(record.token, "frame.jpg"):
        yield frame
    if record.verdict != "false":
        return
    # Only up to the alarm: whoever called it false may not have watched the clip to its end.
    until = BEFORE_SECONDS + record.alarm - record.start
    for picture in keyframes(site.files.path(record.token, "clip.mkv"), 0, until, _CLIP_FRAMES):
        yield to_jpeg(shrink(picture.pixels(), 1280), quality=92)
