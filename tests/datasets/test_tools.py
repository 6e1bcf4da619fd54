import json
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import encode, run, shapes_dataset

from emberwatch.datasets.formats import read_dataset, write_dataset
from emberwatch.datasets.frames import extract_frames
from emberwatch.datasets.splitting import parse_ratios
from emberwatch.datasets.twins import fingerprint, twin_groups
from emberwatch.datasets.yolo_labels import write_labels
from emberwatch.errors import EmberwatchError
from emberwatch.media.scenes import garden


def scene(seed):
    coarse = np.random.default_rng(seed).integers(0, 255, (9, 12, 3), np.uint8)
    return cv2.resize(coarse, (160, 120), interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize("format", ["coco", "voc"])
def test_converting_there_and_back_keeps_splits_boxes_order_and_marks(tmp_path, format):
    source = shapes_dataset(tmp_path / "a", ("smoke", "fire"), train=8, val=3, test=2)
    marked = read_dataset(source)["train"][0].truth
    write_labels(source / "train/labels/0.txt", marked, marked.classes, by_model=True)
    for arguments in (("a", format, "b"), ("b", "yolo", "c")):
        start, to, out = arguments
        assert (
            run("dataset", "convert", start, "--to", to, "--out", out, cwd=tmp_path).returncode == 0
        )
    before, after = read_dataset(source), read_dataset(tmp_path / "c")
    assert before.keys() == after.keys()
    for split in before:
        for old, new in zip(before[split], after[split], strict=True):
            assert old.path.read_bytes() == new.path.read_bytes()
            assert (old.truth.classes, old.truth.labels) == (new.truth.classes, new.truth.labels)
            assert old.model_labelled == new.model_labelled
            np.testing.assert_allclose(old.truth.boxes, new.truth.boxes, atol=1e-5)
    assert after["train"][0].model_labelled


def test_other_tools_coco_and_voc_are_read(tmp_path):
    for folder in ("coco/valid", "voc"):
        (tmp_path / folder).mkdir(parents=True)
        Image.new("RGB", (200, 100)).save(tmp_path / folder / "a.jpg")
    document = {
        "images": [{"id": 0, "file_name": "a.jpg", "width": 200, "height": 100}],
        "categories": [
            {"id": 0, "name": "project", "supercategory": "none"},
            {"id": 1, "name": "Flame", "supercategory": "project"},
        ],
        "annotations": [{"image_id": 0, "category_id": 1, "bbox": [50, 25, 50, 50]}],
    }
    (tmp_path / "coco/valid/_annotations.coco.json").write_text(json.dumps(document))
    (tmp_path / "voc/a.xml").write_text(
        "<annotation><size><width>200</width><height>100</height></size><object><name>fire</name>"
        "<bndbox><xmin>51</xmin><ymin>26</ymin><xmax>100</xmax><ymax>75</ymax></bndbox>"
        "</object></annotation>"
    )
    for name, split in (("coco", "val"), ("voc", "train")):
        (sample,) = read_dataset(tmp_path / name)[split]
        assert sample.truth.classes == ("fire",)
        assert list(sample.truth) == [("fire", 1, (0.25, 0.25, 0.5, 0.75))]


def test_a_folder_with_files_in_it_is_not_written_to(tmp_path):
    with pytest.raises(EmberwatchError, match="not empty"):
        write_dataset(read_dataset(shapes_dataset(tmp_path)), tmp_path)


@given(st.integers(0, 1000))
def test_mirrored_and_resized_copies_are_twins_and_other_scenes_are_not(seed):
    pixels = scene(seed)
    pictures = pixels, scene(seed + 1), pixels[:, ::-1].copy(), cv2.resize(pixels, (96, 96))
    assert twin_groups([fingerprint(picture) for picture in pictures]) == [[0, 2, 3], [1]]


def test_split_meets_its_ratios_and_keeps_twins_together(tmp_path):
    source = shapes_dataset(tmp_path / "a", train=60)
    for number in range(60):
        pixels = scene(number % 40)[:, :: 1 if number < 40 else -1]
        Image.fromarray(pixels).save(source / f"train/images/{number}.png")
    assert (
        run("dataset", "split", "a", "--ratios", "65:15:20", "--out", "b", cwd=tmp_path).returncode
        == 0
    )
    splits = read_dataset(tmp_path / "b")
    assert [len(samples) for samples in splits.values()] == [39, 9, 12]
    scenes = [{int(sample.path.stem) % 40 for sample in samples} for samples in splits.values()]
    assert sum(map(len, scenes)) == 40


@pytest.mark.parametrize("text", ["8", "8:1:1:1", "a:b", "8:-1:1", "0:0", "nan:1"])
def test_bad_ratios_are_refused(text):
    with pytest.raises(EmberwatchError, match="such as 8:1:1"):
        parse_ratios(text)


def test_check_reports_every_problem_and_twin(tmp_path):
    shapes_dataset(tmp_path, train=3, val=1)
    for seed, name in enumerate(["train/images/0", "train/images/1", "val/images/0"]):
        Image.fromarray(scene(seed % 2)).save(tmp_path / f"{name}.png")
    (tmp_path / "train/images/2.png").write_bytes(b"")
    (tmp_path / "train/labels/0.txt").write_text(
        "0 .5 .5 .1 .1\n7 .5 .5 .1 .1\n1 .5 .5 .9 .9\n0 80 60 9 9"
    )
    for name in "12":
        (tmp_path / f"train/labels/{name}.txt").write_text("")
    result = run("dataset", "check", ".", "--json", cwd=tmp_path)
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert [problem.split("/")[-1][:13] for problem in report["broken"]] == [
        "0.txt: line 2",
        "0.txt: line 4",
        "2.png: the fi",
    ]
    assert report["twins"] == [["train/images/0.png", "val/images/0.png"]]
    assert report["splits"]["train"] == {
        "pictures": 3,
        "without_boxes": 2,
        "model_labelled": 0,
        "boxes": {"fire": 1, "smoke": 1},
        "box_sizes": {"small": 1, "medium": 0, "large": 1},
    }
    assert (tmp_path / "runs/check.png").exists()


def test_frames_drops_repeats_but_keeps_a_small_new_flame(tmp_path):
    calm = garden()
    lit = cv2.circle(calm.copy(), (400, 270), 5, (255, 170, 40), -1)
    video = encode(tmp_path / "v.mp4", [calm] * 25 + [lit] * 20 + [calm] * 10)
    kept = [path and path.name for path in extract_frames(str(video), tmp_path / "out", 1)]
    assert kept == ["v_00000000.jpg", None, None, "v_00003000.jpg", None, None]


def test_prelabel_marks_its_labels_and_never_overwrites_a_person_s(tmp_path, fire_picture):
    (tmp_path / "set/images").mkdir(parents=True)
    for name in "abc":
        shutil.copy(fire_picture, tmp_path / f"set/images/{name}.png")
    assert run("dataset", "prelabel", tmp_path / "set").returncode == 0
    assert all(
        s.model_labelled and "fire" in s.truth.labels
        for s in read_dataset(tmp_path / "set")["train"]
    )

    (tmp_path / "set/labels/a.txt").write_text("1 0.5 0.5 0.2 0.2\n")
    (tmp_path / "set/labels/b.txt").write_text("")
    result = run("dataset", "prelabel", tmp_path / "set/images", "--confidence", 1)
    assert "Model-labelled 1 pictures; left 2" in result.stdout
    samples = read_dataset(tmp_path / "set")["train"]
    assert [(s.truth.labels, s.model_labelled) for s in samples] == [
        (["smoke"], False),
        ([], False),
        ([], True),
    ]

    (tmp_path / "set/data.yaml").unlink()
    assert "no data.yaml" in run("dataset", "prelabel", tmp_path / "set").stderr
