import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CLASSES, boxes

from emberwatch import Detector
from emberwatch.detect.tiles import merged, uncut, windows
from emberwatch.detections import iou
from emberwatch.media.flames import draw_flame
from emberwatch.media.scenes import garden


@given(st.integers(1, 5000), st.integers(1, 5000), st.floats(0, 1), st.floats(0, 1))
def test_anything_small_lies_whole_in_some_tile(width, height, across, down):
    tiles, side = np.array(list(windows(width, height, 512))), min(100, width, height)
    x, y = across * (width - side), down * (height - side)
    assert bool(len(tiles)) == (max(width, height) > 640)
    if len(tiles):
        assert (tiles >= 0).all()
        assert (tiles[:, 2:] <= (width, height)).all()
        assert ((tiles[:, :2] <= (x, y)) & (tiles[:, 2:] >= (x + side, y + side))).all(1).any()


def test_only_a_tiles_inner_edges_cut_boxes_off():
    found = boxes(("fire", 0.9, (-3, 5, 20, 20)), ("fire", 0.8, (80, 5, 100, 20)))
    assert uncut(found, (0, 50, 100, 150), 300, 300).boxes.tolist() == [[0, 55, 20, 70]]
    assert uncut(found, (200, 50, 300, 150), 300, 300).boxes.tolist() == [[280, 55, 300, 70]]


def test_merging_drops_repeats_but_not_what_one_look_holds_apart():
    whole = boxes(("fire", 0.9, (0, 0, 50, 50)), ("fire", 0.4, (1, 1, 9, 9)))
    tile = boxes(("fire", 0.8, (9, 9, 20, 20)), ("smoke", 0.7, (9, 9, 20, 20)))
    assert merged([whole, tile]).scores.tolist() == pytest.approx([0.9, 0.7, 0.4])
    assert merged([boxes(), boxes()]).classes == CLASSES


def test_tiles_find_a_flame_that_is_a_speck_in_the_whole(detector):
    pixels = cv2.resize(garden(), (5120, 2880))
    draw_flame(pixels, (3000, 2300), 40, 1.0)
    place = np.array([[2985, 2255, 3015, 2305]])
    assert not iou(detector(pixels).boxes, place).any()
    flames = Detector(tiles=True)(pixels).of_classes({"fire"})
    assert (iou(flames.boxes, place) > 0.2).sum() == 1
