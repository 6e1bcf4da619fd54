import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.pipeline.heat import Heat
from emberwatch.pipeline.new_spots import NewSpots

GROUND = cv2.resize(np.random.default_rng(0).integers(60, 110, (18, 32, 3), np.uint8), (512, 288))


def requests(spots_at, seconds):
    spots, heat, found = NewSpots(), None, []
    for time in range(0, seconds, 2):
        pixels = GROUND.copy()
        for x, y in spots_at(time):
            pixels[y : y + 3, x : x + 2] = 255, 170, 60
        heat = Heat(pixels, heat)
        found += [(time, points) for points in [spots.observe(time, heat)] if points]
    return found


def test_a_lamp_that_was_always_there_asks_for_nothing():
    assert requests(lambda time: [(100, 100)], 120) == []


@given(st.integers(10, 500), st.integers(10, 275))
def test_a_new_spot_asks_once_and_says_where(x, y):
    ((time, (point, *_)),) = requests(lambda time: [(x, y)] * (time >= 6), 20)
    assert time == 6
    assert np.abs(np.multiply(point, (512, 288)) - (x, y)).max() <= 6


def test_passing_lights_ask_seldom_and_a_flame_among_them_still_gets_through():
    random = np.random.default_rng(1)

    def spots_at(time):
        return [*random.integers(5, 280, (5, 2)), *[(400, 200)] * (time >= 300)]

    found = requests(spots_at, 308)
    assert len(found) <= 15  # Of 154 looks, each of which shows five new spots.
    assert any(time >= 300 and abs(512 * points[0][0] - 400) < 6 for time, points in found)
