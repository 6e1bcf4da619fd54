import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CLASSES, run, shapes_dataset

from emberwatch.datasets.formats import load_split, read_dataset, write_dataset
from emberwatch.datasets.twins import twin_groups
from emberwatch.errors import InputError


@pytest.mark.parametrize("format", ["coco", "voc"])
def test_every_format_gives_training_the_same_samples(tmp_path, format):
    source = shapes_dataset(tmp_path / "yolo", ("smoke", "fire"))
    write_dataset(read_dataset(source), tmp_path / format, format)
    for classes in (CLASSES, ("fire", "person")):
        splits = (load_split([path], "train", classes) for path in (source, tmp_path / format))
        for ours, theirs in zip(*splits, strict=True):
            assert (ours.labelled, ours.truth.labels) == (theirs.labelled, theirs.truth.labels)
            assert ours.truth.boxes == pytest.approx(theirs.truth.boxes, abs=0.011)


def test_predictions_go_by_a_coco_datasets_own_ids(tmp_path):
    write_dataset(read_dataset(shapes_dataset(tmp_path / "yolo", val=6)), tmp_path / "set", "coco")
    file = tmp_path / "set/annotations/instances_val.json"
    document = json.loads(file.read_text())  # Its picture 1 is the file 0.png.
    for row in document["categories"]:
        row["id"] += 16
    for row in document["annotations"]:
        row["category_id"] += 16
    file.write_text(json.dumps(document))
    (tmp_path / "p.json").write_text(
        json.dumps([row | {"score": 0.9} for row in document["annotations"]])
    )
    result = run("evaluate", "--data", "set", "--predictions", "p.json", "--json", cwd=tmp_path)
    assert json.loads(result.stdout)["map50"] == pytest.approx(1)


ALIASES = "a0: &a0 [x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20)
)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("data.yaml", f"{ALIASES}names: *a20", "aliases expand to too much"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", 500_000_001, "at most 500 MB"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "declares entities"),
        ("a.xml", 1_000_001, "at most 1 MB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_past_a_limit_is_refused(tmp_path, name, content, cause):
    with (tmp_path / name).open("w") as file:
        file.truncate(content) if isinstance(content, int) else file.write(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_dataset(tmp_path)


@given(st.integers(0, 2**64 - 1), st.sets(st.integers(0, 63), max_size=9), st.booleans())
def test_twins_are_exactly_those_within_six_bits(first, bits, mirrored):
    other = first ^ sum(1 << bit for bit in bits)
    unrelated = np.random.default_rng(0).integers(0, 2**63, 2).tolist()
    second = (unrelated[0], other) if mirrored else (other, unrelated[0])
    groups = twin_groups([(first, unrelated[1]), second, (first, unrelated[1])])
    assert groups == ([[0, 1, 2]] if len(bits) <= 6 else [[0, 2], [1]])
