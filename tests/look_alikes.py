"""A garden with a panel of flame-effect lights, which the shipped model takes for a fire."""

import numpy as np
from PIL import Image
from support import encode

from emberwatch.detections import Detection
from emberwatch.media.flames import draw_flame, noise
from emberwatch.media.scenes import garden
from emberwatch.pipeline.learning import Marked

GARDEN, RATE = garden(1), 5
BOX = (385 / 640, 200 / 360, 415 / 640, 290 / 360)


def lights(pixels, time):
    y, x = np.indices((90, 30), np.float32) / 90
    glow = noise(x * 0.8, y * 0.3 + time * 0.47)[..., None]
    pixels[200:290, 385:415] = ((255, 165, 50) + glow * (0, 45, 35)).clip(0, 255)


def flame(pixels, time):
    draw_flame(pixels, (400, 290), 90, time)


def film(path, *drawings, seconds=16, since=0.0, seed=0):
    random, pictures = np.random.default_rng(seed), []
    light, offset = random.uniform(0.9, 1.05), random.uniform(0, 100)
    grain = random.normal(0, 2, (7, *GARDEN.shape[:2], 1)).astype(np.float32)
    for number in range(seconds * RATE):
        pixels = GARDEN.copy()
        for draw in drawings if number >= since * RATE else ():
            draw(pixels, number / RATE + offset)
        pictures.append((pixels * np.float32(light) + grain[number % 7]).clip(0, 255).astype("u1"))
    Image.fromarray(pictures[-1]).save(path.with_suffix(".jpg"))
    return encode(path, pictures, RATE, options={"g": "10", "preset": "ultrafast", "crf": "21"})


def incidents(folder, count, *drawings):
    clips = [film(folder / f"{n}.mkv", *drawings, since=4, seed=n) for n in range(count)]
    boxes = [Detection("fire", 0.4, BOX)]
    return [Marked(n, clip, 2, clip.with_suffix(".jpg"), boxes) for n, clip in enumerate(clips)]
