"""The one resize that detection, evaluation and calibration share."""

from typing import cast

import cv2
import numpy as np

from emberwatch.detections import Pixels

MULTIPLE = 32


def input_shape(width: int, height: int, size: int) -> tuple[int, int]:
    """The (width, height) at which a network sees a picture, its longer side being `size`.

    Each side goes to the nearest multiple of 32. That stretches a picture by a few per cent,
    which training prepares for, and spends no time on padding.
    """
    steps = size / max(width, height) / MULTIPLE
    return max(1, round(width * steps)) * MULTIPLE, max(1, round(height * steps)) * MULTIPLE


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    # Bilinear sampling skips pixels past 2x, and a small flame with them. Exact halving averages
    # them all, and is several times faster than OpenCV's general area filter.
    while pixels.shape[1] > 2 * width and pixels.shape[0] > 2 * height:
        rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
        even = pixels[: rows * 2, : columns * 2]
        pixels = cast(Pixels, cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
    if pixels.shape[:2] == (height, width):
        return np.ascontiguousarray(pixels)
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR))


def fit(pixels: Pixels, size: int) -> Pixels:
    return resize(pixels, *input_shape(pixels.shape[1], pixels.shape[0], size))


def shrink(pixels: Pixels, longest_side: int) -> Pixels:
    """The picture in its own proportions, no larger than `longest_side`."""
    scale = min(1, longest_side / max(pixels.shape[:2]))
    return resize(pixels, *(max(1, round(side * scale)) for side in pixels.shape[1::-1]))
