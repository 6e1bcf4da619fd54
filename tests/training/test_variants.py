import csv
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import CLASSES, free_port, json_lines, run, shapes_dataset

from emberwatch import Detector
from emberwatch.detect.backends import fastest_backend, open_session
from emberwatch.detect.model_file import SHIPPED_CHECKPOINT, ModelInfo
from emberwatch.errors import EmberwatchError
from emberwatch.nets.variants import build, variant
from emberwatch.training.checkpoint import Checkpoint, torch_backend
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.experiments.gradcam import grad_cam
from emberwatch.training.experiments.grids import GRIDS
from emberwatch.training.export.model import save_model
from emberwatch.training.export.onnx_graph import to_onnx
from emberwatch.training.export.quantise import quantise
from emberwatch.training.recipe import Recipe
from emberwatch.training.trainer import LAST, Trainer

ROWS = sorted({name for grid in GRIDS.values() for name in grid.networks})


def test_models_lists_the_papers_sizes():
    rows = {row["name"]: row for row in json_lines(run("models", "--json").stdout)}
    assert sorted(rows) == ROWS
    assert (rows["yolov8n"]["parameters"], round(rows["yolov8n"]["gflops"], 1)) == (3_011_238, 8.1)
    assert rows["sss-yolov8n"]["parameters"] == 1_989_046
    assert rows["yolov8n+sss"]["parameters"] == 1_960_790
    assert rows["bifpn-ema-yolov8n"]["fp16_mb"] <= 4.8


def test_the_named_variants_are_the_sums_of_their_parts():
    assert variant("sss-yolov8n") == variant("yolov8n+sss+se+wiou")
    assert variant("bifpn-ema-yolov8n") == variant("yolov8n+bifpn+neck-ema+nwd")
    with pytest.raises(EmberwatchError, match=r"add any of \+csp"):
        variant("yolov8n+typo")


@pytest.mark.parametrize(
    "name", [*ROWS, "ember+wiou", "ember+nwd-ciou", "ember+bifpn+se", "yolov8n+mobilenet+additive"]
)
def test_every_network_fits_a_batch(tmp_path, name):
    recipe = Recipe(network=name, size=64, batch=4, pretrained=False, multi_scale=False)
    trainer = Trainer(
        [shapes_dataset(tmp_path)], recipe, tmp_path, ProcessGroup(torch.device("cpu"))
    )
    batch, train_step = trainer.batches[next(trainer._plans())], trainer.train_step
    losses = [train_step.step(batch, step, 0.5) for step in range(24)]
    # The class loss is no guide this early: its targets rise as the boxes get better.
    assert min(terms["box"] for terms in losses[-6:]) < 0.95 * losses[0]["box"]
    assert all(p.grad is not None for p in train_step.network.parameters() if p.requires_grad)


@pytest.mark.parametrize("name", ["sss-yolov8n", "bifpn-ema-yolov8n+cbam"])
def test_exported_blocks_compute_what_pytorch_does_at_any_shape(tmp_path, name):
    torch.manual_seed(0)
    network, random = build(name, 2), np.random.default_rng(0)
    for _ in range(30):  # Settle batch norm, or the signal dies away before the head.
        network.candidates(torch.randint(255, (2, 96, 96, 3), dtype=torch.uint8))
    pixels = random.integers(0, 255, (96, 160, 3), np.uint8)
    boxes, scores = torch_backend(network.eval())(pixels)
    info, model = ModelInfo(name, CLASSES, 160, dict.fromkeys(CLASSES, 0.001)), to_onnx(network)
    for graph, pixels_off in ((model, 0.05), (quantise(model, [pixels]), 8)):
        save_model(graph, info, tmp_path / "m.onnx")
        for backend in {fastest_backend(), "onnxruntime"}:
            got_boxes, got_scores = open_session(tmp_path / "m.onnx", backend, None)(pixels)
            assert np.abs(got_boxes - boxes).mean() < pixels_off
            assert np.abs(got_scores / scores - 1).mean() < pixels_off / 40
    assert Detector(tmp_path / "m.onnx")(pixels)

    heat, _ = grad_cam(Checkpoint.compact(info, network), pixels, "fire", at_backbone=True)
    assert (heat.shape, heat.min() >= 0, heat.max()) == ((96, 160), True, pytest.approx(1))


