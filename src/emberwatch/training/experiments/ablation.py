"""Training and scoring a grid of networks under one recipe."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median

from emberwatch.atomic import replacing
from emberwatch.datasets.formats import load_split, merged_classes
from emberwatch.datasets.samples import Sample
from emberwatch.detect.detector import Detector
from emberwatch.detect.resize import fit
from emberwatch.errors import InputError
from emberwatch.evaluation.boxes import MIN_SCORE, run_predictor, score, score_as_one_class
from emberwatch.media.pictures import read_picture
from emberwatch.media.scenes import burning, garden
from emberwatch.nets.cost import cost
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.curves import plot_history
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.experiments.grids import Grid
from emberwatch.training.experiments.tables import Figures, markdown, write_csv
from emberwatch.training.export.model import save_model
from emberwatch.training.export.onnx_graph import to_onnx
from emberwatch.training.export.quantise import quantise
from emberwatch.training.recipe import Recipe, upgraded
from emberwatch.training.trainer import BEST, Trainer

_RESULT = "result.json"


class Ablation:
    """Each network and seed has a folder of its own, so an ablation resumes where it stopped."""

    def __init__(
        self, grid: Grid, data: Sequence[Path], test_data: Sequence[Path], recipe: Recipe, out: Path
    ) -> None:
        self.grid = grid
        self.data = data
        self.out = out
        # Early stopping would give the rows different numbers of steps.
        self.recipe = replace(recipe, patience=recipe.epochs + 1, minutes=None)
        self.classes = merged_classes(data)
        self.splits = {name: load_split(test_data, name, self.classes) for name in ("val", "test")}

    def claim_folder(self) -> None:
        """Rows that were made under other settings must not end up in one table."""
        counts = {name: len(samples) for name, samples in self.splits.items()}
        counts["train"] = len(load_split(self.data, "train", self.classes))
        settings = json.dumps(asdict(replace(self.recipe, network="")) | counts, indent=2)
        path = self.out / "settings.json"
        if path.exists():
            saved, now = upgraded(json.loads(path.read_text())), json.loads(settings)
            if changed := [f"{key} {saved[key]}" for key in saved if saved[key] != now[key]]:
                raise InputError(self.out, f"holds rows with {changed[0]}; choose another --out")
        else:
            self.out.mkdir(parents=True, exist_ok=True)
            path.write_text(settings)

    def run_row(self, network: str, seed: int, group: ProcessGroup) -> None:
        folder = self.out / network / f"seed-{seed}"
        if group.broadcast((folder / _RESULT).exists()):
            return
        run = Trainer(self.data, replace(self.recipe, network=network, seed=seed), folder, group)
        run.console.print(f"{network}, seed {seed}")
        run.train()
        if group.is_main:
            figures = {"seed": seed} | _figures(Checkpoint.load(folder / BEST), self.splits)
            with replacing(folder / _RESULT) as staged:
                staged.write_text(json.dumps({"figures": figures, "history": run.state.history}))

    def report(self) -> str:
        """Write the tables and curves of every finished row, and return the Markdown."""
        results: dict[str, list[Figures]] = {}
        histories = {}
        for network in self.grid.networks:
            paths = sorted((self.out / network).glob(f"seed-*/{_RESULT}"))
            saved = [json.loads(path.read_text()) for path in paths]
            results[network] = [row["figures"] for row in saved]
            if saved:
                histories[network] = saved[0]["history"]
                speed = _speed(paths[0].parent, self.splits["val"])
                results[network] = [figures | speed for figures in results[network]]
        text = markdown(self.grid, results, self.classes)
        (self.out / "tables.md").write_text(text, encoding="utf-8")
        write_csv(results, self.out / "results.csv")
        plot_history(histories, self.out / "curves.png")
        return text


def _figures(checkpoint: Checkpoint, splits: dict[str, list[Sample]]) -> Figures:
    """Counts are on test, at the thresholds that training chose on val."""
    info, figures = checkpoint.info, Figures()
    for split in ("val", "test"):
        outcomes = run_predictor(checkpoint.predictor(confidence=MIN_SCORE), splits[split])
        scores = score(outcomes, info.thresholds)
        figures |= {f"{split} mAP50": scores.map50, f"{split} mAP50-95": scores.map50_95}
    figures |= {f"{name} AP50 small": each.ap50_small for name, each in scores.classes.items()}
    merged = score_as_one_class(outcomes, info.thresholds)
    for name, result in (scores.classes | {"one-class": merged}).items():
        for key in ("TP", "FP", "FN", "precision", "recall", "F1"):
            figures[f"{name} {key}"] = getattr(result, key.lower())
    size = cost(info.network, len(info.classes))
    return figures | {"parameters (M)": size.parameters / 1e6, "FP16 size (MB)": size.fp16_mb}


def _speed(folder: Path, samples: list[Sample]) -> Figures:
    """A 16:9 frame, pixels in to boxes out, in INT8. Rows are timed together, after training."""
    path = folder / "timing.onnx"
    if not path.exists():
        saved = Checkpoint.load(folder / BEST)
        pictures = [fit(read_picture(sample.path), saved.info.size) for sample in samples[:16]]
        save_model(quantise(to_onnx(saved.network()), pictures), saved.info, path)
    detector, frame, times = Detector(path), burning(garden(), 4, 1), []
    for _ in range(200):
        start = time.perf_counter()
        detector(frame)
        times.append(time.perf_counter() - start)
    return {"ms a frame": 1000 * median(times), "FPS": 1 / median(times)}
