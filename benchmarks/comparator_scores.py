"""Accuracy of other detectors after the same CPU time as a row of the papers' tables.

Usage: comparator_scores.py OUT DATASET... The datasets must label every class, as these trainers
take an unlabelled plume for background. Each network starts from random weights, trains on one
thread on our schedule, and is scored by `emberwatch evaluate`. Run it again to resume.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import peer
import torch
from torch import nn
from torchvision.models import detection

from emberwatch.datasets.formats import load_split, merged_classes, write_dataset
from emberwatch.evaluation.boxes import MIN_SCORE
from emberwatch.media.pictures import read_picture
from emberwatch.nets.network import as_images
from emberwatch.training.data.batches import Batches
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import named_recipe
from emberwatch.training.schedule import plan_step, rate_factor

SIZE, CPU_SECONDS = 256, 600
SCORED = ("val", "test")
RECIPE = named_recipe("ember", size=SIZE, multi_scale=False, learning_rate=1e-3)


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


def train_torchvision(build: Callable[[int], nn.Module], data: Path, out: Path) -> None:
    """torchvision has no trainer, so it gets our batches. Its class 0 is the background."""
    classes = merged_classes([data])
    network = build(len(classes) + 1).to(memory_format=torch.channels_last)
    samples = load_split([data], "train", classes)
    batches = Batches(samples, RECIPE, SIZE, ProcessGroup(torch.device("cpu")))
    list(batches.preload())
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=RECIPE.weight_decay, fused=True
    )
    start = time.process_time()
    for step in count():
        if (progress := (time.process_time() - start) / CPU_SECONDS) >= 1:
            break
        batch = batches[plan_step(RECIPE, step, progress)]
        owned = (batch.owners == number for number in range(RECIPE.batch))
        truth = [{"boxes": batch.boxes[o], "labels": batch.class_ids[o] + 1} for o in owned]
        optimiser.param_groups[0]["lr"] = RECIPE.learning_rate * rate_factor(progress)
        optimiser.zero_grad()
        sum(network(list(as_images(batch.pixels)), truth).values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step()
    network.eval().requires_grad_(False)
    for split in SCORED:
        rows = []
        for sample in load_split([data], split, classes):
            (found,) = network(list(as_images(torch.tensor(read_picture(sample.path)[None]))))
            found["boxes"][:, 2:] -= found["boxes"][:, :2]
            rows += [
                {
                    "image_id": sample.path.name,
                    "category_id": label - 1,
                    "bbox": box,
                    "score": score,
                }
                for box, label, score in zip(
                    *(found[key].tolist() for key in ("boxes", "labels", "scores")), strict=True
                )
            ]
        (out / f"{split}.json").write_text(json.dumps(rows))
    (out / "pictures").write_text(str(step * RECIPE.batch))


def train_ultralytics(name: str, data: Path, out: Path) -> None:
    rates = json.dumps([rate_factor(step / 1000) for step in range(1001)])
    arguments = name, data, out, SIZE, CPU_SECONDS, MIN_SCORE
    peer.start("peer_comparator_scores.py", *arguments).communicate(rates)


TRAINERS = {
    "YOLOv8n": partial(train_ultralytics, "yolov8n"),
    "YOLO11n": partial(train_ultralytics, "yolo11n"),
    "SSDlite": partial(train_torchvision, ssd),
    "Faster R-CNN": partial(train_torchvision, faster_rcnn),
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
