import cv2
import numpy as np
import pytest

from emberwatch.media.scenes import garden
from emberwatch.pipeline.health import Health

SCENE = cv2.cvtColor(cv2.resize(garden(), (384, 224)), cv2.COLOR_RGB2GRAY).astype(float)
FLAT = np.ones_like(SCENE)


def view_faults(picture_at, noise=1.0, seconds=90, clock=False):
    random, health, seen = np.random.default_rng(0), Health(), {}
    for time in range(0, seconds, 2):
        grey = (picture_at(time) + random.normal(0, noise, SCENE.shape)).clip(0, 255)
        grey = grey.astype(np.uint8)
        if clock:
            cv2.putText(grey, f"2027-01-02 10:00:{time}", (5, 14), 0, 0.35, 255)
        health.observe(time, grey)
        seen[time] = health.view_fault
    return seen


@pytest.mark.parametrize("clock", [False, True])
@pytest.mark.parametrize(
    "cover", [0 * FLAT, 16 * FLAT, 128 * FLAT, cv2.GaussianBlur(SCENE, (0, 0), 40)]
)
def test_a_covered_lens_is_a_fault_until_it_is_uncovered(cover, clock):
    seen = view_faults(lambda time: cover if 10 <= time < 60 else SCENE, clock=clock)
    assert [time for time, view_fault in seen.items() if view_fault] == list(range(16, 60, 2))
    assert set(seen.values()) == {None, "covered"}


@pytest.mark.parametrize("clock", [False, True])
def test_a_frozen_picture_is_a_fault_even_under_a_ticking_clock(clock):
    seen = view_faults(lambda time: SCENE, noise=0, clock=clock)
    assert (seen[28], seen[30], seen[88]) == (None, "frozen", "frozen")


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize(
    "night",
    [
        lambda time: 0.06 * SCENE,
        lambda time: 5 * FLAT,
        lambda time: SCENE * (1 if time < 10 else 0.12),
        lambda time: SCENE * 0.85**time,
        lambda time: SCENE * (20 <= time < 40),
    ],
    ids=["dim", "pitch dark", "lights out", "dusk", "a passing light"],
)
def test_a_dark_still_night_is_no_fault(night, noise):
    assert set(view_faults(night, noise).values()) == {None}
