"""Pascal VOC datasets. Their boxes count pixels from 1 and include both ends."""

import shutil
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from emberwatch.datasets.samples import (
    SPLITS,
    Sample,
    Splits,
    class_name,
    classes_of,
    file_names,
    labelled_box,
    split_in,
)
from emberwatch.datasets.yolo_labels import read_text
from emberwatch.detections import Detection, Detections
from emberwatch.errors import InputError
from emberwatch.media.files import PICTURE_SUFFIXES, media_files
from emberwatch.media.pictures import read_picture
from emberwatch.structured import MAX_XML_BYTES, parse_xml, read_bytes

_EDGES = ("xmin", "ymin", "xmax", "ymax")
_BY_MODEL = "model-labelled"


def annotation_files(root: Path) -> list[Path]:
    return media_files(root, {".xml"})


def _lines(path: Path) -> list[str]:
    return (
        [line.strip() for line in read_text(path).splitlines() if line.strip()]
        if path.exists()
        else []
    )


def read(root: Path) -> Splits:
    listed = {stem: s for s in SPLITS for stem in _lines(root / "ImageSets" / "Main" / f"{s}.txt")}
    pictures = {(path.parent, path.stem): path for path in media_files(root, PICTURE_SUFFIXES)}
    parsed = {file: _parse(file) for file in annotation_files(root)}
    seen = sorted({box.label for boxes, _ in parsed.values() for box in boxes})
    classes = tuple(dict.fromkeys([*map(class_name, _lines(root / "labels.txt")), *seen]))
    splits = defaultdict(list)
    for file, (boxes, by_model) in parsed.items():
        folders = file.parent, file.parent.parent / "JPEGImages", file.parent.parent / "images"
        picture = next(filter(None, (pictures.get((f, file.stem)) for f in folders)), None)
        if picture is None:
            raise InputError(file, "no picture of the same name was found")
        split = listed.get(file.stem) or split_in(str(file.parent.relative_to(root))) or "train"
        splits[split].append(
            Sample(picture, Detections.of(boxes, classes), frozenset(classes), by_model)
        )
    return dict(splits)


def _parse(file: Path) -> tuple[list[Detection], bool]:
    def text(element: Element, path: str) -> str:
        if not (found := element.findtext(path)):
            raise ValueError(f"<{path}> is missing")
        return found

    document, boxes = parse_xml(file, read_bytes(file, MAX_XML_BYTES)), []
    try:
        width, height = (float(text(document, f"size/{side}")) for side in ("width", "height"))
        for item in document.findall("object"):
            x1, y1, x2, y2 = (float(text(item, f"bndbox/{edge}")) for edge in _EDGES)
            box = (x1 - 1) / width, (y1 - 1) / height, x2 / width, y2 / height
            boxes.append(labelled_box(class_name(text(item, "name")), box))
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(file, f"not a valid VOC annotation: {error}") from None
    return boxes, document.findtext("source/annotation") == _BY_MODEL


def _add(parent: Element, tag: str, **children: object) -> Element:
    element = SubElement(parent, tag)
    for name, value in children.items():
        SubElement(element, name).text = str(value)
    return element


def write(splits: Splits, root: Path) -> None:
    for folder in ("Annotations", "JPEGImages", "ImageSets/Main"):
        (root / folder).mkdir(parents=True)
    (root / "labels.txt").write_text(
        "".join(f"{n}\n" for n in classes_of(splits)), encoding="utf-8"
    )
    names = file_names(splits)
    for split, samples in splits.items():
        stems = [Path(names[sample]).stem for sample in samples]
        listing = "".join(f"{stem}\n" for stem in stems)
        (root / "ImageSets" / "Main" / f"{split}.txt").write_text(listing, encoding="utf-8")
        for sample, stem in zip(samples, stems, strict=True):
            shutil.copyfile(sample.path, root / "JPEGImages" / names[sample])
            document = ElementTree.ElementTree(_describe(sample, names[sample]))
            ElementTree.indent(document)
            document.write(root / "Annotations" / f"{stem}.xml", encoding="utf-8")


def _describe(sample: Sample, name: str) -> Element:
    height, width = read_picture(sample.path).shape[:2]
    document = Element("annotation")
    SubElement(document, "filename").text = name
    if sample.model_labelled:
        _add(document, "source", annotation=_BY_MODEL)
    _add(document, "size", width=width, height=height, depth=3)
    for label, _, box in sample.truth.scaled(width, height):
        x1, y1, x2, y2 = map(round, box)
        x1, y1 = min(x1 + 1, width), min(y1 + 1, height)
        edges = dict(zip(_EDGES, (x1, y1, max(x1, x2), max(y1, y2)), strict=True))
        _add(_add(document, "object", name=label, difficult=0), "bndbox", **edges)
    return document
