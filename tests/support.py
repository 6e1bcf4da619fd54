"""Generated inputs, and ways to run the command."""

import json
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from emberwatch.address import Address
from emberwatch.detections import Detection, Detections
from emberwatch.media.video import Video
from emberwatch.panel.record import Record
from emberwatch.storage.files import new_token

CLASSES = ("fire", "smoke")
COMMAND = [sys.executable, "-m", "emberwatch"]


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def free_port():
    """From below the range that the system hands to outgoing connections."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def boxes(*rows):
    return Detections.of([Detection(*row) for row in rows], CLASSES)


def shapes_dataset(root: Path, names=CLASSES, side=96, seed=0, **counts):
    """Orange discs are fire and pale squares are smoke. Only `names` get labels."""
    random = np.random.default_rng(seed)
    counts = counts or {"train": 8, "val": 4}
    for split, count in counts.items():
        for kind in ("images", "labels"):
            (root / split / kind).mkdir(parents=True)
        for number in range(count):
            pixels = random.integers(0, 70, (side, side, 3), np.uint8)
            rows = []
            for half, name in enumerate(random.permutation(CLASSES)):
                if random.random() < 0.2:
                    continue
                r = int(random.integers(side // 8, side // 5))
                x = int(random.integers(r, side // 2 - r) + half * side // 2)
                y = int(random.integers(r, side - r))
                if name == "fire":
                    cv2.circle(pixels, (x, y), r, (255, 130, 20), -1)
                else:
                    cv2.rectangle(pixels, (x - r, y - r), (x + r, y + r), (170, 175, 190), -1)
                if name in names:
                    size = 2 * r / side
                    rows.append(f"{names.index(name)} {x / side} {y / side} {size} {size}\n")
            Image.fromarray(pixels).save(root / split / "images" / f"{number}.png")
            (root / split / "labels" / f"{number}.txt").write_text("".join(rows))
    folders = "".join(f"{split}: {split}/images\n" for split in counts)
    (root / "data.yaml").write_text(f"{folders}names: [{', '.join(names)}]\n")
    return root


def encode(path, pictures, rate=10, codec="h264", options=None, container_options=None):
    with av.open(str(path), "w", options=container_options) as container:
        stream = container.add_stream(codec, rate, options)
        stream.height, stream.width = pictures[0].shape[:2]
        if codec == "mjpeg":
            stream.pix_fmt = "yuvj420p"
        for pixels in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


def wall(width, height):
    """A detailed picture that is nothing like the garden."""
    blocks = np.random.default_rng(0).integers(40, 200, (36, 64), np.uint8)
    return cv2.cvtColor(cv2.resize(blocks, (width, height)), cv2.COLOR_GRAY2RGB)


def pictures_of(path):
    with Video(Address.file(path)) as video:
        return [frame.pixels() for frame in video.frames()]


def record(site, camera="shed", label="fire", **changes):
    """An incident that has yet to be raised."""
    id, now = site.store.new_id("incidents"), time.time()
    box, size = (0.1, 0.1, 0.2, 0.2), (640, 360)
    made = Record(id, new_token(id, now), camera, label, 0.8, box, size, now, now, id)
    return replace(made, **changes)


def raised(site, *arguments, **changes):
    with site.change() as panel:
        panel.raise_alarm(made := record(site, *arguments, **changes))
    return made
