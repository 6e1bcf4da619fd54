"""Accuracy of other detectors and of ours, after the same CPU time.

Usage: comparator_scores.py OUT DATASET... The datasets must label every class, as the peers
take an unlabelled plume for background. Each network starts from random weights, trains on one
thread on our schedule, and is scored by `emberwatch evaluate`. Run it again to resume.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import peer
import torch
from torch import nn
from torchvision.models import detection

from emberwatch.datasets.formats import load_split, merged_classes, write_dataset
from emberwatch.detect.model_file import ModelInfo
from emberwatch.detect.predictor import Predictor
from emberwatch.detections import Pixels
from emberwatch.evaluation.boxes import MIN_SCORE
from emberwatch.media.pictures import read_picture
from emberwatch.nets.network import as_images
from emberwatch.nets.variants import BASES, build, variant
from emberwatch.training.box_losses import BOX_LOSSES
from emberwatch.training.checkpoint import torch_backend
from emberwatch.training.data.batches import Batch, Batches
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import named_recipe
from emberwatch.training.schedule import plan_step, rate_factor
from emberwatch.training.train_step import TrainStep

SIZE, CPU_SECONDS = 256, 600
NWD_PIXELS, TORCHVISION_RATE = 32, 1e-3
SCORED = ("val", "test")
RECIPE = named_recipe("ember", size=SIZE, multi_scale=False, pretrained=False)
CPU = ProcessGroup(torch.device("cpu"))
Rows = Iterable[tuple[list[float], int, float]]
"""Each box's corners, class and score."""


def ssd(classes: int) -> nn.Module:
    network = detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=classes, score_thresh=MIN_SCORE, detections_per_img=100
    )
    network.transform.fixed_size = SIZE, SIZE
    return network


def faster_rcnn(classes: int) -> nn.Module:
    return detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None,
        num_classes=classes,
        min_size=SIZE,
        max_size=SIZE,
        box_score_thresh=MIN_SCORE,
        # With the usual 512 regions a picture, it would see few pictures in the time.
        box_batch_size_per_image=32,
        rpn_post_nms_top_n_train=150,
        rpn_pre_nms_top_n_train=300,
    )


def timed_batches(data: Path) -> Iterator[tuple[int, Batch, float]]:
    """Each step's number, batch and share of the learning rate, until the time is up."""
    samples = load_split([data], "train", merged_classes([data]))
    batches = Batches(samples, RECIPE, SIZE, CPU)
    list(batches.preload())
    start = time.process_time()
    for step in count():
        if (progress := (time.process_time() - start) / CPU_SECONDS) >= 1:
            return
        yield step, batches[plan_step(RECIPE, step, progress)], rate_factor(progress)


def save_predictions(predict: Callable[[Pixels], Rows], steps: int, data: Path, out: Path) -> None:
    for split in SCORED:
        rows = [
            {
                "image_id": sample.path.name,
                "category_id": label,
                "bbox": [left, top, right - left, bottom - top],
                "score": score,
            }
            for sample in load_split([data], split, merged_classes([data]))
            for (left, top, right, bottom), label, score in predict(read_picture(sample.path))
        ]
        (out / f"{split}.json").write_text(json.dumps(rows))
    (out / "pictures").write_text(str(steps * RECIPE.batch))


def train_torchvision(make: Callable[[int], nn.Module], data: Path, out: Path) -> None:
    """torchvision has no trainer, so it gets our batches. Its class 0 is the background."""
    network = make(len(merged_classes([data])) + 1).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=RECIPE.weight_decay, fused=True
    )
    steps = 0
    for _, batch, rate in timed_batches(data):
        owned = (batch.owners == number for number in range(RECIPE.batch))
        truth = [{"boxes": batch.boxes[o], "labels": batch.class_ids[o] + 1} for o in owned]
        optimiser.param_groups[0]["lr"] = TORCHVISION_RATE * rate
        optimiser.zero_grad()
        sum(network(list(as_images(batch.pixels)), truth).values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step()
        steps += 1
    network.eval().requires_grad_(False)

    def predict(pixels: Pixels) -> Rows:
        (found,) = network(list(as_images(torch.tensor(pixels[None]))))
        columns = found["boxes"], found["labels"] - 1, found["scores"]
        return zip(*(column.tolist() for column in columns), strict=True)

    save_predictions(predict, steps, data, out)


def train_ours(name: str, data: Path, out: Path) -> None:
    classes = merged_classes([data])
    box_loss = BOX_LOSSES[variant(name).box_loss](NWD_PIXELS)
    trained = TrainStep(build(name, len(classes)), box_loss, RECIPE, CPU)
    losses = [trained.step(batch, step, rate) for step, batch, rate in timed_batches(data)]
    info = ModelInfo(name, classes, SIZE, dict.fromkeys(classes, MIN_SCORE))
    predictor = Predictor(torch_backend(trained.averaged), info)

    def predict(pixels: Pixels) -> Rows:
        found = predictor(pixels)
        columns = found.boxes, found.class_ids, found.scores
        return zip(*(column.tolist() for column in columns), strict=True)

    save_predictions(predict, len(losses), data, out)


def train_ultralytics(name: str, data: Path, out: Path) -> None:
    rates = json.dumps([rate_factor(step / 1000) for step in range(1001)])
    arguments = name, data, out, SIZE, CPU_SECONDS, MIN_SCORE
    peer.start("peer_comparator_scores.py", *arguments).communicate(rates)


TRAINERS = {
    "YOLOv8n": partial(train_ultralytics, "yolov8n"),
    "YOLO11n": partial(train_ultralytics, "yolo11n"),
    "SSDlite": partial(train_torchvision, ssd),
    "Faster R-CNN": partial(train_torchvision, faster_rcnn),
    **{f"our {name}": partial(train_ours, name) for name in BASES},
}


def main(out: Path, *sources: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    data, classes = out / "data", merged_classes(sources)
    if not data.exists():
        write_dataset(
            {name: load_split(sources, name, classes) for name in ("train", *SCORED)}, data
        )
    for name, train in TRAINERS.items():
        (folder := out / name).mkdir(exist_ok=True)
        if not (folder / "pictures").exists():
            train(data, folder)
        print(f"{name}: {(folder / 'pictures').read_text()} pictures seen", flush=True)
        for split in SCORED:
            options = ["--data", data, "--split", split, "--out", folder / split]
            options += ["--predictions", folder / f"{split}.json", "--first-category", "0"]
            subprocess.run([sys.executable, "-m", "emberwatch", "evaluate", *options], check=True)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
