"""Taking pictures to label from a video."""

import math
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
from PIL import Image

from emberwatch.address import Address
from emberwatch.media.files import unused_path
from emberwatch.media.video import Video

# A perceptual hash would call a view the same with and without a small flame in it. Here a frame
# is new if any one cell of a coarse grid has changed.
_GRID = (64, 36)
_NEW_ABOVE = 20
_REMEMBERED = 200


def extract_frames(source: str, out: Path, every_seconds: float) -> Iterator[Path | None]:
    """The file written for each frame that was due, or `None` where it was a near-duplicate."""
    kept: deque[Any] = deque(maxlen=_REMEMBERED)
    slot = -math.inf
    with Video(Address.file(source), threads=0) as video:
        for frame in video.frames():
            if (now := (frame.time + 1e-3) // every_seconds) <= slot:
                continue
            slot, pixels = now, frame.pixels()
            cells = cv2.resize(pixels, _GRID, interpolation=cv2.INTER_AREA)
            if any(cv2.absdiff(cells, earlier).max() <= _NEW_ABOVE for earlier in kept):
                yield None
                continue
            kept.appendleft(cells)
            path = unused_path(out / f"{Path(source).stem}_{round(frame.time * 1000):08}.jpg")
            Image.fromarray(pixels).save(path, quality=95)
            yield path
