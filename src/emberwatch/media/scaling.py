"""Making pictures smaller, for networks and for people alike."""

from typing import cast

import cv2
import numpy as np

from emberwatch.detections import Pixels


def halve(pixels: Pixels) -> Pixels:
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    even = pixels[: rows * 2, : columns * 2]
    return cast(Pixels, cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    # Bilinear sampling skips pixels past 2x, and a small flame with them. Exact halving averages
    # them all, and is several times faster than OpenCV's general area filter.
    while pixels.shape[1] > 2 * width and pixels.shape[0] > 2 * height:
        pixels = halve(pixels)
    if pixels.shape[:2] == (height, width):
        return np.ascontiguousarray(pixels)
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR))


def shrink(pixels: Pixels, longest_side: int) -> Pixels:
    """The picture in its own proportions, no larger than `longest_side`."""
    scale = min(1, longest_side / max(pixels.shape[:2]))
    return resize(pixels, *(max(1, round(side * scale)) for side in pixels.shape[1::-1]))
