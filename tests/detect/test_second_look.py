import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import boxes

from emberwatch import Detector
from emberwatch.detect.second_look import SIDE, SecondLook, crop_round
from emberwatch.detections import Detection
from emberwatch.media.scenes import garden


@given(st.integers(1, 300), st.integers(1, 300), st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_any_box_in_any_picture_has_a_crop(width, height, edges):
    box = np.sort(np.reshape(edges, (2, 2)), axis=0) * (width, height)
    assert crop_round(np.zeros((height, width, 3), np.uint8), box.ravel()).shape == (SIDE, SIDE, 3)


def test_it_believes_a_flame_and_not_the_lawn(fire_pixels):
    second_look, flame = SecondLook(), next(iter(Detector(second_look=False)(fire_pixels)))
    assert second_look.belief(fire_pixels, flame) > 0.7 > 0.3 > second_look.belief(garden(), flame)
    assert second_look.belief(garden(), Detection("person", 1, flame.box)) == 1


def test_one_believed_box_ends_the_asking_and_a_doubted_one_hides_no_other(monkeypatch):
    second_look, beliefs = SecondLook(), [0.1, 0.8]
    monkeypatch.setattr(second_look, "belief", lambda *_: beliefs.pop(0))
    found = boxes(*[("fire", score, (0, 0, 9, 9)) for score in (0.9, 0.5, 0.4)])
    assert second_look.rescored(garden(), found).scores == pytest.approx([0.4, 0.32, 0.09])


def test_a_picture_with_no_candidate_does_not_even_load_it():
    detector = Detector()
    assert not detector(garden())
    assert detector._second_look._session is None
