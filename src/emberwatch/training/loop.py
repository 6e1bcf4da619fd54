"""A training run: steps, validation, early stopping, checkpoints and resuming."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, track

from emberwatch.datasets.yolo import load_split, merged_classes
from emberwatch.detect.model_file import ModelInfo
from emberwatch.detect.predictor import Predictor, check_size
from emberwatch.errors import InputError
from emberwatch.evaluation.boxes import MIN_SCORE, USUAL_THRESHOLD, tune_and_score
from emberwatch.nets.variants import build
from emberwatch.training.batches import Batches, Plan
from emberwatch.training.checkpoint import Checkpoint, torch_backend
from emberwatch.training.curves import plot_history
from emberwatch.training.learner import DivergedError, Learner
from emberwatch.training.recipe import Recipe
from emberwatch.training.schedule import plan_step, rate_factor, sizes

LAST, BEST = "last.safetensors", "best.safetensors"
_SAVE_EVERY_SECONDS = 60


@dataclass
class RunState:
    step: int = 0
    seconds: float = 0
    best_fitness: float = -1
    best_epoch: float = 0
    finished: bool = False
    history: list[dict[str, float]] = field(default_factory=list)


class Run:
    """Training into one folder. A folder that holds the same run is resumed."""

    def __init__(
        self, data: Sequence[Path], recipe: Recipe, folder: Path, device: torch.device
    ) -> None:
        self._started = time.monotonic()
        self.recipe = recipe
        self.folder = folder
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        classes = merged_classes(data)
        self.info = ModelInfo(
            recipe.network,
            classes,
            check_size(recipe.size),
            dict.fromkeys(classes, USUAL_THRESHOLD),
        )
        self.val = load_split(data, "val", classes)
        self.batches = Batches(
            load_split(data, "train", classes), recipe.batch, sizes(recipe)[-1], recipe.seed
        )
        self._identity = asdict(recipe) | {
            "classes": list(classes),
            "pictures": len(self.batches.samples),
        }

        torch.manual_seed(recipe.seed)
        network = build(recipe.network, len(classes))
        saved = self._saved_run()
        if recipe.pretrained and not saved:
            network.backbone.load_pretrained()
        self.learner = Learner(network, recipe, device)
        self.state = RunState(**saved.run["state"]) if saved else RunState()
        if saved:
            self.info = saved.info
            self.learner.restore(saved.groups)
            self._started -= self.state.seconds

    def _saved_run(self) -> Checkpoint | None:
        if not (self.folder / LAST).exists():
            if (self.folder / BEST).exists():
                raise InputError(
                    self.folder, f"a new run would replace {BEST}; choose another --out"
                )
            return None
        saved = Checkpoint.load(self.folder / LAST)
        for key, value in saved.run["identity"].items():
            if self._identity.get(key) != value:
                raise InputError(
                    self.folder,
                    f"holds a run with {key} {value}, not {self._identity.get(key)}; "
                    "repeat its options to resume it, or choose another --out",
                )
        return saved

    @property
    def epoch(self) -> float:
        return self.state.step * self.recipe.batch / len(self.batches.samples)

    def _progress(self, step: int) -> float:
        if self.recipe.minutes:
            return min(1, (time.monotonic() - self._started) / (60 * self.recipe.minutes))
        return min(1, step * self.recipe.batch / len(self.batches.samples) / self.recipe.epochs)

    def _plans(self) -> Iterator[Plan]:
        for step in count(self.state.step):
            yield plan_step(self.recipe, step, self._progress(step))

    def train(self, workers: int | None = None) -> Path:
        """Run to the end of the schedule, and return the best checkpoint."""
        if self.state.finished:
            self.console.print(f"The run in {self.folder} has already finished")
            return self.folder / BEST
        if self.state.step:
            self.console.print(f"Resuming at epoch {self.epoch:.1f}")
        self.folder.mkdir(parents=True, exist_ok=True)
        pictures = len(self.batches.samples)
        for _ in track(self.batches.preload(), "Reading pictures", pictures, console=self.console):
            pass
        if workers is None:
            workers = 0 if self.learner.device.type == "cpu" else min(16, (os.cpu_count() or 2) - 1)
        self._save_last()
        try:
            self._run_steps(workers)
        except DivergedError as error:
            raise DivergedError(
                f"{error}; {self.folder / LAST} is the last good checkpoint. "
                "Try a lower --learning-rate with another --out"
            ) from None
        return self.folder / BEST

    def _run_steps(self, workers: int) -> None:
        state, losses = self.state, []
        saved_at = period_start = time.monotonic()
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        with Progress(*columns, console=self.console, refresh_per_second=1, transient=True) as bar:
            task = bar.add_task("", total=1)
            for batch in self.batches.stream(self._plans(), workers, self.learner.device):
                epoch_before = int(self.epoch)
                rate = rate_factor(self._progress(state.step))
                losses.append(self.learner.step(batch, state.step, rate))
                state.step += 1
                progress = self._progress(state.step)
                bar.update(task, completed=progress, description=self._position())
                state.finished = progress >= 1
                epoch_ended = state.finished or int(self.epoch) > epoch_before
                if epoch_ended:
                    self._end_epoch(losses, time.monotonic() - period_start)
                    losses, period_start = [], time.monotonic()
                if epoch_ended or time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                    self._save_last()
                    saved_at = time.monotonic()
                if state.finished:
                    return

    def _position(self) -> str:
        progress = max(self._progress(self.state.step), 1e-9)
        minutes_left = (time.monotonic() - self._started) * (1 / progress - 1) / 60
        return f"epoch {self.epoch:.1f}, {minutes_left:.1f} min left"

    def _end_epoch(self, losses: list[dict[str, float]], seconds: float) -> None:
        state = self.state
        row = {name: sum(terms[name] for terms in losses) / len(losses) for name in losses[0]}
        line = ", ".join(f"{name} loss {value:.3f}" for name, value in row.items())
        line += f", {len(losses) * self.recipe.batch / seconds:.0f} pictures/s"
        if state.finished or int(self.epoch) % self.recipe.validate_every == 0:
            row |= self._validate()
            line += f", val mAP50 {row['map50']:.3f}, mAP50-95 {row['map50_95']:.3f}"
            if self.epoch - state.best_epoch >= self.recipe.patience:
                state.finished = True
                line += f"; stopping, as nothing beat epoch {state.best_epoch:.0f}"
        state.history.append(row | {"epoch": self.epoch})
        self.console.print(f"{self._position()}: {line}")
        plot_history(state.history, self.folder / "curves.png")

    def _validate(self) -> dict[str, float]:
        predictor = Predictor(torch_backend(self.learner.averaged), self.info, confidence=MIN_SCORE)
        thresholds, scores = tune_and_score(predictor, self.val)
        self.info = replace(self.info, thresholds=thresholds, scores={"val": asdict(scores)})
        row = {"map50": scores.map50 or 0, "map50_95": scores.map50_95 or 0}
        fitness = sum(row.values())
        if fitness > self.state.best_fitness:
            self.state.best_fitness, self.state.best_epoch = fitness, self.epoch
            weights = {"averaged": self.learner.averaged.state_dict()}
            Checkpoint(self.info, weights).save(self.folder / BEST)
        return row

    def _save_last(self) -> None:
        self.state.seconds = time.monotonic() - self._started
        run = {"identity": self._identity, "state": asdict(self.state)}
        Checkpoint(self.info, self.learner.tensors(), run).save(self.folder / LAST)
