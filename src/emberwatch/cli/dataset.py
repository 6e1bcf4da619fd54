"""`emberwatch dataset`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from emberwatch.cli.inputs import expand
from emberwatch.cli.options import Confidence, Json, Model, Size
from emberwatch.cli.output import Failures, emit, say

app = Typer(help="Prepare labelled pictures.", no_args_is_help=True, rich_markup_mode=None)

Source = Annotated[Path, Argument(help="A YOLO, COCO or VOC dataset. It is not changed.")]
NewFolder = Annotated[Path, Option(help="A new folder.")]
_TWINS_LISTED = 10


@app.command()
def frames(
    videos: Annotated[list[str], Argument(help="Videos, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for the pictures.")],
    every: Annotated[float, Option("--every", "--interval", min=0.001, help="In seconds.")] = 1.0,
) -> None:
    """Take frames from videos at an interval, leaving out near-duplicates."""
    from emberwatch.datasets.frames import extract_frames
    from emberwatch.media.files import VIDEO_SUFFIXES

    failures = Failures()
    for source, _ in expand(videos, VIDEO_SUFFIXES, failures):
        with failures.caught():
            kept = Counter(path is not None for path in extract_frames(source, out, every))
            say(f"{source}: kept {kept[True]} frames, dropped {kept[False]} near-duplicates")
    failures.exit()


@app.command()
def prelabel(
    path: Annotated[Path, Argument(help="A YOLO dataset, or a folder of pictures.")],
    model: Model = None,
    size: Size = None,
    confidence: Confidence = None,
) -> None:
    """Write YOLO labels with a model, marked as model-labelled. A person's are left alone."""
    from emberwatch.datasets.prelabel import Prelabeller
    from emberwatch.detect.detector import Detector

    labeller = Prelabeller(path, Detector(model, size=size, confidence=confidence))
    failures, written = Failures(), Counter[bool]()
    for picture in labeller.pictures:
        with failures.caught():
            written[labeller.label(picture)] += 1
    say(f"Model-labelled {written[True]} pictures; left {written[False]} with a person's labels")
    failures.exit()


@app.command()
def split(
    source: Source,
    out: NewFolder,
    ratios: Annotated[str, Option(help="train:val:test, such as 65:15:20.")] = "8:1:1",
    seed: int = 0,
) -> None:
    """Copy a dataset into new splits, keeping near-duplicates on one side."""
    from emberwatch.datasets import splitting
    from emberwatch.datasets.formats import read_dataset, write_dataset

    shares = splitting.parse_ratios(ratios)
    samples = {s.path: s for samples in read_dataset(source).values() for s in samples}
    splits = splitting.split(list(samples.values()), shares, seed)
    write_dataset(splits, out)
    say(f"Wrote {out}: " + ", ".join(f"{len(found)} {name}" for name, found in splits.items()))


@app.command()
def check(
    path: Annotated[Path, Argument(help="A YOLO, COCO or VOC dataset.")],
    sheet: Annotated[Path, Option(help="Where the contact sheet goes.")] = Path("runs/check.png"),
    as_json: Json = False,
) -> None:
    """Report counts, box sizes, broken rows and twins across splits. Fails if any is broken."""
    from emberwatch.datasets.checking import check as check_dataset

    findings, failures = check_dataset(path, sheet), Failures()
    for error in findings.broken:
        failures.add(error)
    if as_json:
        broken = list(map(str, findings.broken))
        emit({"splits": findings.counts, "broken": broken, "twins": findings.twins})
        failures.exit()
    for name, counts in findings.counts.items():
        boxes, sizes = (
            ", ".join(f"{count} {kind}" for kind, count in counts[key].items())
            for key in ("boxes", "box_sizes")
        )
        say(
            f"{name}: {counts['pictures']} pictures, {counts['without_boxes']} without boxes, "
            f"{counts['model_labelled']} model-labelled; boxes: {boxes} ({sizes})"
        )
    say(f"{len(findings.broken)} broken; {len(findings.twins)} groups of twins across splits")
    for group in findings.twins[:_TWINS_LISTED]:
        say(f"  {group[0]} and {group[-1]}" + f", of {len(group)}" * (len(group) > 2))
    say(f"The contact sheet is {sheet}")
    failures.exit()


@app.command()
def convert(
    source: Source, to: Annotated[str, Option(help="yolo, coco or voc.")], out: NewFolder
) -> None:
    """Copy a dataset into another format."""
    from emberwatch.datasets.formats import read_dataset, write_dataset

    splits = read_dataset(source)
    write_dataset(splits, out, to.lower())
    say(f"Wrote {sum(map(len, splits.values()))} pictures to {out}")
