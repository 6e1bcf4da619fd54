"""The one resize that detection, evaluation and calibration share."""

from emberwatch.detections import Pixels
from emberwatch.media.scaling import resize

MULTIPLE = 32


def input_shape(width: int, height: int, size: int) -> tuple[int, int]:
    """The (width, height) at which a network sees a picture, its longer side being `size`.

    Each side goes to the nearest multiple of 32. That stretches a picture by a few per cent,
    which training prepares for, and spends no time on padding.
    """
    steps = size / max(width, height) / MULTIPLE
    return max(1, round(width * steps)) * MULTIPLE, max(1, round(height * steps)) * MULTIPLE


def fit(pixels: Pixels, size: int) -> Pixels:
    return resize(pixels, *input_shape(pixels.shape[1], pixels.shape[0], size))
