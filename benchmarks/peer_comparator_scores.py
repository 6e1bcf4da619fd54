"""The peer's half of `comparator_scores.py`. The learning rate's schedule comes on stdin."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from ultralytics import YOLO

BATCH = 16


def main(name: str, data: str, out: str, size: str, seconds: str, least_score: str) -> None:
    rates, starts = json.load(sys.stdin), []

    def before_batch(trainer: Any) -> None:
        """Its own schedule moves once an epoch, which is too coarse for so short a run."""
        starts.append(time.process_time())
        progress = min(1, (starts[-1] - starts[0]) / float(seconds))
        for group in trainer.optimizer.param_groups:
            group["lr"] = group["initial_lr"] * rates[int(progress * (len(rates) - 1))]
        trainer.stop = progress == 1

    model = YOLO(f"{name}.yaml")
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(1))
    model.add_callback("on_train_batch_start", before_batch)
    model.train(
        data=f"{data}/data.yaml",
        imgsz=int(size),
        batch=BATCH,
        nbs=BATCH,
        optimizer="AdamW",
        lr0=2e-3,
        momentum=0.9,
        warmup_epochs=0,
        mosaic=0.5,
        device="cpu",
        cache="ram",
        pretrained=False,
        val=False,
        plots=False,
        project=out,
    )
    for split in ("val", "test"):
        rows = []
        pictures = f"{data}/{split}/images"
        for found in model.predict(pictures, stream=True, conf=float(least_score), iou=0.5):
            rows += [
                {
                    "image_id": Path(found.path).name,
                    "category_id": int(label),
                    "bbox": [left, top, right - left, bottom - top],
                    "score": score,
                }
                for left, top, right, bottom, score, label in found.boxes.data.tolist()
            ]
        Path(out, f"{split}.json").write_text(json.dumps(rows))
    Path(out, "pictures").write_text(str(len(starts) * BATCH))


if __name__ == "__main__":
    main(*sys.argv[1:])
