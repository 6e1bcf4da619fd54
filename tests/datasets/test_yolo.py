import numpy as np
import pytest
from support import CLASSES, shapes_dataset

from emberwatch.datasets.formats import load_split, merged_classes
from emberwatch.errors import InputError


def first_truth(root, text):
    (root / "train/labels/0.txt").write_bytes(text)
    return load_split([root], "train", CLASSES)[0].truth


def test_sets_are_merged_by_class_name(tmp_path):
    both = shapes_dataset(tmp_path / "both", ("smoke", "fire"))
    fire = shapes_dataset(tmp_path / "fire", ("fire",))
    (fire / "data.yaml").write_text("train: train/images\nnames: {0: Flame}\n")
    assert merged_classes([both, fire]) == CLASSES
    samples = load_split([both, fire], "train", CLASSES)
    for full, partial in zip(samples[:8], samples[8:], strict=True):
        assert [row for row in full.truth if row.label == "fire"] == list(partial.truth)
        assert (full.labelled, partial.labelled) == ({"fire", "smoke"}, {"fire"})
    assert len(load_split([both, fire], "val", CLASSES)) == 4


@pytest.mark.parametrize(
    "text",
    [
        b"1 0.5 0.25 0.2 0.5",
        b"\xef\xbb\xbf1 0.5 0.25 0.2 0.5\r\n\r\n",
        b"1.0\t.5\t.25\t.2\t.5\n1 0.5 0.25 0.2 0.5\n",
        b"1 0.5 0.24 0.2 0.52\n",
        b"1 0.4 0 0.6 0.1 0.5 0.5\n",
    ],
)
def test_rows_as_people_save_them(tmp_path, text):
    truth = first_truth(shapes_dataset(tmp_path), text)
    assert truth.labels == ["smoke"]
    np.testing.assert_allclose(truth.boxes, [[0.4, 0, 0.6, 0.5]], atol=1e-6)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"0 320 240 50 60", "not pixels"),
        (b"2 .5 .5 .1 .1", "class 2"),
        (b"0 .5 .5 .1", "expected"),
        (b"0 nan .5 .1 .1", "expected"),
        (b"0 0,5 0,5 0,1 0,1", "0,5"),
        (b"0 .5 .5 0 .1", "no area"),
    ],
)
def test_a_bad_row_is_named_with_its_file_line_and_cause(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"0\.txt: line 2: .*{cause}"):
        first_truth(shapes_dataset(tmp_path), b"0 .5 .5 .1 .1\n" + row)


@pytest.mark.parametrize(
    "train", ["../train/images", r"train\images", "train", "[train/images]", "./train/images/"]
)
def test_ways_of_naming_a_folder(tmp_path, train):
    root = shapes_dataset(tmp_path / "set")
    clean = load_split([root], "train", CLASSES)
    (root / "data.yaml").write_text(f"train: {train}\nnames: [fire, smoke]\n")
    assert [list(s.truth) for s in load_split([root], "train", CLASSES)] == [
        list(s.truth) for s in clean
    ]


def test_a_missing_label_folder_is_not_taken_for_background(tmp_path):
    (shapes_dataset(tmp_path) / "train/labels").rename(tmp_path / "train/annotations")
    with pytest.raises(InputError, match="no label files"):
        load_split([tmp_path], "train", CLASSES)


def rearranged(root, form):
    """The same dataset in another of the forms that people bring. Returns its data.yaml."""
    names = "names: [fire, smoke]\n"
    if form == "roboflow":
        (root / "val").rename(root / "valid")
        return f"train: ../train/images\nval: ../valid/images\nnc: 2\n{names}"
    if form == "images first":
        for kind in ("images", "labels"):
            (root / kind).mkdir()
            (root / "val" / kind).rename(root / kind / "val")
        return f"path: .\nval: images/val\n{names}"
    if form == "list":
        lines = "".join(f".\\val\\images\\{number}.png\r\n\r\n" for number in (0, 1, 2, 3, 3))
        (root / "val.txt").write_text(lines, "utf-8-sig")
        return f"val: val.txt\n{names}"
    if form == "windows":
        for label in list((root / "val/labels").iterdir()):
            label.rename(label.with_suffix(".TXT"))
        for kind in ("images", "labels"):
            (root / "val" / kind).rename(root / "val" / kind.title())
        return f"\ufeffpath: C:\\Users\\me\\set\r\nvalid: val\\Images\r\n{names}"
    if form == "names":
        return "val: val/images\nnames: {1: SMOKE, 0: Flame}\n"
    return f"val: val/images\ndownload: open('{root}/ran', 'w')\n{names}"


@pytest.mark.parametrize(
    "form", ["roboflow", "images first", "list", "windows", "names", "download"]
)
def test_layouts_give_the_same_boxes_and_are_left_as_they_are(tmp_path, form):
    clean = [list(s.truth) for s in load_split([shapes_dataset(tmp_path)], "val", CLASSES)]
    (tmp_path / "data.yaml").write_text(rearranged(tmp_path, form), "utf-8")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert [list(s.truth) for s in load_split([tmp_path], "val", CLASSES)] == clean
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_listed_picture_that_is_missing_and_text_that_is_not_utf8_are_named(tmp_path):
    (shapes_dataset(tmp_path) / "data.yaml").write_text("val: val.txt\nnames: [fire, smoke]\n")
    (tmp_path / "val.txt").write_text("val/images/0.png\nval/images/99.png\n")
    with pytest.raises(InputError, match=r"val\.txt: line 2: .*99\.png was not found"):
        load_split([tmp_path], "val", CLASSES)
    (tmp_path / "val.txt").write_text("val/images/0.png", "utf-16")
    with pytest.raises(InputError, match=r"val\.txt: this is not UTF-8"):
        load_split([tmp_path], "val", CLASSES)
