"""Small real flames, and things that only look like them, pasted into training pictures.

Both are cut out in the same way, so that the marks of pasting say nothing about fire.
"""

import math
from random import Random

import cv2
import numpy as np

from emberwatch.detections import Floats, Pixels
from emberwatch.media.scaling import resize

_MARGIN = 0.2
_SIDE_PIXELS = (11, 56)


def glow(pixels: Pixels) -> Floats:
    """From 0 to 1: how much each pixel looks like part of a flame, warm or burnt out."""
    red, _, blue = np.moveaxis(pixels.astype(np.float32), -1, 0)
    warmth = np.maximum((red - blue - 15) / 50, (blue - 200) / 40)
    return np.asarray(np.clip((red - 120) / 90, 0, 1) * np.clip(warmth, 0, 1))


def look_alike(pixels: Pixels, random: Random) -> Floats:
    """A box, in fractions, round one of the most flame-like spots of a picture without fire."""
    grid = 24
    small = resize(pixels, grid, grid)
    likeness = glow(small) * (40 + small[..., 0].astype(np.float32) - small[..., 2] / 2) + 0.01
    (cell,) = random.choices(range(grid**2), (likeness**2).ravel().tolist())
    centre = (np.array(divmod(cell, grid)[::-1]) + 0.5) / grid
    half = random.uniform(0.03, 0.12) * np.array([random.uniform(0.6, 1.2), 1])
    return np.asarray(np.clip([*(centre - half), *(centre + half)], 0, 1))


def is_whole_flame(box: Floats) -> bool:
    """Large enough to have a shape, not cut by the picture's edge, and not a line of fires."""
    width, height = box[2:] - box[:2]
    return bool(box.min() > 0.01 and box.max() < 0.99 and height > max(0.06, width / 1.5))


def is_glowing(pixels: Pixels, box: Floats) -> bool:
    """Whether a box, in fractions, would still be seen as a flame without what is round it."""
    left, top, right, bottom = (box * (pixels.shape[1::-1] * 2)).astype(int)
    return bool(glow(pixels[top : bottom + 1 : 4, left : right + 1 : 4]).mean() > 0.15)


def paste(
    source: Pixels, box: Floats, canvas: Pixels, taken: Floats, random: Random
) -> Floats | None:
    """Shrink `box` of `source` onto `canvas`. Gives its new box, or `None` if it hit `taken`."""
    corners = box.reshape(2, 2) * source.shape[1::-1]
    sides = np.maximum(corners[1] - corners[0], 1)
    start = np.maximum(corners[0] - _MARGIN * sides, 0).astype(int)
    end = np.ceil(corners[1] + _MARGIN * sides).astype(int)
    cut = source[start[1] : end[1], start[0] : end[0]]
    side = math.exp(random.uniform(*map(math.log, _SIDE_PIXELS)))
    scale = min(side / math.sqrt(sides.prod()), 1.5)
    width, height = (max(2, round(length * scale)) for length in cut.shape[1::-1])
    if max(width, height) >= len(canvas) // 2:
        return None
    left, top = (random.randrange(len(canvas) - length) for length in (width, height))
    if ((taken[:, :2] < (left + width, top + height)) & (taken[:, 2:] > (left, top))).all(1).any():
        return None

    patch = resize(cut, width, height)
    across, down = (np.minimum(1, 5 * (1 - abs(np.linspace(-1, 1, n)))) for n in (width, height))
    opacity = down[:, None] * across
    matte = cv2.GaussianBlur(glow(patch), (3, 3), 0.6)
    if matte.mean() > 0.12 and random.random() < 0.75:
        opacity = opacity * matte
    under = canvas[top : top + height, left : left + width]
    under[:] = under + opacity[..., None] * (patch.astype(np.float32) - under)
    placed = (corners - start) * (width / cut.shape[1], height / cut.shape[0]) + (left, top)
    return np.asarray(placed.ravel())
