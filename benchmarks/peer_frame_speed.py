"""The peer's half of `frame_speed.py`. Each line on standard input asks for one round."""

import json
import sys
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import torch
from timing import median_ms
from ultralytics import YOLO

SHAPE = [384, 640]


def int8_model(name: str, data: str, shape: list[int] = SHAPE, suffix: str = "") -> YOLO:
    """Untrained, with two classes. It finds nothing, which spares it any work on boxes."""
    from ultralytics.nn.tasks import DetectionModel

    folder = Path(f"{name}{suffix}_int8_openvino_model")
    if not folder.exists():
        model = YOLO(f"{name}.yaml")
        network = DetectionModel(f"{name}.yaml", nc=2, verbose=False)
        network.args, network.task = model.model.args, "detect"
        model.model = network
        with TemporaryDirectory(dir=".") as scratch, chdir(scratch):
            made = model.export(format="openvino", quantize=8, imgsz=shape, data=data)
            Path(made).rename(".." / folder)
    return YOLO(folder, task="detect")


def main(picture: str, data: str, *names: str) -> None:
    frame, answers, cores = cv2.imread(picture), sys.stdout, torch.get_num_threads()
    with redirect_stdout(sys.stderr):
        models = {name: int8_model(name, data) for name in names}
        int8_model("yolov8n", data, [320, 320], "-320")  # For peer_motion_gate.py.
        for _ in sys.stdin:
            times = {}
            for name, model in models.items():
                call = partial(model, frame, imgsz=SHAPE, verbose=False)
                call()
                # OpenVINO always has every core; PyTorch's threads may help it or get in its way.
                for threads in {1, cores}:
                    torch.set_num_threads(threads)
                    times[f"{name}, OpenVINO INT8, PyTorch threads: {threads}"] = median_ms(call)
            print(json.dumps(times), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
