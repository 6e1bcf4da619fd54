"""A simulated camera: a rendered garden in which a fire may start."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from emberwatch.detections import Pixels
from emberwatch.media.flames import blend, draw_flame, draw_smoke, noise
from emberwatch.media.video_writer import write_video

WIDTH, HEIGHT, RATE = 640, 360, 10
FIRE_BASE = (400, 290)


def garden(seed: int = 0) -> Pixels:
    """Sky, a hedge, a lawn, a shed and a woodpile."""
    y, x = np.indices((HEIGHT, WIDTH), np.float32) / WIDTH
    x += 0.31 * seed
    pixels = (np.array([120, 165, 220]) + y[..., None] * np.array([260, 170, 60])).clip(0, 255)
    scene: Pixels = pixels.astype(np.uint8)
    leaves = noise(x * 7, y * 7) + noise(x * 19, y * 19)
    treeline = 0.2 + 0.02 * noise(x, y) + 0.003 * leaves
    blend(scene, np.array([42, 72, 38]) * (1 + 0.2 * leaves[..., None]), (y - treeline) * 400)
    grass = 0.06 * noise(x, y * 4) + 0.07 * noise(x * 23, y * 29)
    blend(scene, np.array([88, 124, 58]) * (1 + grass[..., None]), (y - 0.33) * 300)

    left = 70 + 150 * (seed % 3)
    for plank in range(10):
        wood = tuple(int(tone) + 7 * (plank % 3) for tone in (96, 78, 62))
        cv2.rectangle(scene, (left + 14 * plank, 165), (left + 14 * plank + 13, 255), wood, -1)
    cv2.rectangle(scene, (left + 50, 188), (left + 88, 255), (52, 44, 38), -1)
    roof = np.array([(left - 12, 167), (left + 70, 122), (left + 152, 167)])
    cv2.fillPoly(scene, [roof], (66, 68, 74), cv2.LINE_AA)
    for log in range(-3, 4):
        start, end = np.add(FIRE_BASE, (13 * log, 9)), np.add(FIRE_BASE, (5 * log, -12))
        cv2.line(scene, start.tolist(), end.tolist(), (52, 38, 28), 7, cv2.LINE_AA)
    return scene


def burning(background: Pixels, seconds: float, strength: float) -> Pixels:
    """The woodpile `seconds` after it caught. A `strength` under 1 is a fire dying down."""
    scene = background.copy()
    draw_smoke(scene, FIRE_BASE, 5 + 230 * min(1, seconds / 3) * strength, seconds)
    draw_flame(scene, FIRE_BASE, 5 + 100 * min(1, seconds / 2) * strength, seconds)
    return scene


def record_garden(
    path: Path, seconds: float, fire: tuple[float, float] | None = None, seed: int = 0
) -> None:
    """Write what the camera sees. `fire` is when it starts and when it is out."""
    background = garden(seed)
    # A picture without a sensor's noise would count as frozen.
    grain = np.random.default_rng(seed).normal(0, 2, (7, HEIGHT, WIDTH, 1)).astype(np.int16)
    with write_video(path, Fraction(RATE)) as video:
        for number in range(round(seconds * RATE)):
            time, scene = number / RATE, background
            if fire and fire[0] <= time < fire[1]:
                scene = burning(background, time - fire[0], min(1, fire[1] - time))
            video.write((scene + grain[number % 7]).clip(0, 255).astype(np.uint8), time)
