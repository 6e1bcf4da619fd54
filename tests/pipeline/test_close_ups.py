"""Specks in 1080p, through the shipped model. They are rendered, so this measures no accuracy."""

from fractions import Fraction

import cv2
import pytest

from emberwatch.media.flames import draw_flame
from emberwatch.media.scenes import garden
from emberwatch.media.video_writer import write_video
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import replay


def incidents(tmp_path, place, age):
    background = cv2.resize(garden(), (1920, 1080))
    with write_video(tmp_path / "a.mp4", Fraction(5)) as video:
        for time in (number / 5 for number in range(60)):
            pixels = background.copy()
            if time > 2:
                draw_flame(pixels, place(time), 18, age(time))
            video.write(pixels, time)
    return replay(tmp_path / "a.mp4", Pipeline()).incidents


@pytest.mark.parametrize("place", [(1500, 800), (1905, 1070)])
def test_a_speck_that_flickers_in_place_alarms(tmp_path, place):
    (incident,) = incidents(tmp_path, lambda _: place, lambda time: time)
    assert incident.peak.label == "fire"
    assert incident.peak.box[2:] == pytest.approx(place, abs=15)


def test_a_speck_that_is_still_does_not(tmp_path):
    assert incidents(tmp_path, lambda _: (1500, 800), lambda _: 1) == []


def test_a_speck_that_travels_does_not(tmp_path):
    assert incidents(tmp_path, lambda time: (900 + int(40 * time), 950), lambda time: time) == []
