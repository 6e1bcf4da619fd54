from dataclasses import replace

import pytest
import torch
from support import CLASSES, run, shapes_dataset

from emberwatch.detect.model_file import ModelInfo
from emberwatch.errors import EmberwatchError
from emberwatch.nets.network import as_images
from emberwatch.nets.variants import build
from emberwatch.training import trainer
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import Recipe
from emberwatch.training.train_step import TrainStep
from emberwatch.training.trainer import BEST, LAST, Trainer

CPU = ProcessGroup(torch.device("cpu"))
TINY = Recipe(size=64, batch=4, epochs=2, pretrained=False, multi_scale=False)


@pytest.fixture
def data(tmp_path):
    return [shapes_dataset(tmp_path / "data")]


def teacher(path, classes=CLASSES, name="ember", sure_of=None):
    """One that is sure of a class sees it everywhere, in boxes two cells wide."""
    network = build(name, len(classes))
    for output in network.head.outputs if sure_of else []:
        output.bias.data[:4] = 0
        output.bias.data[4 + classes.index(sure_of)] = 6
    Checkpoint.compact(ModelInfo(name, classes, 64, dict.fromkeys(classes, 0.5)), network).save(
        path
    )
    return path


@pytest.mark.parametrize("classes", [CLASSES, ("lamp", *CLASSES[::-1])])
def test_a_student_takes_on_its_teachers_scores_boxes_and_features(tmp_path, data, classes):
    path = teacher(tmp_path / "teacher.safetensors", classes, sure_of="smoke")
    training = Trainer(data, replace(TINY, learning_rate=0.02), tmp_path / "run", CPU, teacher=path)
    batch = training.batches[next(training._plans())]
    losses = [training.train_step.step(batch, step, 1) for step in range(40)]
    for name in ("taught class", "taught box", "feature"):
        assert losses[-1][name] < 0.8 * losses[0][name]
    scores = training.train_step.network(as_images(batch.pixels)).logits.sigmoid().mean((0, 1))
    # The labels, which have as much fire as smoke, pull the other way.
    assert scores[CLASSES.index("smoke")] > 3 * scores[CLASSES.index("fire")]


def test_a_taught_run_resumes_exactly_and_only_with_a_teacher(tmp_path, data, monkeypatch):
    path, step = teacher(tmp_path / "teacher.safetensors"), TrainStep.step
    Trainer(data, TINY, tmp_path / "whole", CPU, teacher=path).train()
    with monkeypatch.context() as patch:
        patch.setattr(trainer, "_SAVE_EVERY_SECONDS", 0)
        patch.setattr(TrainStep, "step", lambda *given: step(*given) if given[2] < 3 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            Trainer(data, TINY, tmp_path / "killed", CPU, teacher=path).train()
    with pytest.raises(EmberwatchError, match="teacher ember, not None"):
        Trainer(data, TINY, tmp_path / "killed", CPU)
    Trainer(data, TINY, tmp_path / "killed", CPU, teacher=path).train()
    whole, killed = (Checkpoint.load(tmp_path / name / LAST) for name in ("whole", "killed"))
    torch.testing.assert_close(whole.groups, killed.groups, rtol=0, atol=0)


def test_a_teacher_that_does_not_fit_is_refused(tmp_path, data):
    path = tmp_path / "teacher.safetensors"
    with pytest.raises(EmberwatchError, match=r"teacher\.safetensors.*does not know smoke"):
        Trainer(data, TINY, tmp_path, CPU, teacher=teacher(path, ("fire",)))
    with pytest.raises(EmberwatchError, match="added classes"):
        Trainer(data, TINY, tmp_path, CPU, teacher=teacher(path, name="ember+added1"))


def test_dinov2_trains_and_then_teaches_a_plain_ember(tmp_path, data):
    options = ["--data", data[0], *"--size 64 --batch 4 --epochs 1 --no-pretrained".split()]
    for more in ("--network ember+dinov2+pan --out a", f"--teacher a/{BEST} --out b"):
        result = run("train", *options, *more.split(), cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert "feature loss" in result.stderr
    assert Checkpoint.load(tmp_path / "b" / BEST).network()
