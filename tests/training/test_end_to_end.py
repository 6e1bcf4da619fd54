"""Train on generated pictures, export, and detect."""

import json
import re

import numpy as np
import onnxruntime
import pytest
from support import CLASSES, run, shapes_dataset

from emberwatch import Detector, EmberwatchError
from emberwatch.datasets.formats import load_split
from emberwatch.detect.model_file import SHIPPED_CHECKPOINT
from emberwatch.detect.second_look import SecondLook
from emberwatch.detections import iou
from emberwatch.media.pictures import read_picture
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.experiments.gradcam import grad_cam
from emberwatch.training.export import conditioning
from emberwatch.training.export import model as export
from emberwatch.training.export.onnx_graph import to_onnx
from emberwatch.training.fine_tuning import map50


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("end_to_end")
    shapes_dataset(root / "both", ("smoke", "fire"), train=96, val=40, test=20)
    shapes_dataset(root / "fire", ("fire",), seed=1, train=96)
    options = "--size 96 --epochs 30 --validate-every 10 --no-pretrained --no-multi-scale".split()
    result = run("train", "--data", "both", "--data", "fire", "--out", "run", *options, cwd=root)
    assert result.returncode == 0, result.stderr
    assert "min left" in result.stderr
    assert (root / "run/curves.png").exists()
    return root


def test_the_model_learns_exports_and_detects(root):
    result = run("export", "run/best.safetensors", "--data", "both", cwd=root)
    assert (result.returncode, result.stderr) == (0, "")
    for model in ("run/best.safetensors", "run/best.onnx"):
        result = run(
            "evaluate", "--model", model, "--data", "both", "--split", "test", "--json", cwd=root
        )
        assert json.loads(result.stdout)["map50"] > 0.9

    detector = Detector(root / "run/best.onnx")
    assert (detector.info.classes, detector.info.size) == (CLASSES, 96)
    assert detector.info.scores["val"]["map50"] > 0.9
    assert (root / "run/best.onnx").stat().st_size < 2e6
    assert b"site-packages" not in (root / "run/best.onnx").read_bytes()
    sample = next(s for s in load_split([root / "both"], "test", CLASSES) if len(s.truth) == 2)
    found = detector(sample.path)
    assert sorted(found.labels) == ["fire", "smoke"]
    assert iou(found.boxes, sample.truth.scaled(96, 96).boxes).max(axis=1).min() > 0.6


def test_grad_cam_is_hottest_on_what_was_asked_about(root):
    checkpoint = Checkpoint.load(root / "run/best.safetensors")
    samples = [s for s in load_split([root / "both"], "test", CLASSES) if len(s.truth) == 2]
    assert len(samples) > 5
    for sample in samples:
        for label, _, (left, top, right, bottom) in sample.truth.scaled(96, 96):
            heat, found = grad_cam(checkpoint, read_picture(sample.path), label, 1)
            y, x = np.unravel_index(heat.argmax(), heat.shape)
            assert found.labels == [label]
            assert (left <= x <= right, top <= y <= bottom) == (True, True)


def test_a_second_look_is_fitted_to_a_models_own_boxes(root):
    options = "--data both --no-pretrained --out look.onnx".split()
    assert run("train-second-look", *options, cwd=root).returncode == 0
    second_look, sample = SecondLook(root / "look.onnx"), None
    for sample in load_split([root / "both"], "test", CLASSES):
        pixels = read_picture(sample.path)
        for found in sample.truth.scaled(96, 96):
            bare = np.random.default_rng(0).integers(0, 70, pixels.shape, np.uint8)
            assert second_look.belief(pixels, found) > second_look.belief(bare, found)
    assert sample


def test_an_export_that_lost_accuracy_is_refused_and_replaces_nothing(root, monkeypatch):
    real = export.quantise
    monkeypatch.setattr(export, "quantise", lambda model, pictures: real(model, [pictures[0] * 0]))
    (root / "kept.onnx").write_text("the old model")
    with pytest.raises(EmberwatchError, match="not written: val mAP50 fell"):
        export.export(root / "run/best.safetensors", [root / "both"], root / "kept.onnx")
    assert (root / "kept.onnx").read_text() == "the old model"


def test_exporting_the_shipped_checkpoint_does_not_replace_the_installed_model(tmp_path):
    # The dataset is missing, so that nothing is replaced even if this fails.
    result = run("export", SHIPPED_CHECKPOINT, "--data", "missing", cwd=tmp_path)
    assert result.returncode != 0
    assert "is the model that `watch` uses; give --out" in result.stderr


def test_conditioning_leaves_the_function_unchanged(root):
    model = to_onnx(Checkpoint.load(root / "run/best.safetensors").network())
    pictures = [read_picture(root / f"both/val/images/{number}.png") for number in range(4)]
    conditioned = conditioning.condition(model, pictures, levels=2**20, left_in_float=[])
    before, after = (
        onnxruntime.InferenceSession(graph.SerializeToString()).run(
            None, {"pixels": pictures[0][None]}
        )
        for graph in (model, conditioned)
    )
    np.testing.assert_allclose(after[1], before[1], atol=1e-3)
    assert conditioned != model


def test_fine_tuning_that_does_harm_says_so_and_keeps_the_starting_model(root):
    options = "--data both --weights run/best.safetensors --check-on both --out harm --epochs 1"
    for _ in ("first", "resumed"):
        result = run("train", *options.split(), "--learning-rate", 0.02, cwd=root)
        scores = re.findall(r"([\d.]+) before, ([\d.]+) after", result.stdout)
        assert [before == after for before, after in scores] == [True, True], result.stderr
        assert "no better" in result.stdout
    assert Checkpoint.load(root / "harm/best.safetensors").info.size == 96
    assert map50(root / "harm/last.safetensors", [root / "both"]) < float(scores[0][0]) - 0.1


def test_a_third_class_is_learned_and_the_other_two_are_exactly_as_they_were(tmp_path, fire_pixels):
    shapes = shapes_dataset(tmp_path / "squares", ("smoke",), train=96, val=30)
    (shapes / "data.yaml").write_text("train: train/images\nval: val/images\nnames: [crate]\n")
    options = "--data squares --weights shipped --size 96 --epochs 20 --validate-every 10".split()
    for _ in ("first", "resumed"):
        result = run("train", *options, "--no-multi-scale", "--out", "run", cwd=tmp_path)
        assert "Added crate" in result.stdout, result.stderr
        assert float(re.findall(r"0.000 before, ([\d.]+) after", result.stdout)[0]) > 0.9
    old, new = map(Checkpoint.load, (SHIPPED_CHECKPOINT, tmp_path / "run/best.safetensors"))
    assert new.info.classes == (*CLASSES, "crate")
    found = list(old.predictor(512)(fire_pixels))
    assert found == list(new.predictor(512)(fire_pixels).of_classes(CLASSES)) != []

    result = run("export", "run/best.safetensors", "--data", "squares", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    exported = Detector(tmp_path / "run/best.onnx", size=512)
    assert exported.info.thresholds.items() > old.info.thresholds.items()
    assert "fire" in exported(fire_pixels).labels
