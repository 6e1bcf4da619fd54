"""What a cheap camera does to a scene. Each function changes a training picture in place."""

from collections.abc import Callable
from random import Random
from typing import cast

import cv2
import numpy as np

from emberwatch.detections import Pixels


def blur(pixels: Pixels, random: Random) -> None:
    cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.5, 1.3), dst=pixels)


def sharpen(pixels: Pixels, random: Random) -> None:
    """Crisp edges and fine grain. Warping softens every training picture, and nothing in use."""
    soft = cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.7, 1.3))
    amount, levels = random.uniform(0.6, 2.4), random.randint(1, 9)
    grain = np.random.default_rng(random.getrandbits(32)).integers(
        0, levels, pixels.shape[:2], "u1"
    )
    cv2.addWeighted(pixels, 1 + amount, soft, -amount, (1 - levels) / 2, dst=pixels)
    cv2.add(pixels, cv2.cvtColor(grain, cv2.COLOR_GRAY2RGB), dst=pixels)


def compress(pixels: Pixels, random: Random) -> None:
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 70)])[1]
    pixels[:] = cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def infrared(pixels: Pixels, random: Random) -> None:
    """Grey, with whatever is red-hot burnt out to white."""
    weights = np.array([[0.75, 0.25, 0]] * 3) * random.uniform(1, 1.35)
    cv2.transform(pixels, weights, dst=pixels)


def darkness(pixels: Pixels, random: Random) -> None:
    """Dim what reflects light but not what gives it, and add the sensor's noise."""
    curve = 255 * np.linspace(0, 1, 256) ** random.uniform(1.3, 2.2)
    grain = np.random.default_rng(random.getrandbits(32)).standard_normal(pixels.shape[:2], "f4")
    noisy = cv2.LUT(pixels, curve.astype(np.float32)) + (grain * random.uniform(2, 8))[..., None]
    pixels[:] = np.clip(noisy, 0, 255)


def haze(pixels: Pixels, random: Random) -> None:
    """An even veil, as from mist or a dirty dome. It is not smoke."""
    veil = random.uniform(0.15, 0.45)
    cv2.convertScaleAbs(pixels, pixels, 1 - veil, veil * random.uniform(120, 230))


def glare(pixels: Pixels, random: Random) -> None:
    """A lamp or a pair of headlights: a round, burnt-out core in a halo."""
    size = len(pixels)
    radius = random.randint(3, max(4, size // 25))
    tint = np.array([1, random.uniform(0.55, 1), random.uniform(0.2, 1)]).cumprod()
    offsets = np.arange(-5 * radius, 5 * radius + 1) / radius
    squared = offsets[:, None] ** 2 + offsets**2
    light = 900 * np.exp(-squared * 1.5) + random.uniform(40, 170) * np.exp(-squared / 5)
    first, y = random.randrange(size), random.randrange(size)
    for x in [first, first + radius * random.randint(4, 8)][: random.randint(1, 2)]:
        left, top = max(0, x - 5 * radius), max(0, y - 5 * radius)
        lit = pixels[top : y + 5 * radius + 1, left : x + 5 * radius + 1]
        part = light[top - y + 5 * radius :, left - x + 5 * radius :][: len(lit), : lit.shape[1]]
        lit[:] = np.minimum(lit + part[..., None] * tint, 255)


def caption(pixels: Pixels, random: Random) -> None:
    """A burnt-in clock, in the colours that recorders use."""
    size = len(pixels)
    text = "20{:02}-{:02}-{:02} {:02}:{:02}".format(*(random.randrange(60) for _ in range(5)))
    corner = random.randrange(size // 2), random.choice([size // 14, size - size // 30])
    colour = random.choice([(255, 255, 255), (255, 220, 0), (255, 130, 20), (255, 40, 30)])
    scale = random.uniform(0.35, 0.7)
    cv2.putText(pixels, text, corner, cv2.FONT_HERSHEY_DUPLEX, scale, colour, 1, cv2.LINE_AA)


CONDITIONS: tuple[Callable[[Pixels, Random], None], ...] = (
    glare,
    haze,
    darkness,
    infrared,
    caption,
)
