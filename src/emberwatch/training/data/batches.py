"""The input pipeline: pictures are decoded once, and workers build whole uint8 batches."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from emberwatch.datasets.samples import Sample
from emberwatch.detections import Detections, Floats, Pixels
from emberwatch.errors import EmberwatchError
from emberwatch.media.pictures import read_reduced
from emberwatch.media.scaling import shrink
from emberwatch.parallel import cores, in_threads
from emberwatch.training.data.augment import MASK_CELL, Augmenter, Canvas, Source
from emberwatch.training.data.pasting import is_glowing, is_whole_flame, look_alike, paste
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import Recipe

_HARD_WEIGHT = 5


class Plan(NamedTuple):
    """All that a batch depends on besides the seed, so a resumed run sees the same pictures."""

    step: int
    size: int
    mixing: float
    """Scales the chances of mosaic and MixUp."""


class Batch(NamedTuple):
    pixels: Tensor  # (batch, size, size, 3), uint8
    labelled: Tensor  # (batch, size / 8, size / 8, classes), uint8
    owners: Tensor  # (boxes,): which picture each box is in
    class_ids: Tensor  # (boxes,)
    boxes: Tensor  # (boxes, 4)

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device, non_blocking=True) for tensor in self))


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)


def scenes_of(samples: Sequence[Sample], pattern: str | None) -> list[object]:
    try:
        matches = [re.search(pattern, s.path.name) if pattern else None for s in samples]
    except re.error as error:
        raise EmberwatchError(f"--scene-pattern is not a regular expression: {error}") from None
    return [(s.path.parent, m[0]) if m else s for s, m in zip(samples, matches, strict=True)]


def _crowding(samples: Sequence[Sample], pattern: str | None) -> Floats:
    """The root of the size of each picture's scene: 100 frames of a video count as 10 photos."""
    sizes = Counter(scenes := scenes_of(samples, pattern))
    return np.sqrt([sizes[scene] for scene in scenes])


