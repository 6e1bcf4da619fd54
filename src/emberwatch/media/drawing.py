"""Boxes and heat maps drawn on pictures."""

import cv2
import numpy as np

from emberwatch.detections import Detections, Floats, Pixels

Colour = tuple[int, int, int]

_COLOURS = {"fire": (255, 214, 0), "smoke": (0, 200, 255)}
_OTHER_COLOUR = (255, 130, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw(
    pixels: Pixels, detections: Detections, colour: Colour | None = None, scores: bool = True
) -> Pixels:
    """A copy of the picture with each box and its label."""
    canvas = pixels.copy()
    unit = max(1, round(max(pixels.shape[:2]) / 640))
    for label, score, box in reversed(list(detections)):
        left, top, right, bottom = map(round, box)
        ink = colour or _COLOURS.get(label, _OTHER_COLOUR)
        cv2.rectangle(canvas, (left, top), (right, bottom), ink, 2 * unit)
        text = f"{label} {score:.2f}" if scores else label
        (width, height), below = cv2.getTextSize(text, _FONT, 0.45 * unit, unit)
        x = max(0, min(left, canvas.shape[1] - width))
        y = max(height, top - below) if scores else min(bottom + height, len(canvas) - below)
        cv2.rectangle(canvas, (x, y - height), (x + width, y + below), ink, cv2.FILLED)
        cv2.putText(canvas, text, (x, y), _FONT, 0.45 * unit, (0, 0, 0), unit, cv2.LINE_AA)
    return canvas


def tint(pixels: Pixels, heat: Floats) -> Pixels:
    """The picture in grey, under a heat map in 0..1."""
    colours = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    return (0.5 * pixels.mean(axis=2, keepdims=True) + 0.5 * colours).astype(np.uint8)
