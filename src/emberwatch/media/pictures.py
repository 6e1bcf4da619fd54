"""Picture files as upright RGB pixels."""

import io
import warnings
from importlib import import_module
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from emberwatch.detections import Pixels
from emberwatch.errors import InputError, require_file
from emberwatch.media.files import HEIF_SUFFIXES

# Left to itself, Pillow would also hand a file's contents to Ghostscript.
_FORMATS: tuple[str, ...] = ("JPEG", "PNG", "BMP", "PPM", "GIF", "WEBP", "TIFF", "AVIF")
MAX_BYTES = 1000 * 10**6
MAX_MEGAPIXELS = 178
"""Pillow's own limit, which it checks before decoding. It warns from half of that."""
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def to_pixels(image: Image.Image) -> Pixels:
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # Or it would copy for nothing.
        image = ImageOps.exif_transpose(image)
    image.info.pop("transparency", None)  # What lies under it is kept, as with an alpha channel.
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit grey to white instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def to_jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def read_picture(path: str | PathLike[str]) -> Pixels:
    return read_reduced(path, None)[0]


def read_reduced(
    path: str | PathLike[str], side: int | None, on_white: bool = False
) -> tuple[Pixels, tuple[int, int]]:
    """Pixels that are to be shrunk to `side`, and the picture's own width and height.

    A JPEG is halved while it is decoded, as often as `resize` would have, at a third of the cost.
    `on_white` is for drawings, whose transparent parts are black underneath.
    """
    require_file(path)
    if Path(path).stat().st_size > MAX_BYTES:
        raise InputError(path, f"a picture may have at most {MAX_BYTES // 10**6} MB")
    formats = _FORMATS
    if Path(path).suffix.lower() in HEIF_SUFFIXES:
        if not find_spec("pillow_heif"):
            raise InputError(path, 'to read HEIF, run: pip install "emberwatch[heif]"')
        import_module("pillow_heif").register_heif_opener()
        formats = (*formats, "HEIF")
    try:
        with Image.open(Path(path), formats=formats) as image:
            stored, factor = image.size, 1
            while side and max(stored) > 2 * side * factor and min(stored) >= 64 * factor:
                factor *= 2
            if factor > 1 and image.draft(None, (stored[0] // factor, stored[1] // factor)):
                sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                return to_pixels(image), (stored[1], stored[0]) if sideways else stored
            if on_white and image.has_transparency_data:
                paper = Image.new("RGBA", image.size, "white")
                return to_pixels(Image.alpha_composite(paper, image.convert("RGBA"))), stored
            pixels = to_pixels(image)
            return pixels, (pixels.shape[1], pixels.shape[0])
    except UnidentifiedImageError:
        raise InputError(path, "truncated, or not a picture in a known format") from None
    except Image.DecompressionBombError:
        raise InputError(path, f"a picture may have at most {MAX_MEGAPIXELS} megapixels") from None
    except PermissionError as error:
        raise InputError(path, error) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(path, f"truncated or damaged ({error})") from None
