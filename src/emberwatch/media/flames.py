"""Rendered flame and smoke, for demonstrations and tests. They never count toward accuracy."""

from functools import cache
from typing import cast

import cv2
import numpy as np

from emberwatch.detections import Floats, Pixels

_NOISE_SIDE = 256
_HEAT = [0.0, 0.15, 0.35, 0.6, 0.85, 1.1]
_HEAT_COLOURS = np.array(
    [(150, 40, 10), (225, 80, 15), (252, 140, 30), (255, 200, 65), (255, 238, 150), (255, 252, 225)]
)


@cache
def _turbulence() -> Floats:
    """A tiling texture with detail at every scale, mean 0 and deviation 1."""
    white = np.random.default_rng(7).normal(size=(_NOISE_SIDE, _NOISE_SIDE))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_NOISE_SIDE, 1 / _NOISE_SIDE)] * 2))
    field = np.fft.ifft2(np.fft.fft2(white) / (frequency + 5) ** 2).real
    return ((field - field.mean()) / field.std()).astype(np.float32)


def noise(x: Floats, y: Floats) -> Floats:
    """Turbulence at points (rows, columns). It repeats every 1."""
    x, y = ((axis % 1 * _NOISE_SIDE).astype(np.float32) for axis in (x, y))
    sampled = cv2.remap(_turbulence(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return cast(Floats, sampled)


def blend(region: Pixels, colour: Floats, opacity: Floats) -> None:
    region[:] = np.clip(region + (colour - region) * np.clip(opacity, 0, 1)[..., None], 0, 255)


def _above(pixels: Pixels, base: tuple[int, int], height: float) -> tuple[Pixels, Floats, Floats]:
    """The region over `base`, with coordinates in units of `height`: across, and up."""
    left, right = max(0, int(base[0] - height * 0.8)), int(base[0] + height * 0.8) + 1
    top, bottom = max(0, int(base[1] - height * 1.3)), int(base[1] + height * 0.15) + 1
    region = pixels[top:bottom, left:right]
    rows, columns = np.mgrid[: region.shape[0], : region.shape[1]]
    return region, (columns + left - base[0]) / height, (base[1] - rows - top) / height


def draw_flame(pixels: Pixels, base: tuple[int, int], height: float, time: float) -> None:
    """Draw, in place, a flame that stands on `base` (x, y) inside the picture."""
    region, x, y = _above(pixels, base, height)
    glow = np.exp(-((x / 0.4) ** 2) - ((y - 0.3) / 0.35) ** 2) * np.clip((y + 0.15) / 0.15, 0, 1)
    blend(region, np.array([255.0, 130, 40]), 0.3 * glow)
    sway = x + 0.07 * (y + 0.2) * noise(x * 0.3 + time * 0.1, y * 0.3 - time * 0.7)
    tongues = noise(sway * 0.8 + 0.37, y * 0.28 - time * 0.55)
    body = 1 - (sway / 0.36) ** 2 - y * 1.05 - np.clip(0.08 - y, 0, None) * 9
    heat = body + tongues * (0.14 + 0.2 * np.clip(y, 0, 0.7))
    colour = np.stack([np.interp(heat, _HEAT, channel) for channel in _HEAT_COLOURS.T], axis=-1)
    blend(region, colour, heat * 6)


def draw_smoke(pixels: Pixels, base: tuple[int, int], height: float, time: float) -> None:
    """Draw, in place, a plume that rises from `base` and leans with the wind."""
    region, x, y = _above(pixels, base, height)
    rise = np.clip(y, 0, None)
    curl = noise(x * 0.6, y * 0.6 - time * 0.12)
    across = (x - 0.22 * rise**1.5 + 0.03 * curl * (0.3 + rise)) / (0.07 + 0.2 * rise)
    billows, lit = (noise(x * 0.9 + 0.5 + d, y * 0.9 - time * 0.2 + d) for d in (0, 0.015))
    density = np.exp(-(across**2)) * (1.7 + 0.4 * billows) - 0.1
    ends = np.clip(y * 12, 0, 1) * np.clip((1.3 - y) * 2, 0, 1)
    shade = 62 + 55 * rise + 9 * billows + 14 * (lit - billows)
    blend(region, shade[..., None] * np.array([1.0, 0.98, 0.97]), np.minimum(density, 0.95) * ends)
