import time
from pathlib import Path

import pytest
from hypothesis import settings
from look_alikes import incidents, lights
from PIL import Image
from rig import Hook, mediamtx

from emberwatch import Detector
from emberwatch.media.scenes import burning, garden, record_garden

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real pictures and clips are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture(scope="session")
def fire_pixels():
    return burning(garden(), 4, 1)


@pytest.fixture
def fire_picture(tmp_path, fire_pixels):
    Image.fromarray(fire_pixels).save(tmp_path / "fire.png")
    return tmp_path / "fire.png"


@pytest.fixture(scope="session")
def fire_video(tmp_path_factory):
    """Six seconds. The fire starts at two."""
    path = tmp_path_factory.mktemp("videos") / "woodpile.mp4"
    record_garden(path, seconds=6, fire=(2, 60))
    return path


@pytest.fixture(scope="session")
def calm_video(tmp_path_factory):
    path = tmp_path_factory.mktemp("videos") / "calm.mp4"
    record_garden(path, seconds=4)
    return path


@pytest.fixture(scope="session")
def blaze_video(tmp_path_factory):
    """Four seconds of a fire that is well alight."""
    path = tmp_path_factory.mktemp("videos") / "blaze.mp4"
    record_garden(path, seconds=4, fire=(-4, 60))
    return path


@pytest.fixture
def rtsp(tmp_path):
    """The port of an RTSP server."""
    with mediamtx(tmp_path) as port:
        yield port


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook


@pytest.fixture
def clock(monkeypatch):
    """Moves the monotonic and the wall clock, for code that reads them through `time`."""

    class Clock:
        elapsed = jumped = 0

    wall, monotonic = time.time, time.monotonic
    monkeypatch.setattr(time, "time", lambda: wall() + Clock.elapsed + Clock.jumped)
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + Clock.elapsed)
    return Clock


@pytest.fixture(scope="session")
def false_incidents(tmp_path_factory):
    return incidents(tmp_path_factory.mktemp("lights"), 12, lights)
