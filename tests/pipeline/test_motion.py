import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import boxes

from emberwatch.media.scenes import burning, garden
from emberwatch.pipeline.motion import Motion

FLAME, PLUME = ("fire", 1, (365, 190, 435, 290)), ("smoke", 1, (370, 20, 510, 180))


def liveliness(pictures):
    motion, views = Motion(), [picture.mean(axis=2).astype(np.uint8) for picture in pictures]
    for view in views[:-1]:
        motion.remember(view)
    return motion.liveliness(views[-1], boxes(FLAME, PLUME)).tolist()


def test_flame_and_smoke_are_lively():
    assert liveliness([burning(garden(), 4 + n / 5, 1) for n in range(6)]) == pytest.approx([1, 1])


def test_a_photograph_is_still_under_noise_and_changing_exposure(fire_pixels):
    noise = np.random.default_rng(0).normal(0, 1.5, (6, *fire_pixels.shape))
    assert liveliness([0.8 * fire_pixels + 4 * n + noise[n] + 9 for n in range(6)]) == [0, 0]


def test_with_no_history_or_a_new_resolution_nothing_is_discounted(fire_pixels):
    assert liveliness([fire_pixels] * 2) == [1, 1]
    assert liveliness([fire_pixels[:200]] * 4 + [fire_pixels]) == [1, 1]


@given(st.floats(-9, 40), st.floats(-9, 40), st.floats(0, 9), st.sampled_from(["fire", "smoke"]))
def test_a_box_anywhere_even_on_the_very_edge_gets_a_value(x, y, side, label):
    motion, view = Motion(), np.zeros((32, 32), np.uint8)
    for _ in range(3):
        motion.remember(view)
    assert motion.liveliness(view, boxes((label, 1, (x, y, x + side, y + side)))).tolist() == [0]
