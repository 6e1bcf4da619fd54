"""The usual way, for `cameras.py`: OpenCV reads every frame, and YOLOv8n looks five times a second.

It runs as the libraries come, or held to one core, where no thread spins waiting for another.
"""

import os
import sys
import time
from contextlib import redirect_stdout

import cv2
import torch
from ultralytics import YOLO


def main(url: str, seconds: float, one_core: bool) -> float:
    if one_core:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp"
    model = YOLO("yolov8n_int8_openvino_model", task="detect")
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1] * one_core)
    for frames in (100, round(25 * seconds)):  # The first round is a warm-up.
        started = time.process_time()
        for number in range(frames):
            frame = capture.read()[1]
            if number % 5 == 0:
                model(frame, imgsz=[384, 640], verbose=False)
                if one_core:
                    torch.set_num_threads(1)
    return 1000 * (time.process_time() - started) / seconds


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        result = main(sys.argv[1], float(sys.argv[2]), sys.argv[3] == "True")
    print(result)
