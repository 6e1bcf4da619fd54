import shutil

import pytest
from PIL import Image
from support import run

from emberwatch.media.scenes import burning, garden
from emberwatch.training.site_learning import Comparison, Result


def dataset(root, splits, pictures, label):
    for split in splits:
        for kind in ("images", "labels"):
            (root / split / kind).mkdir(parents=True)
        for number, pixels in enumerate(pictures):
            Image.fromarray(pixels).save(root / split / "images" / f"{number}.jpg")
            (root / split / "labels" / f"{number}.txt").write_text(label)
    folders = "".join(f"{split}: {split}/images\n" for split in splits)
    (root / "data.yaml").write_text(f"{folders}names: [fire]\n")
    return root


def test_learning_from_a_zip_reports_before_and_after(tmp_path):
    fires = [burning(garden(number), 4 + number, 1) for number in range(3)]
    dataset(tmp_path / "fires", ("train", "val"), fires, "0 0.625 0.68 0.12 0.27\n")
    site = dataset(tmp_path / "site", ("train", "test"), [garden(4), garden(5)], "")
    shutil.make_archive(site, "zip", site)
    result = run("learn", "site.zip", "--data", "fires", "--minutes", 0.01, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    for line in result.stdout.splitlines()[:2]:
        assert "of 2, fire pictures found 3 of 3" in line
    assert "fire" in run("detect", "fires/val", "--model", "site.onnx", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("found", "map50", "objection"),
    [(90, 0.38, None), (89, 0.5, "fewer fires"), (95, 0.3, "mAP50")],
)
def test_fewer_false_alarms_do_not_excuse_a_worse_detector(found, map50, objection):
    given = Comparison(Result(9, 10, 90, 100, 0.4), Result(0, 10, found, 100, map50)).objection
    assert objection in given if objection else given is None
