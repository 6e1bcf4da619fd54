"""One picture gives the same boxes, however it was saved."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from emberwatch.detections import iou
from emberwatch.errors import InputError
from emberwatch.media.pictures import MAX_BYTES, read_picture

STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def assert_same_flame(detector, path, pixels):
    clean, found = (detector(picture).of_classes(["fire"]) for picture in (pixels, path))
    assert iou(clean.boxes, found.boxes)[0, 0] > 0.85
    assert np.abs(read_picture(path) - pixels.astype(float)).mean() < 4


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".tiff"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_any_exif_orientation(tmp_path, detector, fire_pixels, orientation, suffix):
    exif, path = Image.Exif(), (tmp_path / "a").with_suffix(suffix)
    exif[274] = orientation
    options = {} if suffix == ".tiff" else {"quality": 95}
    Image.fromarray(fire_pixels).transpose(STORED_AS[orientation]).save(path, exif=exif, **options)
    assert_same_flame(detector, path, fire_pixels)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.JPG", "CMYK"), ("é [1].png", "RGBA"), ("火 a.BMP", "RGB"), ("a.tif", "CMYK")],
)
def test_colour_modes_and_names(tmp_path, detector, fire_pixels, name, mode):
    options = {"quality": 95} if name.endswith("JPG") else {}
    Image.fromarray(fire_pixels).convert(mode).save(tmp_path / name, **options)
    assert_same_flame(detector, tmp_path / name, fire_pixels)


@pytest.mark.parametrize("name", ["a.png", "a.tiff"])
def test_sixteen_bit_colour(tmp_path, detector, fire_pixels, name):
    cv2.imwrite(str(tmp_path / name), fire_pixels[..., ::-1].astype(np.uint16) * 257)
    assert_same_flame(detector, tmp_path / name, fire_pixels)


def test_what_is_past_a_limit_is_refused_unread(tmp_path):
    Image.new("RGB", (1, 1)).save(path := tmp_path / "a.png")
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InputError, match=r"a\.png: .* 178 megapixels"):
        read_picture(path)
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match=r"a\.png: .* 1000 MB"):
        read_picture(path)
