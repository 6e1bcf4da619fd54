"""Fitting the second look to a detector's own true and false boxes."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from emberwatch.atomic import replacing
from emberwatch.datasets.formats import load_split
from emberwatch.datasets.samples import Sample
from emberwatch.detect.backends.onnxruntime import load
from emberwatch.detect.detector import Detector
from emberwatch.detect.second_look import CLASSES, SIDE
from emberwatch.errors import InputError
from emberwatch.nets.second_look import CropFeatures, crop_head
from emberwatch.training.data.batches import scenes_of
from emberwatch.training.data.crops import UNKNOWN, crops_of, read_look_alikes
from emberwatch.training.export.quantise import quiet_quantiser

_WEAKEST_BOX = 0.04
_PICTURES_A_SCENE = 3
_EPOCHS, _BATCH, _RATE, _WEIGHT_DECAY = 12, 256, 1e-3, 0.1


def train_second_look(
    data: Sequence[Path],
    model: Path | None,
    target: Path,
    scene_pattern: str | None = None,
    pretrained: bool = True,
) -> int:
    """Write it as one INT8 file. Gives the number of crops."""
    random, detector = Random(0), Detector(model, confidence=_WEAKEST_BOX, second_look=False)
    samples = _few_of_each_scene(load_split(data, "train", CLASSES), scene_pattern, random)
    empty = [sample for sample in samples if not sample.truth]
    if not empty or len(empty) == len(samples):
        raise InputError(data[0], "the `train` split needs pictures with boxes and without")
    look_alikes = {k: v for dataset in data for k, v in read_look_alikes(dataset).items()}
    torch.manual_seed(0)
    network = CropFeatures(SIDE, pretrained)
    with TemporaryDirectory() as scratch:
        # The head learns from the features as they are after rounding to 8 bits.
        _export(network, path := Path(scratch, "features.onnx"))
        frozen, features, labels = load(path.read_bytes(), None, ["CPUExecutionProvider"]), [], []
        # What is not fire varies far more than fire does, so those pictures are seen twice.
        for sample in track(samples + empty, "Looking at crops", console=Console(stderr=True)):
            alike = look_alikes.get(sample.path, [])
            for crop, row in crops_of(
                sample, detector, alike, lambda: random.choice(empty), random
            ):
                features.append(frozen.run(None, {"crop": crop[None]})[0][0])
                labels.append(row)
    head = _fit(torch.tensor(np.array(features)), torch.tensor(labels).float())
    with replacing(target) as staged:
        _export(nn.Sequential(network, head, nn.Sigmoid()), staged)
    return len(labels)


def _few_of_each_scene(samples: list[Sample], pattern: str | None, random: Random) -> list[Sample]:
    random.shuffle(samples)
    taken, kept = Counter[object](), []
    for sample, scene in zip(samples, scenes_of(samples, pattern), strict=True):
        taken[scene] += 1
        kept += [sample] * (taken[scene] <= _PICTURES_A_SCENE)
    return kept


def _fit(features: Tensor, labels: Tensor) -> nn.Module:
    head, batches = crop_head(features.shape[1], len(CLASSES)), max(1, len(features) // _BATCH)
    optimiser = torch.optim.AdamW(head.parameters(), _RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, _EPOCHS * batches)
    for _ in range(_EPOCHS):
        for rows in torch.randperm(len(features)).tensor_split(batches):
            truth, known = labels[rows].clamp(min=0), (labels[rows] != UNKNOWN).float()
            loss = nn.functional.binary_cross_entropy_with_logits(
                head(features[rows]), truth, known
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return head


def _export(network: nn.Module, target: Path) -> None:
    """Activations are scaled as they come: a transformer's outliers defeat fixed scales."""
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        example, source = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8), Path(scratch, "a.onnx")
        torch.onnx.export(
            network.eval(), (example,), source, input_names=["crop"], opset_version=17, dynamo=False
        )
        with quiet_quantiser():
            # With 7 bits, as CPUs without VNNI overflow on 8.
            quantize_dynamic(source, target, ["MatMul"], per_channel=True, reduce_range=True)
