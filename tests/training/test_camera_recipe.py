from collections import Counter
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CLASSES, boxes, shapes_dataset

from emberwatch.datasets.formats import load_split
from emberwatch.media.pictures import read_picture
from emberwatch.training.data import optics
from emberwatch.training.data.augment import Augmenter, Canvas, Source
from emberwatch.training.data.batches import Batches, Plan
from emberwatch.training.data.pasting import paste
from emberwatch.training.recipe import RECIPES, Augmentation


@given(st.integers(0, 10**6), st.sampled_from([64, 96, 320]))
def test_a_pasted_flame_lies_in_its_box_and_keeps_off_other_boxes(seed, size):
    source, canvas = np.zeros((80, 100, 3), np.uint8), np.zeros((size, size, 3), np.uint8)
    source[20:60, 40:60] = 255, 150, 30
    taken = np.array([[0, 0, size / 2, size / 2]])
    placed = paste(source, np.array([0.4, 0.25, 0.6, 0.75]), canvas, taken, Random(seed))
    rows, columns = np.nonzero(canvas[..., 0] > 100)
    if placed is None:
        assert not canvas.any()
    else:
        lit = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert placed == pytest.approx(lit, abs=1.5)
        assert not canvas[: size // 2, : size // 2].any()


@given(st.integers(0, 10**6), st.sampled_from(optics.CONDITIONS), st.sampled_from([64, 320]))
def test_every_camera_condition_changes_the_picture_in_place(seed, condition, size):
    before = np.full((size, size, 3), (120, 80, 40), np.uint8)
    condition(pixels := before.copy(), Random(seed))
    assert (pixels != before).any()


def test_pictures_without_boxes_weigh_more_and_the_hardest_come_oftener(tmp_path):
    samples = load_split([shapes_dataset(tmp_path, train=150)], "train", CLASSES)
    empty = [index for index, sample in enumerate(samples) if not sample.truth]
    recipe = replace(RECIPES["camera"], hard_share=1 / len(empty))
    batches = Batches(samples, recipe, 96, SimpleNamespace(size=1, rank=0))
    hardest = read_picture(samples[empty[-1]].path)
    batches.mine(lambda pixels: boxes(("fire", float((pixels == hardest).all()), (0, 0, 9, 9))))
    draws = Counter(batches._fillers(30_000, Random(0)))
    assert draws[empty[-1]] / draws[empty[0]] == pytest.approx(5, rel=0.25)
    assert set(np.unique([batches[Plan(step, 96, 1)].labelled for step in range(4)])) == {1, 3}


@pytest.mark.parametrize("seed", range(12))
def test_boxes_follow_a_picture_that_is_turned_and_squeezed(seed):
    pixels = np.zeros((90, 160, 3), np.uint8)
    pixels[36:54, 48:112] = 255
    box, one = np.array([[0.3, 0.4, 0.7, 0.6]]), np.ones(2, np.uint8)
    settings = Augmentation(quarter_turn=1, half_width=0.5, zoom_range=(0.6, 0.9))
    canvas = Canvas(np.empty((128, 128, 3), np.uint8), np.empty((16, 16, 2), np.uint8))
    augmenter = Augmenter(settings, Random(seed))
    augmenter._colour_matrix = lambda: np.eye(3)
    ((_, *placed),) = augmenter.compose([Source(pixels, box, np.array([0]), one)], canvas)
    ys, xs = np.nonzero(canvas.pixels[..., 0] > 200)
    assert placed == pytest.approx([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], abs=1.5)
