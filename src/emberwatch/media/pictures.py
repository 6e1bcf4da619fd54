"""Picture files as upright RGB pixels."""

from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from emberwatch.detections import Pixels
from emberwatch.errors import InputError, require_file


def to_pixels(image: Image.Image) -> Pixels:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit grey to white instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_picture(path: str | PathLike[str]) -> Pixels:
    require_file(path)
    try:
        with Image.open(Path(path)) as image:
            return to_pixels(image)
    except UnidentifiedImageError:
        raise InputError(path, "truncated, or not a picture in a known format") from None
    except (PermissionError, Image.DecompressionBombError) as error:
        raise InputError(path, error) from None
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(path, f"truncated or damaged ({error})") from None