class Batches(Dataset[Batch]):
    """A process's share of each batch. Together, a group sees what one process would."""

    def __init__(
        self, samples: Sequence[Sample], recipe: Recipe, longest_side: int, group: ProcessGroup
    ) -> None:
        self.samples = samples
        self.recipe = recipe
        self.longest_side = longest_side
        self.group = group
        self.classes = samples[0].truth.classes
        self._cache: list[Pixels | None] = []
        # Mosaics are filled up mostly with the pictures that teach every class.
        self._weights = np.array(
            [3 if s.truth and len(s.labelled) == len(self.classes) else 1 for s in samples]
        ) / _crowding(samples, recipe.scene_pattern)
        self._filler_weights = np.cumsum(self._weights).tolist()
        self._flames = [
            (index, box)
            for index, sample in enumerate(samples)
            for box, class_id in zip(sample.truth.boxes, sample.truth.class_ids, strict=True)
            if self.classes[class_id] == "fire" and is_whole_flame(box)
        ]
        self._fireless = [i for i, s in enumerate(samples) if "fire" in s.labelled and not s.truth]

    def preload(self) -> Iterator[None]:
        """Read every picture, so that a bad one fails now, and keep what half the memory holds."""
        room = psutil.virtual_memory().available // 2 // self.group.size
        for pixels in in_threads(self._read, self.samples, cores()):
            room -= pixels.nbytes
            self._cache.append(pixels if room > 0 else None)
            yield

    def mine(self, detect: Callable[[Pixels], Detections]) -> None:
        """Show oftener the pictures without boxes in which `detect` is surest that it sees one."""
        empty = [index for index, sample in enumerate(self.samples) if not sample.truth]
        empty.sort(key=lambda index: -detect(self._source(index).pixels).scores.max(initial=0))
        hardest = empty[: round(self.recipe.hard_share * len(empty))]
        self._weights[hardest] *= _HARD_WEIGHT
        self._filler_weights = np.cumsum(self._weights).tolist()
        self._fireless += sorted(set(hardest) & set(self._fireless)) * (_HARD_WEIGHT - 1)

    def _read(self, sample: Sample) -> Pixels:
        return shrink(read_reduced(sample.path, self.longest_side)[0], self.longest_side)

    def _source(self, index: int) -> Source:
        sample = self.samples[index]
        pixels = self._cache[index] if self._cache else None
        weight = 1 if sample.truth else self.recipe.box_free_weight
        return Source(
            self._read(sample) if pixels is None else pixels,
            sample.truth.boxes,
            sample.truth.class_ids,
            np.array([weight * (name in sample.labelled) for name in self.classes], np.uint8),
        )

    def _fillers(self, count: int, random: Random) -> list[int]:
        return random.choices(range(len(self.samples)), cum_weights=self._filler_weights, k=count)

    def _paint(self, number: int, canvas: Canvas, plan: Plan) -> Floats:
        """The run's `number`th picture."""
        seed, settings = self.recipe.seed, self.recipe.augmentation
        random = Random(f"{seed} {number}")
        augmenter = Augmenter(settings, random)
        epoch, place = divmod(number, len(self.samples))
        picks = [int(_order(seed, epoch, len(self.samples))[place])]
        if self.recipe.scene_pattern:
            picks = self._fillers(1, random)
        if augmenter.happens(settings.mosaic * plan.mixing):
            picks += self._fillers(3, random)
            random.shuffle(picks)
        rows = augmenter.compose([self._source(pick) for pick in picks], canvas)
        if augmenter.happens(settings.mixup * plan.mixing):
            others = [self._source(pick) for pick in self._fillers(len(picks), random)]
            rows = np.concatenate([rows, augmenter.mix_in(others, canvas)])
        if self._flames and augmenter.happens(settings.paste):
            rows = self._paste(canvas, rows, random)
        augmenter.degrade(canvas.pixels)
        return rows

    def _paste(self, canvas: Canvas, rows: Floats, random: Random) -> Floats:
        for index in random.sample(self._fireless, min(3, len(self._fireless))):
            source = self._source(index).pixels
            paste(source, look_alike(source, random), canvas.pixels, rows[:, 1:], random)
        for index, box in random.choices(self._flames, k=random.randint(1, 2)):
            if not is_glowing(source := self._source(index).pixels, box):
                continue
            if (placed := paste(source, box, canvas.pixels, rows[:, 1:], random)) is not None:
                left, top, right, bottom = (placed // MASK_CELL).astype(int)
                cells = canvas.labelled[top : bottom + 1, left : right + 1]
                np.minimum(cells, 1, out=cells)
                rows = np.vstack([rows, [self.classes.index("fire"), *placed]])
        return rows

    def __getitem__(self, plan: Plan) -> Batch:
        share, cells = self.recipe.batch // self.group.size, plan.size // MASK_CELL
        first = plan.step * self.recipe.batch + self.group.rank * share
        pixels = np.empty((share, plan.size, plan.size, 3), np.uint8)
        labelled = np.empty((share, cells, cells, len(self.classes)), np.uint8)
        rows = []
        for slot in range(share):
            placed = self._paint(first + slot, Canvas(pixels[slot], labelled[slot]), plan)
            rows.append(np.column_stack([np.full(len(placed), slot), placed]))
        table = torch.from_numpy(np.concatenate(rows)).float()
        return Batch(
            torch.from_numpy(pixels),
            torch.from_numpy(labelled),
            table[:, 0].long(),
            table[:, 1].long(),
            table[:, 2:].contiguous(),
        )

    def stream(self, plans: Iterable[Plan], workers: int) -> Iterator[Batch]:
        # Forked workers share the decoded pictures; spawned ones would each get a copy.
        workers = workers if sys.platform == "linux" else 0
        # OpenCV's own threads would only compete with PyTorch's, and do not survive a fork.
        cv2.setNumThreads(0)
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=plans,
            num_workers=workers,
            pin_memory=self.group.device.type == "cuda",
            multiprocessing_context="fork" if workers else None,
        )
        return (batch.to(self.group.device) for batch in loader)
