"""The careful way, for `cameras.py`, as Frigate works.

FFmpeg decodes the sub-stream and passes on five frames a second. Where one differs from the
background, YOLOv8n looks at a region of 320 px, straight on OpenVINO and on one thread.
"""

import subprocess
import sys
import time

import cv2
import numpy as np
import openvino
import psutil

WIDTH, HEIGHT, REGION, SHRINK = 640, 360, 320, 4
MODEL = "yolov8n-320_int8_openvino_model/yolov8n.xml"


def regions(moved: np.ndarray) -> list[tuple[int, int]]:
    """The fewest that a greedy choice finds to hold the middle of all that moved."""
    _, _, sizes, middles = cv2.connectedComponentsWithStats(moved)
    corners = []
    for x, y in sorted(map(tuple, SHRINK * middles[1:][sizes[1:, cv2.CC_STAT_AREA] >= 10])):
        if not any(0 <= x - left < REGION and 0 <= y - top < REGION for left, top in corners):
            corner = np.clip((x - 30, y - REGION / 2), 0, (WIDTH - REGION, HEIGHT - REGION))
            corners.append(tuple(corner.astype(int)))
    return corners


def main(url: str, seconds: float) -> float:
    cv2.setNumThreads(0)
    network = openvino.compile_model(MODEL, "CPU", {"INFERENCE_NUM_THREADS": 1})
    command = f"ffmpeg -v quiet -threads 1 -rtsp_transport tcp -i {url} -vf fps=5 -f rawvideo -"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE) as ffmpeg:
        decoder, background = psutil.Process(ffmpeg.pid), None
        for frames in (25, round(5 * seconds)):  # The first round is a warm-up.
            started = time.process_time() + sum(decoder.cpu_times())
            for _ in range(frames):
                planes = np.frombuffer(ffmpeg.stdout.read(WIDTH * HEIGHT * 3 // 2), np.uint8)
                planes = planes.reshape(-1, WIDTH)
                small = cv2.blur(planes[:HEIGHT:SHRINK, ::SHRINK], (3, 3)).astype(np.float32)
                background = small if background is None else background
                moved = (cv2.absdiff(small, background) > 30).astype(np.uint8)
                cv2.accumulateWeighted(small, background, 0.05)
                for left, top in regions(cv2.dilate(moved, None)):
                    pixels = cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)
                    crop = pixels[top : top + REGION, left : left + REGION]
                    network(cv2.dnn.blobFromImage(crop, 1 / 255))[0][0, 4:].max()
        used = time.process_time() + sum(decoder.cpu_times()) - started
        ffmpeg.kill()
    return 1000 * used / seconds


if __name__ == "__main__":
    print(main(sys.argv[1], float(sys.argv[2])))