def test_explain_draws_two_models(tmp_path, fire_picture):
    models = ["--model", SHIPPED_CHECKPOINT] * 2
    assert run("explain", fire_picture, *models, cwd=tmp_path).stdout == "Wrote runs/explain.png\n"
    assert (tmp_path / "runs/explain.png").stat().st_size > 50_000


def test_training_can_start_from_the_shipped_weights(tmp_path):
    options = "--weights shipped --epochs 1 --size 64 --learning-rate 0 --out run".split()
    assert run("train", "--data", shapes_dataset(tmp_path), *options, cwd=tmp_path).returncode == 0
    trained = Checkpoint.load(tmp_path / "run" / LAST).groups["live"]
    shipped = Checkpoint.load(SHIPPED_CHECKPOINT).network()
    for name, parameter in shipped.named_parameters():
        assert torch.equal(trained[name], parameter)


def test_two_processes_train_one_model(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    shapes_dataset(tmp_path)
    (tmp_path / "both.py").write_text(
        "import os, torch\n"
        "from emberwatch.cli import main\n"
        "from emberwatch.training.train_step import TrainStep\n"
        "real = TrainStep.step\n"
        "def step(self, batch, *rest):\n"
        "    terms = real(self, batch, *rest)\n"
        "    weights = sum(p.double().sum().item() for p in self.network.parameters())\n"
        "    with open(f\"rank{os.environ['RANK']}\", 'a') as log:\n"
        "        print(len(batch.pixels), batch.pixels.sum().item(), weights, file=log)\n"
        "    return terms\n"
        "TrainStep.step = step\n"
        "main()\n"
    )
    launch = f"--nproc-per-node 2 --master-addr 127.0.0.1 --master-port {free_port()} both.py"
    options = "train --data . --out run --recipe garden --size 64 --batch 4 --epochs 2 --device cpu"
    command = [sys.executable, "-m", "torch.distributed.run", *launch.split(), *options.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stdout.count("Best checkpoint")) == (0, 1), result.stderr
    first, second = (np.loadtxt(tmp_path / f"rank{rank}") for rank in (0, 1))
    assert first[:, 0].tolist() == second[:, 0].tolist() == [2] * 4
    assert (first[:, 1] != second[:, 1]).all()
    assert first[:, 2].tolist() == second[:, 2].tolist()
    assert Checkpoint.load(tmp_path / "run" / LAST).run["state"]["step"] == 4


def test_ablate_writes_tables_resumes_and_marks_what_was_not_run(tmp_path):
    shapes_dataset(tmp_path, train=8, val=4, test=4)
    command = "ablate garden --data . --out a --only yolov8n --size 64 --batch 4 --epochs".split()
    assert run(*command, 1, cwd=tmp_path).returncode == 0
    first = (tmp_path / "a/yolov8n/seed-0" / LAST).stat().st_mtime_ns
    assert run(*command, 1, "--seeds", 2, cwd=tmp_path).returncode == 0
    assert (tmp_path / "a/yolov8n/seed-0" / LAST).stat().st_mtime_ns == first

    tables = (tmp_path / "a/tables.md").read_text()
    assert tables.count("| `yolov8n` | 2 |") == tables.count("## ") == 4
    assert "| `sss-yolov8n` | not run |" in tables
    assert "| fire precision | fire recall | fire F1 | smoke precision |" in tables
    with (tmp_path / "a/results.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["seed"]]
    assert [(row["seed"], row["parameters (M)"]) for row in rows] == [(s, "3.011238") for s in "01"]
    assert all(float(row["FPS"]) > 0 for row in rows)
    assert (tmp_path / "a/curves.png").exists()
    assert "holds rows with epochs 1" in run(*command, 2, cwd=tmp_path).stderr
