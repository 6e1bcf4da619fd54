"""The peer's half of `commands.py`: its best seconds for a folder or a video, less starting up."""

import json
import sys
import time
from contextlib import redirect_stdout

import torch
from peer_frame_speed import SHAPE
from ultralytics import YOLO


def main(source: str) -> None:
    times = []
    with redirect_stdout(sys.stderr):
        for threads in {1, torch.get_num_threads()}:
            model = YOLO("yolov8n_int8_openvino_model", task="detect")
            results = model(source, imgsz=SHAPE, stream=True, verbose=False)
            next(results)
            torch.set_num_threads(threads)
            start = time.perf_counter()
            sum(1 for _ in results)
            times.append(time.perf_counter() - start)
    print(json.dumps(min(times)))


if __name__ == "__main__":
    main(sys.argv[1])
