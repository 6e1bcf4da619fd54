"""A training run: steps, validation, early stopping, checkpoints and resuming."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, track

from emberwatch.datasets.formats import load_split, merged_classes
from emberwatch.detect.model_file import ModelInfo
from emberwatch.detect.predictor import Predictor, check_size
from emberwatch.detections import area
from emberwatch.errors import EmberwatchError, InputError
from emberwatch.evaluation.boxes import MIN_SCORE, USUAL_THRESHOLD, tune_and_score
from emberwatch.nets.variants import add_classes, build, variant
from emberwatch.training.box_losses import BOX_LOSSES
from emberwatch.training.checkpoint import Checkpoint, torch_backend
from emberwatch.training.curves import plot_history
from emberwatch.training.data.batches import Batches, Plan
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import Recipe, upgraded
from emberwatch.training.schedule import plan_step, rate_factor, sizes
from emberwatch.training.train_step import DivergedError, TrainStep

LAST, BEST = "last.safetensors", "best.safetensors"
_SAVE_EVERY_SECONDS = 60


@dataclass
class RunState:
    step: int = 0
    seconds: float = 0
    best_fitness: float = -1
    best_epoch: float = 0
    start_map50: float = 0
    finished: bool = False
    history: list[dict[str, float]] = field(default_factory=list)


class Trainer:
    """Training into one folder, from `weights` if given. A run found in the folder is resumed."""

    def __init__(
        self,
        data: Sequence[Path],
        recipe: Recipe,
        folder: Path,
        group: ProcessGroup,
        weights: Path | None = None,
    ) -> None:
        self._started = time.monotonic()
        self.recipe = recipe
        self.folder = folder
        self.group = group
        self.console = Console(
            stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=not group.is_main
        )
        if recipe.batch % group.size:
            raise EmberwatchError(f"--batch must divide evenly between {group.size} processes")
        start = self._start = Checkpoint.load(weights) if weights else None
        classes = merged_classes(data)
        thresholds = dict.fromkeys(classes, USUAL_THRESHOLD)
        torch.manual_seed(recipe.seed)
        name = recipe.network
        if not start:
            network = build(name, len(classes))
        elif start.info.network != name:
            raise InputError(str(weights), f"these are weights of {start.info.network}")
        else:
            network, added = start.network().train(), start.unknown(classes)
            classes, thresholds = start.info.classes + added, thresholds | start.info.thresholds
            if added:
                name, network = add_classes(name, network, len(added))
        self.info = ModelInfo(name, classes, check_size(recipe.size), thresholds)
        self.val = load_split(data, "val", classes)
        samples = load_split(data, "train", classes)
        box_sizes = np.sqrt(np.concatenate([area(sample.truth.boxes) for sample in samples]))
        for split, usable in (("train", box_sizes.size), ("val", any(s.truth for s in self.val))):
            if not usable:
                raise InputError(data[0], f"the `{split}` split has no boxes")
        self.batches = Batches(samples, recipe, sizes(recipe)[-1], group)
        identity = asdict(recipe) | {"classes": classes, "pictures": len(samples)}
        self._identity = json.loads(json.dumps(identity))

        saved = self._saved_run()
        if recipe.pretrained and not saved and not start:
            network.backbone.load_pretrained()
        typical_pixels = recipe.nwd_pixels or float(box_sizes.mean()) * recipe.size
        box_loss = BOX_LOSSES[variant(recipe.network).box_loss](typical_pixels)
        self.train_step = TrainStep(network, box_loss, recipe, group)
        self.state = RunState(**saved.run["state"]) if saved else RunState()
        if group.broadcast(self.state.step) != self.state.step:
            raise InputError(folder, f"to resume, every machine needs the same {LAST} here")
        if saved:
            self.info = saved.info
            self.train_step.restore(saved.groups)
            self._started -= self.state.seconds

    def _saved_run(self) -> Checkpoint | None:
        if not (self.folder / LAST).exists():
            if (self.folder / BEST).exists():
                raise InputError(
                    self.folder, f"a new run would replace {BEST}; choose another --out"
                )
            return None
        saved = Checkpoint.load(self.folder / LAST)
        for key, value in upgraded(saved.run["identity"]).items():
            if self._identity[key] != value:
                raise InputError(
                    self.folder,
                    f"holds a run with {key} {value}, not {self._identity[key]}; "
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
        pictures = len(self.batches.samples)
        for _ in track(self.batches.preload(), "Reading pictures", pictures, console=self.console):
            pass
        if self._start and self.recipe.hard_share:
            self.console.print("Finding the hardest pictures without boxes")
            network = self._start.network().to(self.group.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            size = sizes(self.recipe)[0]
            self.batches.mine(Predictor(torch_backend(network), self._start.info, size, MIN_SCORE))
        if workers is None:
            spare_cores = (os.cpu_count() or 2) // self.group.size - 1
            workers = 0 if self.group.device.type == "cpu" else min(16, max(1, spare_cores))
        self._save_last()
        if self._start and self.group.is_main and self.state.best_fitness < 0:
            # It is the one to beat, so that `best` is never worse.
            self.console.print(
                f"The starting model has a val mAP50 of {self._validate()['map50']:.3f}"
            )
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
        progress = self.group.broadcast(self._progress(state.step))
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        with Progress(*columns, console=self.console, refresh_per_second=1, transient=True) as bar:
            task = bar.add_task("", total=1)
            for batch in self.batches.stream(self._plans(), workers):
                epoch_before = int(self.epoch)
                losses.append(self.train_step.step(batch, state.step, rate_factor(progress)))
                state.step += 1
                progress = self.group.broadcast(self._progress(state.step))
                bar.update(task, completed=progress, description=self._position())
                state.finished = progress >= 1
                epoch_ended = state.finished or int(self.epoch) > epoch_before
                if epoch_ended:
                    if self.group.is_main:
                        self._end_epoch(losses, time.monotonic() - period_start)
                    state.finished = bool(self.group.broadcast(state.finished))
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
        row["pictures_per_second"] = len(losses) * self.recipe.batch / seconds
        line += f", {row['pictures_per_second']:.0f} pictures/s"
        if state.finished or int(self.epoch) % self.recipe.validate_every == 0:
            row |= self._validate()
            line += f", val mAP50 {row['map50']:.3f}, mAP50-95 {row['map50_95']:.3f}"
            if self.epoch - state.best_epoch >= self.recipe.patience:
                state.finished = True
                line += f"; stopping, as nothing beat epoch {state.best_epoch:.0f}"
        state.history.append(row | {"epoch": self.epoch})
        self.console.print(f"{self._position()}: {line}")
        plot_history({self.recipe.network: state.history}, self.folder / "curves.png")

    def _validate(self) -> dict[str, float]:
        network = self.train_step.averaged
        if self._start and self.recipe.start_share:
            network = self._start.blended_into(network, self.recipe.start_share)
        predictor = Predictor(torch_backend(network), self.info, confidence=MIN_SCORE)
        thresholds, scores = tune_and_score(predictor, self.val)
        self.info = replace(self.info, thresholds=thresholds, scores={"val": asdict(scores)})
        row = {"map50": scores.map50 or 0, "map50_95": scores.map50_95 or 0}
        fitness = sum(row.values())
        if not self.state.step:
            self.state.start_map50 = row["map50"]
        if fitness > self.state.best_fitness and row["map50"] >= self.state.start_map50:
            self.state.best_fitness, self.state.best_epoch = fitness, self.epoch
            Checkpoint.compact(self.info, network).save(self.folder / BEST)
        return row

    def _save_last(self) -> None:
        if self.group.is_main:
            self.state.seconds = time.monotonic() - self._started
            run = {"identity": self._identity, "state": asdict(self.state)}
            Checkpoint(self.info, self.train_step.tensors(), run).save(self.folder / LAST)
