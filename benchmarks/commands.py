"""Wall time, CPU time and peak memory of whole commands, on small and on very large inputs.

Usage: commands.py CALM_VIDEO [GROUP...]. Pictures and videos are made from that footage, as
`cameras.py` sends it. Run `frame_speed.py` first, which makes the peer's model.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import peer

INPUTS = peer.WORK / "commands"
SHIPPED = Path(__file__).resolve().parents[1] / "src/emberwatch/detect/ember.safetensors"
API = "import sys, emberwatch; list(map(emberwatch.Detector(), sys.argv[1:]))"


def make_inputs(calm: Path) -> None:
    import av
    import cameras
    import cv2
    import numpy as np

    clip = cameras.encoded([calm], cameras.SCENARIOS["1"])
    for count in (1000, 10_000):
        (INPUTS / f"{count}-jpegs").mkdir(parents=True)
    for number, frame in zip(range(250), cameras.frames(clip), strict=False):
        frame.to_image().save(first := INPUTS / f"1000-jpegs/{number}.jpg", quality=90)
        for count in (1000, 10_000):
            for copy in range(number + 250 * (count == 1000), count, 250):
                os.link(first, INPUTS / f"{count}-jpegs/{copy}.jpg")
    frame.to_image().resize((6000, 4000)).save(INPUTS / "24mp.jpg", quality=90)

    for name, seconds in (("minute", 60), ("hour", 3600)):
        with av.open(str(clip)) as source, av.open(str(INPUTS / f"{name}.mp4"), "w") as target:
            stream = target.add_stream_from_template(original := source.streams.video[0])
            packets = [packet for packet in source.demux(original) if packet.size]
            for number, packet in enumerate(packets * (seconds // cameras.CLIP_SECONDS)):
                copy = av.Packet(bytes(packet))
                copy.stream, copy.is_keyframe = stream, packet.is_keyframe
                copy.pts, copy.dts, copy.time_base = number, number, 1 / original.guessed_rate
                target.mux(copy)

    random = np.random.default_rng(0)
    for count in (1000, 10_000, 100_000):
        root = INPUTS / f"{count}-dataset"
        for number in range(count):
            split = root / ("train" if number % 10 else "val")
            for kind in ("images", "labels") * (number < 2):
                (split / kind).mkdir(parents=True)
            pixels = cv2.resize(random.integers(0, 256, (8, 8, 3), np.uint8), (128, 96))
            cv2.imwrite(str(split / f"images/{number}.jpg"), pixels)
            (split / f"labels/{number}.txt").write_text(f"{number % 3 % 2} 0.5 0.5 0.2 0.3\n")
        (root / "data.yaml").write_text(
            "train: train/images\nval: val/images\nnames: [fire, smoke]"
        )


def measure(title: str, *arguments: object, repeats: int = 1, python: str | None = None) -> float:
    runs, program = [], ["-c", python] if python else ["-m", "emberwatch"]
    for _ in range(repeats):
        with TemporaryDirectory() as folder:
            start, command = time.perf_counter(), [sys.executable, *program, *map(str, arguments)]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        if status:
            sys.exit(f"{title} failed")
        runs.append((wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    wall, cpu, kibibytes = sorted(runs)[repeats // 2]
    print(f"{title:48}{wall:7.2f} s {cpu:7.2f} s CPU {kibibytes * 1024 / 1e6:6.0f} MB", flush=True)
    return wall


def beside_the_peer() -> None:
    """Both sides are timed from their first result."""
    for name in ("1000-jpegs", "minute.mp4"):
        theirs = json.loads(peer.start("peer_files.py", INPUTS / name).communicate()[0])
        print(f"{'the peer, ' + name:48}{theirs:7.2f} s")
        for size in ([], ["--size", "640"]):
            command = [sys.executable, "-m", "emberwatch", "detect", INPUTS / name, "--json", *size]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                start = time.perf_counter()
                process.stdout.read()
            ours = time.perf_counter() - start
            print(f"{' '.join(['detect', name, *size]):48}{ours:7.2f} s {theirs / ours:7.2f}x")


def files() -> None:
    for name in ("1000-jpegs/0.jpg", "24mp.jpg"):
        measure(f"detect {name}", "detect", INPUTS / name, repeats=5)
    measure("detect 24mp.jpg --tiles", "detect", INPUTS / "24mp.jpg", "--tiles")
    measure("detect 10000-jpegs", "detect", INPUTS / "10000-jpegs")
    measure("Detector, 24mp.jpg", INPUTS / "24mp.jpg", python=API)
    measure("Detector, 1000-jpegs", *(INPUTS / "1000-jpegs").iterdir(), python=API)
    for name in ("minute.mp4", "hour.mp4"):
        measure(f"replay {name}", "replay", INPUTS / name)
    measure("dataset frames minute.mp4", "dataset", "frames", INPUTS / "minute.mp4", "--out", "a")
    measure("benchmark", "benchmark")


def datasets() -> None:
    for name in ("10000-dataset", "100000-dataset"):
        data = INPUTS / name
        measure(f"dataset check {name}", "dataset", "check", data)
        measure(f"dataset split {name}", "dataset", "split", data, "--out", "a")
        measure(f"dataset convert {name}", "dataset", "convert", data, "--to", "coco", "--out", "a")
        measure(f"evaluate {name}", "evaluate", "--data", data, "--size", 128)


def training() -> None:
    """Each at one size, and at ten times that."""
    for count in (1000, 10_000):
        data, options = INPUTS / f"{count}-dataset", ["--size", 128, "--weights", "shipped"]
        measure(f"train, one epoch of {count}", "train", "--data", data, *options, "--epochs", 1)
        exported = ["--size", 128, "--out", "a.onnx"]
        measure(f"export with {count}", "export", SHIPPED, "--data", data, *exported)
        with TemporaryDirectory() as folder:
            shutil.copytree(data / "train/images", Path(folder, "images"))
            measure(f"dataset prelabel {count}", "dataset", "prelabel", folder)


GROUPS = {"peer": beside_the_peer, "files": files, "datasets": datasets, "training": training}

if __name__ == "__main__":
    if sys.argv[2:] == ["make"]:
        make_inputs(Path(sys.argv[1]))
        sys.exit()
    if not INPUTS.exists():
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, sys.argv[1], "make"], check=True)
    for group in sys.argv[2:] or GROUPS:
        GROUPS[group]()
