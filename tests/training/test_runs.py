import time
from dataclasses import replace

import pytest
import torch
from support import CLASSES, shapes_dataset

from emberwatch.datasets.formats import load_split
from emberwatch.detect.model_file import ModelInfo
from emberwatch.errors import EmberwatchError
from emberwatch.nets.variants import build
from emberwatch.training import train_step, trainer
from emberwatch.training.checkpoint import Checkpoint, average
from emberwatch.training.data import batches as batches_module
from emberwatch.training.data.batches import Batches, Plan
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import RECIPES, Recipe
from emberwatch.training.trainer import BEST, LAST, Trainer

CPU = ProcessGroup(torch.device("cpu"))
TINY = Recipe(size=64, batch=4, epochs=3, pretrained=False, multi_scale=False)


@pytest.fixture
def data(tmp_path):
    return [shapes_dataset(tmp_path / "data")]


def sabotage(monkeypatch, at_step, effect):
    real, calls = train_step.detection_loss, iter(range(1000))

    def loss(*arguments):
        terms = real(*arguments)
        return effect(terms) if next(calls) == at_step else terms

    monkeypatch.setattr(train_step, "detection_loss", loss)


def kill(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("recipe", [TINY, replace(RECIPES["garden"], size=64, batch=4, epochs=3)])
def test_a_killed_run_resumes_to_exactly_the_same_result(tmp_path, data, monkeypatch, recipe):
    Trainer(data, recipe, tmp_path / "whole", CPU).train()
    monkeypatch.setattr(trainer, "_SAVE_EVERY_SECONDS", 0)
    sabotage(monkeypatch, 3, kill)
    with pytest.raises(KeyboardInterrupt):
        Trainer(data, recipe, tmp_path / "killed", CPU).train()
    resumed = Trainer(data, recipe, tmp_path / "killed", CPU)
    assert (resumed.state.step, resumed.state.best_epoch) == (3, 1)
    resumed.train()
    whole, killed = (Checkpoint.load(tmp_path / name / LAST) for name in ("whole", "killed"))
    torch.testing.assert_close(whole.groups, killed.groups, rtol=0, atol=0)
    assert whole.run["state"]["best_fitness"] == killed.run["state"]["best_fitness"]


def test_a_folder_with_another_run_is_left_alone(tmp_path, data):
    Trainer(data, replace(TINY, epochs=1), tmp_path, CPU).train()
    with pytest.raises(EmberwatchError, match="epochs 1, not 3"):
        Trainer(data, TINY, tmp_path, CPU)
    (tmp_path / LAST).unlink()
    with pytest.raises(EmberwatchError, match="another --out"):
        Trainer(data, TINY, tmp_path, CPU)


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_good_checkpoint(
    tmp_path, data, monkeypatch
):
    sabotage(monkeypatch, 3, lambda terms: terms | {"box": terms["box"] * torch.nan})
    with pytest.raises(EmberwatchError, match=r"finite at step 4; .*last good checkpoint"):
        Trainer(data, TINY, tmp_path, CPU).train()
    saved = Checkpoint.load(tmp_path / LAST)
    assert saved.run["state"]["step"] == 2
    assert all(tensor.isfinite().all() for tensor in saved.groups["live"].values())


def test_a_run_stops_early_when_val_does_not_improve(tmp_path, data):
    for labels in (data[0] / "val/labels").iterdir():
        labels.write_text("0 0.01 0.01 0.01 0.01")
    run = Trainer(data, replace(TINY, epochs=50, patience=2), tmp_path, CPU)
    run.train()
    assert run.epoch == 3


def test_minutes_decide_the_schedule(tmp_path, data, monkeypatch):
    now, rates, real = [0.0], [], train_step.TrainStep.step

    def ten_second_step(self, batch, number, rate):
        now[0] += 10
        rates.append(rate)
        return real(self, batch, number, rate)

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(train_step.TrainStep, "step", ten_second_step)
    Trainer(data, replace(TINY, epochs=1, minutes=1), tmp_path, CPU).train()
    assert len(rates) == 6
    assert rates[0] < rates[1] > rates[3] > 0.5 > 0.1 > rates[5]


def test_workers_build_the_same_batches_as_the_main_process(data):
    batches = Batches(load_split(data, "train", CLASSES), TINY, 96, CPU)
    list(batches.preload())
    plans = [Plan(step, 64, 0.5) for step in range(4)]
    torch.testing.assert_close(*(list(batches.stream(plans, workers)) for workers in (0, 2)))


def test_a_scene_of_many_frames_counts_as_their_root(tmp_path):
    samples = load_split([shapes_dataset(tmp_path, train=20)], "train", CLASSES)
    crowding = batches_module._crowding(samples, r"^1(?=\d)")
    assert {s.path.stem: size for s, size in zip(samples, crowding, strict=True)} == {
        str(number): pytest.approx(10**0.5 if number >= 10 else 1) for number in range(20)
    }


def test_a_pickle_is_never_opened(tmp_path):
    torch.save({"weights": torch.ones(3)}, tmp_path / BEST)
    with pytest.raises(EmberwatchError, match="not an Emberwatch checkpoint"):
        Checkpoint.load(tmp_path / BEST)


def test_averaging_weighs_each_naming_and_refuses_other_classes(tmp_path):
    for name, classes in (("a", CLASSES), ("b", CLASSES), ("c", ("fire",))):
        info = ModelInfo("ember", classes, 64, dict.fromkeys(classes, 0.25))
        Checkpoint.compact(info, build("ember", len(classes))).save(tmp_path / name)
    a, b = (Checkpoint.load(tmp_path / name).network().state_dict() for name in "ab")
    for name, mean in average([tmp_path / name for name in "aab"]).network().state_dict().items():
        torch.testing.assert_close(mean.float(), (2 * a[name] + b[name]) / 3, atol=1e-3, rtol=1e-3)
    with pytest.raises(EmberwatchError, match="c: its network or classes"):
        average([tmp_path / "a", tmp_path / "c"])
