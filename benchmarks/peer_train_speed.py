"""The peer's half of `train_speed.py`: prints the seconds that each epoch took."""

import json
import sys
import time
from contextlib import redirect_stdout

import torch
from ultralytics import YOLO


def main(data: str, size: str, batch: str, epochs: str, threads: str) -> None:
    marks = []

    def mark(_: object) -> None:
        torch.set_num_threads(int(threads))  # Left alone, it would give itself one core fewer.
        marks.append(time.perf_counter())

    with redirect_stdout(sys.stderr):
        model = YOLO("yolov8n.yaml")
        model.add_callback("on_train_epoch_start", mark)
        model.add_callback("on_train_epoch_end", mark)
        model.train(
            data=data,
            imgsz=int(size),
            batch=int(batch),
            epochs=int(epochs),
            device="cpu",
            cache="ram",
            close_mosaic=0,
            pretrained=False,
            val=False,
            plots=False,
            project=f"{data}.runs",
        )
    print(json.dumps([end - start for start, end in zip(marks[::2], marks[1::2], strict=True)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
