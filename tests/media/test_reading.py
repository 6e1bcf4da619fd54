from fractions import Fraction
from threading import Event

import numpy as np
import pytest
from PIL import Image
from support import encode

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.live import arrivals
from emberwatch.media.pictures import read_picture
from emberwatch.media.video import Video
from emberwatch.media.video_writer import write_video

NOISE = list(np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8))


def times(path):
    with Video(Address.file(path)) as video:
        return [frame.time for frame in video.frames()]


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(NOISE[0])).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_picture(tmp_path / "a.png"), NOISE[0])


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save(tmp_path / "a.png")
    assert (read_picture(tmp_path / "a.png") == 100).all()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.flv", "a.h264"])
def test_times_start_at_zero_and_rise_evenly(tmp_path, name):
    assert times(encode(tmp_path / name, NOISE, rate=25)) == pytest.approx(np.arange(40) / 25)


def test_times_go_on_rising_when_the_source_s_clock_is_reset(tmp_path):
    part = encode(tmp_path / "a.ts", NOISE, options={"bf": "0"}).read_bytes()
    (tmp_path / "twice.ts").write_bytes(part * 2)
    assert times(tmp_path / "twice.ts") == pytest.approx(np.arange(80) / 10)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})],
)
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.75])
def test_a_truncated_video_is_reported(tmp_path, name, options, kept):
    path = encode(tmp_path / name, NOISE, container_options=options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=f"{name}: .*(truncated|no video|no frame)"):
        times(path)


def test_phone_videos_are_turned_upright(shared_data):
    shapes = {}
    for degrees in (0, 90, 180, 270):
        with Video(Address.file(shared_data / f"camera-files/rotation_{degrees}.mov")) as video:
            shapes[degrees] = next(video.frames()).pixels().shape[:2]
    assert shapes == {0: (320, 568), 90: (568, 320), 180: (320, 568), 270: (568, 320)}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_frame_rate_keeps_its_times(tmp_path, name):
    given = np.cumsum([0, 0.04, 0.5, 0.02, 3, 0.1, 0.1, 12, 0.04])
    with write_video(tmp_path / name, Fraction(25)) as video:
        for pixels, time in zip(NOISE, given, strict=False):
            video.write(pixels, time)
    assert times(tmp_path / name) == pytest.approx(given, abs=0.002)


def test_a_device_s_raw_pictures_are_thinned_and_outlive_it(tmp_path):
    """A file of raw pictures, which all arrive at once, stands in for a webcam."""
    path = encode(tmp_path / "a.y4m", [np.full_like(NOISE[0], 90)] * 40, codec="rawvideo")
    with Video(Address("device", "device", True, str(path), "yuv4mpegpipe")) as video:
        packets = list(filter(None, arrivals(video, Event())))
    assert len(packets) < 10
    assert video.decoder.decode_alone(packets[0]).pixels().mean() == pytest.approx(90, abs=3)
