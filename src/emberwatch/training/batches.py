"""The input pipeline: pictures are decoded once, and workers build whole uint8 batches."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import accumulate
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
from emberwatch.detect.resize import resize
from emberwatch.detections import Pixels
from emberwatch.media.pictures import read_picture
from emberwatch.training.augment import MASK_CELL, Canvas, Source, compose


class Plan(NamedTuple):
    """All that a batch depends on besides the seed, so a resumed run sees the same pictures."""

    step: int
    size: int
    mosaic: float


class Batch(NamedTuple):
    pixels: Tensor  # (batch, size, size, 3), uint8
    labelled: Tensor  # (batch, size / 8, size / 8, classes), bool
    owners: Tensor  # (boxes,): which picture each box is in
    class_ids: Tensor  # (boxes,)
    boxes: Tensor  # (boxes, 4)

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device, non_blocking=True) for tensor in self))


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)


class Batches(Dataset[Batch]):
    def __init__(self, samples: Sequence[Sample], batch: int, longest_side: int, seed: int) -> None:
        self.samples = samples
        self.batch = batch
        self.longest_side = longest_side
        self.seed = seed
        self.classes = samples[0].truth.classes
        self._cache: list[Pixels | None] = []
        # Mosaics are filled up mostly with the pictures that teach every class.
        self._filler_weights = list(
            accumulate(
                3 if len(sample.truth) and len(sample.labelled) == len(self.classes) else 1
                for sample in samples
            )
        )

    def preload(self) -> Iterator[None]:
        """Read every picture, so that a bad one fails now, and keep what half the memory holds."""
        room = psutil.virtual_memory().available // 2
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for start in range(0, len(self.samples), 256):
                for pixels in pool.map(self._read, self.samples[start : start + 256]):
                    room -= pixels.nbytes
                    self._cache.append(pixels if room > 0 else None)
                    yield

    def _read(self, sample: Sample) -> Pixels:
        pixels = read_picture(sample.path)
        scale = min(1, self.longest_side / max(pixels.shape[:2]))
        return resize(pixels, *(max(1, round(side * scale)) for side in pixels.shape[1::-1]))

    def _source(self, index: int) -> Source:
        sample = self.samples[index]
        pixels = self._cache[index] if self._cache else None
        return Source(
            self._read(sample) if pixels is None else pixels,
            sample.truth.boxes,
            sample.truth.class_ids,
            np.array([name in sample.labelled for name in self.classes]),
        )

    def __getitem__(self, plan: Plan) -> Batch:
        random = Random(f"{self.seed} {plan.step}")
        count, cells = len(self.samples), plan.size // MASK_CELL
        pixels = np.empty((self.batch, plan.size, plan.size, 3), np.uint8)
        labelled = np.empty((self.batch, cells, cells, len(self.classes)), bool)
        rows = []
        for slot in range(self.batch):
            epoch, place = divmod(plan.step * self.batch + slot, count)
            picks = [int(_order(self.seed, epoch, count)[place])]
            if random.random() < plan.mosaic:
                picks += random.choices(range(count), cum_weights=self._filler_weights, k=3)
                random.shuffle(picks)
            sources = [self._source(pick) for pick in picks]
            placed = compose(sources, Canvas(pixels[slot], labelled[slot]), random)
            rows.append(np.column_stack([np.full(len(placed), slot), placed]))
        table = torch.from_numpy(np.concatenate(rows)).float()
        return Batch(
            torch.from_numpy(pixels),
            torch.from_numpy(labelled),
            table[:, 0].long(),
            table[:, 1].long(),
            table[:, 2:].contiguous(),
        )

    def stream(self, plans: Iterable[Plan], workers: int, device: torch.device) -> Iterator[Batch]:
        # Forked workers share the decoded pictures; spawned ones would each get a copy.
        workers = workers if sys.platform == "linux" else 0
        # OpenCV's own threads would only compete with PyTorch's, and do not survive a fork.
        cv2.setNumThreads(0)
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=plans,
            num_workers=workers,
            pin_memory=device.type == "cuda",
            multiprocessing_context="fork" if workers else None,
        )
        return (batch.to(device) for batch in loader)
