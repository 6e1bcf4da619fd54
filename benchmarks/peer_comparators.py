"""The peer's half of `comparators.py`."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial

import torch
from timing import median_ms
from torchvision.models import detection
from ultralytics.nn.tasks import DetectionModel, WorldModel


def main() -> None:
    untrained = {"weights": None, "weights_backbone": None, "num_classes": 3}
    with redirect_stdout(sys.stderr):
        networks = {
            "SSD300 VGG16 (300x300)": detection.ssd300_vgg16(**untrained),
            "Faster R-CNN ResNet-50 FPN": detection.fasterrcnn_resnet50_fpn(
                min_size=384, max_size=640, **untrained
            ),
            "yolov8n-world": WorldModel("yolov8n-world.yaml", nc=2, verbose=False),
        }
        for name in ("yolov3-tiny", "yolov5s", "yolov9t", "yolo11n"):
            networks[name] = DetectionModel(f"{name}.yaml", nc=2, verbose=False)
    frame = torch.rand(1, 3, 384, 640)
    for name, network in networks.items():
        parameters = sum(parameter.numel() for parameter in network.parameters())
        with torch.no_grad():
            ms = median_ms(partial(network.eval(), frame), repeats=7, warm_up=2)
        print(json.dumps([name, parameters, ms]), flush=True)


if __name__ == "__main__":
    main()
