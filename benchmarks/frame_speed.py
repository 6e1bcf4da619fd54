"""One 640x360 frame, pixels in to boxes out, beside Ultralytics' nano models on OpenVINO INT8.

The two sides take turns, so that a change in the machine's speed reaches both.
"""

import json
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import peer
from PIL import Image
from timing import median_ms

from emberwatch import Detector
from emberwatch.detect.backends import BACKENDS
from emberwatch.media.scenes import burning, garden

PEERS = ("yolov8n", "yolo11n", "yolo26n")
ROUNDS = 7


def calibration_set(folder: Path) -> Path:
    for kind in ("images", "labels"):
        (folder / kind).mkdir()
    for number in range(16):
        Image.fromarray(burning(garden(number), number / 3, 1)).save(
            folder / f"images/{number}.png"
        )
        (folder / f"labels/{number}.txt").write_text("0 0.625 0.67 0.11 0.28\n")
    settings = {"path": str(folder), "train": "images", "val": "images", "names": ["fire", "smoke"]}
    (folder / "data.yaml").write_text(json.dumps(settings))
    return folder / "data.yaml"


def main() -> None:
    frame, ours = burning(garden(), 4, 1), {}
    for name in BACKENDS:
        detector = Detector(size=640, backend=name)
        assert (len(detector(garden())), bool(detector(frame))) == (0, True)
        ours[f"Emberwatch, {name}, no candidate"] = partial(detector, garden())
        ours[f"Emberwatch, {name}, a fire"] = partial(detector, frame)
    rounds = defaultdict(list)
    with TemporaryDirectory() as folder:
        picture = Path(folder, "frame.png")
        Image.fromarray(frame).save(picture)
        data = calibration_set(Path(folder))
        with peer.start("peer_frame_speed.py", picture, data, *PEERS) as process:
            for _ in range(ROUNDS):
                process.stdin.write("\n")
                for name, ms in json.loads(process.stdout.readline()).items():
                    rounds[name].append(ms)
                for name, look in ours.items():
                    time.sleep(0.3)  # The last runtime's threads spin for a moment.
                    rounds[name].append(median_ms(look))

    best_peer = min(median(times) for name, times in rounds.items() if name not in ours)
    print(f"{'':46}{'ms':>6}  {'range':>11}  against the fastest peer")
    for name, times in rounds.items():
        spread = f"{min(times):.2f}-{max(times):.2f}"
        print(f"{name:46}{median(times):6.2f}  {spread:>11}  {best_peer / median(times):.2f}x")


if __name__ == "__main__":
    main()
