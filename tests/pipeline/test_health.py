import json
from datetime import datetime

import cv2
import numpy as np
import pytest

from emberwatch.alarm.views import View
from emberwatch.media.scenes import garden
from emberwatch.pipeline.appearance import Appearance
from emberwatch.pipeline.health import Health

SCENE = cv2.cvtColor(cv2.resize(garden(), (384, 224)), cv2.COLOR_RGB2GRAY).astype(float)
FLAT = np.ones_like(SCENE)
COLOURED = cv2.resize(garden(), (384, 224)).astype(float)
STREET, LANE = (
    cv2.resize(np.random.default_rng(seed).uniform(40, 200, (40, 70)), (384, 224), interpolation=0)
    for seed in (1, 2)
)


def view_faults(picture_at, noise=1.0, seconds=90, clock=False, health=None, gop=2, hour=None):
    random, health, seen = np.random.default_rng(0), health or Health(), {}
    for time in range(0, seconds, 2):
        pixels = picture_at(time)
        noisy = (pixels.T + random.normal(0, noise, SCENE.shape).T).T.clip(0, 255).astype(np.uint8)
        colour = noisy if noisy.ndim == 3 else cv2.cvtColor(noisy, cv2.COLOR_GRAY2RGB)
        grey = cv2.cvtColor(np.ascontiguousarray(colour), cv2.COLOR_RGB2GRAY)
        if clock:
            cv2.putText(grey, f"2027-01-02 10:00:{time}", (5, 14), 0, 0.35, 255)
        health.clock = None if hour is None else datetime(2027, 1, 2, hour)
        health.observe(time, Appearance(colour, grey, View.of(grey)), time // gop)
        seen[time] = health.view_fault
    return seen


def first(seen):
    return next(((time, kind) for time, kind in seen.items() if kind), None)


def after(start, then, before=SCENE):
    return lambda time: then if time >= start else before


def restarted(health):
    return Health(learned=json.loads(json.dumps(health.learned())))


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


@pytest.mark.parametrize("start", [0, 20])
@pytest.mark.parametrize("level", [0, 38])
def test_a_recorders_card_is_a_fault(start, level):
    card = cv2.putText(np.full(SCENE.shape, level, np.uint8), "NO VIDEO", (110, 120), 0, 1, 255, 2)
    time, kind = first(view_faults(after(start, card), noise=0.1, clock=True))
    assert (kind, start < time <= start + 30) == ("no_signal", True)


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("kind", "picture"), [("blurred", cv2.GaussianBlur(STREET, (0, 0), 4)), ("moved", LANE)]
)
def test_a_blurred_or_turned_camera_is_a_fault_until_it_is_accepted(kind, picture, restart):
    health, start = Health(), 40 * (not restart)
    if restart:
        view_faults(lambda _: STREET, seconds=20, health=health)
        health = restarted(health)
    seen = view_faults(after(start, picture, STREET), 0.5, 400, health=health)
    assert start < first(seen)[0] <= start + 60
    assert {found for time, found in seen.items() if time >= start + 60} == {kind}
    health.accept()
    assert first(view_faults(lambda _: picture, 0.5, health=restarted(health))) is None


def test_a_lens_that_was_covered_while_stopped_is_a_fault_in_hours_known_to_be_light():
    health = Health()
    view_faults(lambda _: SCENE, seconds=20, health=health, hour=12)
    assert first(view_faults(lambda _: 4 * FLAT, health=restarted(health), hour=23)) is None
    assert first(view_faults(lambda _: 4 * FLAT, health=restarted(health), hour=12))[1] == "covered"


def lorry(time):
    picture = STREET.copy()
    picture[50:, 100:330] = LANE[50:, 100:330] if time > 20 else picture[50:, 100:330]
    return picture


@pytest.mark.parametrize(
    "picture_at",
    [
        lambda time: 110 + np.linspace(0, 30, 384) * FLAT,
        lambda time: 150 + (SCENE - 150) * max(0.03, 0.95**time) + np.linspace(0, 12, 224)[:, None],
        after(20, 200 - SCENE, COLOURED),
        after(20, SCENE, 0.1 * SCENE),
        lorry,
        lambda time: (STREET, LANE, SCENE)[time // 16 % 3],
    ],
    ids=["a wall", "fog", "infrared", "lights on", "a lorry", "a patrol"],
)
def test_what_happens_to_a_sound_camera_is_no_fault(picture_at):
    assert first(view_faults(picture_at, seconds=200)) is None


def test_a_patrol_with_long_stops_is_learned():
    seen = view_faults(lambda time: (STREET, LANE)[time // 100 % 2], seconds=900)
    assert {kind for time, kind in seen.items() if time > 400} == {None}


def test_a_still_scene_between_rare_keyframes_is_not_frozen():
    def picture_at(time):
        return SCENE + np.random.default_rng(time // 60).normal(0, 1, SCENE.shape)

    assert first(view_faults(picture_at, noise=0, seconds=300, gop=60)) is None
