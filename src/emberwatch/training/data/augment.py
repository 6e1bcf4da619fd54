"""Making one training picture out of labelled ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.detections import Floats, Pixels, area
from emberwatch.media.scaling import resize
from emberwatch.training.data import optics
from emberwatch.training.recipe import Augmentation

MASK_CELL = 8
_MIN_VISIBLE = 0.2
_MIN_SIDE_PIXELS = 3
_LUMA = np.array([0.299, 0.587, 0.114])
_CORNERS = [[0, 1], [2, 1], [0, 3], [2, 3]]


class Source(NamedTuple):
    pixels: Pixels
    boxes: Floats  # (n, 4), in fractions of the picture
    class_ids: NDArray[np.intp]
    labelled: NDArray[np.uint8]  # (classes,)


@dataclass
class Canvas:
    """A square training picture. `labelled` is the weight of each class in each 8-pixel cell."""

    pixels: Pixels
    labelled: NDArray[np.uint8]  # (size / 8, size / 8, classes)


class Augmenter:
    """Methods that draw return the boxes that they drew, as rows of class id and box."""

    def __init__(self, settings: Augmentation, random: Random) -> None:
        self.settings = settings
        self.random = random

    def happens(self, probability: float) -> bool:
        return self.random.random() < probability

    def compose(self, sources: Sequence[Source], canvas: Canvas) -> Floats:
        """Fill `canvas` from one source, or from four as a mosaic."""
        size = len(canvas.pixels)
        if len(sources) == 1:
            tiles, zoom = [(0, 0, size, size)], self.settings.zoom_range
        else:
            cells = size // MASK_CELL
            x, y = (round(self.random.uniform(0.3, 0.7) * cells) * MASK_CELL for _ in "xy")
            tiles = [(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)]
            zoom = self.settings.mosaic_zoom_range
        rows = []
        for source, (left, top, right, bottom) in zip(sources, tiles, strict=True):
            extent = math.sqrt((right - left) * (bottom - top)) * self._log_uniform(*zoom)
            if not len(source.boxes) and self.happens(self.settings.close_up):
                # Few photographs are of bare road or wall. Cameras see them, and they look smoky.
                extent *= self._log_uniform(1.5, 6)
            placed = self._place(source, canvas.pixels[top:bottom, left:right], extent)
            rows.append(placed + np.array([0, left, top, left, top]))
            canvas.labelled[
                top // MASK_CELL : bottom // MASK_CELL, left // MASK_CELL : right // MASK_CELL
            ] = source.labelled
        return np.concatenate(rows)

    def mix_in(self, sources: Sequence[Source], canvas: Canvas) -> Floats:
        """MixUp: blend a second composition over `canvas`."""
        other = Canvas(np.empty_like(canvas.pixels), np.empty_like(canvas.labelled))
        rows = self.compose(sources, other)
        share = self.random.uniform(0.2, 0.8)
        cv2.addWeighted(canvas.pixels, 1 - share, other.pixels, share, 0, dst=canvas.pixels)
        np.minimum(canvas.labelled, other.labelled, out=canvas.labelled)
        return rows

    def _log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def _offset(self, room: int, length: float, focus: float | None) -> float:
        """Where a picture of `length` starts on one axis, with `focus` (a fraction) in view."""
        low, high = sorted((0.0, room - length))
        if focus is None:
            return self.random.uniform(low, high)
        return min(max(self.random.uniform(0.1, 0.9) * room - focus * length, low), high)

    def _layout(
        self, source: Source, room: tuple[int, int], extent: float
    ) -> tuple[Floats, Floats]:
        """A matrix and a shift that take fractions of the source to pixels of a tile."""
        height, width = source.pixels.shape[:2]
        # Many datasets are stretched to squares, so shape must not give a fire away.
        stretch = self._log_uniform(0.8, 1.25) * math.sqrt(width / height)
        if self.happens(self.settings.half_width):
            stretch *= math.sqrt(0.5)
        lengths = extent * stretch, extent / stretch
        focus = [None, None]
        if len(source.boxes):
            focus = source.boxes[self.random.randrange(len(source.boxes))].reshape(2, 2).mean(0)
        quarters = self.random.randint(1, 3) * self.happens(self.settings.quarter_turn)
        upright = room[::-1] if quarters % 2 else room
        start = np.array(list(map(self._offset, upright, lengths, focus)))

        settings, middle = self.settings, np.array(room) / 2
        flips = [
            1 - 2 * self.happens(p) for p in (settings.horizontal_flip, settings.vertical_flip)
        ]
        angle = math.radians(self.random.uniform(-1, 1) * settings.rotation_degrees)
        cos, sin = (
            math.cos(angle + quarters * math.pi / 2),
            math.sin(angle + quarters * math.pi / 2),
        )
        turn = np.array([[cos, -sin], [sin, cos]]) * flips
        return turn * lengths, turn @ (start - np.array(upright) / 2) + middle

    def _place(self, source: Source, tile: Pixels, extent: float) -> Floats:
        """Draw `source` into `tile`, about `extent` pixels across."""
        room = tile.shape[1], tile.shape[0]
        matrix, shift = self._layout(source, room, extent)
        pixels = source.pixels
        if extent < 0.55 * math.sqrt(pixels.shape[0] * pixels.shape[1]):
            # A warp skips pixels where detection's resize averages them.
            pixels = resize(pixels, *(max(1, side // 2) for side in pixels.shape[1::-1]))
        per_pixel = matrix / pixels.shape[1::-1]
        # OpenCV maps pixel centres, and boxes are measured from pixel edges.
        warp = np.column_stack([per_pixel, shift + (per_pixel.sum(1) - 1) / 2])
        fill = (self.random.randrange(160),) * 3
        warped = cv2.warpAffine(pixels, warp, room, borderValue=fill)
        tile[:] = cv2.transform(warped, self._colour_matrix())

        corners = source.boxes[:, _CORNERS] @ matrix.T + shift
        whole = np.hstack([corners.min(axis=1), corners.max(axis=1)])
        boxes = np.clip(whole, 0, room * 2)
        sides = boxes[:, 2:] - boxes[:, :2]
        # What is left of a large plume is still plainly a plume.
        enough = area(boxes) >= np.minimum(_MIN_VISIBLE * area(whole), 48**2)
        kept = enough & (sides.min(axis=1) >= _MIN_SIDE_PIXELS)
        return np.column_stack([source.class_ids, boxes])[kept]

    def _colour_matrix(self) -> Floats:
        """Hue, saturation, white balance, exposure and contrast, to apply in one pass."""
        uniform, grey = self.random.uniform, self.happens(self.settings.grey)
        # Turning the colour cube round its grey diagonal changes hue.
        angle = math.radians(uniform(-1, 1) * self.settings.hue_degrees)
        hue, _ = cv2.Rodrigues(np.full(3, angle / math.sqrt(3)))
        saturation = 0 if grey else self._log_uniform(*self.settings.saturation_range)
        balance = np.array([[1.0 if grey else uniform(0.93, 1.07)] for _ in range(3)])
        mixing = (saturation * hue + (1 - saturation) * _LUMA) * balance
        return np.hstack([mixing * self._log_uniform(0.7, 1.25), np.full((3, 1), uniform(-20, 15))])

    def degrade(self, pixels: Pixels) -> None:
        """Make a finished picture look like a camera's."""
        chances = dict.fromkeys(optics.CONDITIONS, self.settings.conditions)
        chances[optics.sharpen] = self.settings.sharpen
        chances |= dict.fromkeys((optics.blur, optics.compress), self.settings.blur_and_jpeg)
        for effect, chance in chances.items():
            if self.happens(chance):
                effect(pixels, self.random)
