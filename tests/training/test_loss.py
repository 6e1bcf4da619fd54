import copy
import math
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.nets.heads.distribution import Distribution
from emberwatch.nets.heads.log_distance import LogDistance
from emberwatch.nets.network import Prediction, anchor_grid
from emberwatch.training.assigner import Candidates, assign
from emberwatch.training.box_losses import CompleteIoU
from emberwatch.training.cpu import speed_up_bf16
from emberwatch.training.data.augment import Augmenter, Canvas, Source
from emberwatch.training.data.batches import Batch
from emberwatch.training.loss import detection_loss
from emberwatch.training.recipe import Augmentation

POINTS, STRIDES = anchor_grid(torch.empty(1, 1, 8, 8), 8).split(2, dim=1)
HEAD = LogDistance((8, 8, 8), 2)


def prediction(pictures=1):
    """Every point predicts a 24-pixel square round itself."""
    sides = torch.full((pictures, 64, 4), math.log(1.5))
    return Prediction(torch.zeros(pictures, 64, 2, requires_grad=True), sides, POINTS, STRIDES)


def assigned(*boxes, owners=None):
    zeros = torch.zeros(len(boxes), dtype=torch.long)
    owners = zeros if owners is None else torch.tensor(owners)
    candidates = Candidates(torch.zeros(2, 64, 2), HEAD.boxes(prediction(2)), POINTS)
    return assign(candidates, owners, zeros, torch.tensor(boxes, dtype=torch.float))


def test_a_box_gets_its_ten_best_aligned_points_and_the_best_is_asked_for_its_iou():
    _, anchors, quality = assigned((8, 8, 48, 48))
    assert len(anchors) == 10
    assert ((POINTS[anchors] > 8) & (POINTS[anchors] < 48)).all()
    best = 24**2 / 40**2
    edge = 16 * 24 / (40**2 + 24**2 - 16 * 24)
    assert sorted(quality.tolist()) == pytest.approx([best * (edge / best) ** 6] + [best] * 9)


def test_a_box_between_anchor_points_still_gets_one():
    _, anchors, quality = assigned((13, 21, 15, 23))
    assert POINTS[anchors].tolist() == [[12, 20]]
    assert quality > 0


def test_a_point_serves_one_box_in_each_picture():
    box = (16, 16, 40, 40)
    assert len(assigned(box, box).anchors) == 9
    assert len(assigned(box, box, owners=[0, 1]).anchors) == 18


def loss_of(predicted, labelled):
    none = torch.zeros(0, dtype=torch.long)
    return detection_loss(
        HEAD, CompleteIoU(), predicted, Batch(None, labelled, none, none, torch.zeros(0, 4))
    )


def test_a_class_adds_no_loss_where_it_is_not_labelled():
    predicted, labelled = prediction(), torch.ones(1, 8, 8, 2, dtype=torch.bool)
    labelled[:, :, :3, 1] = False
    terms = loss_of(predicted, labelled)
    terms["class"].backward()
    assert torch.equal(predicted.logits.grad.view(1, 8, 8, 2) != 0, labelled)
    assert terms["class"].item() == pytest.approx(labelled.sum().item() * math.log(2))
    assert terms["box"] == 0


def composed(sources, seed, **settings):
    canvas = Canvas(np.zeros((128, 128, 3), np.uint8), np.zeros((16, 16, 2), bool))
    return canvas, Augmenter(Augmentation(**settings), Random(seed)).compose(sources, canvas)


@given(st.integers())
def test_each_tile_of_a_mosaic_keeps_its_own_labelled_classes(seed):
    none = np.zeros((0, 4)), np.zeros(0, int)
    white = Source(np.full((60, 60, 3), 255, np.uint8), *none, np.array([True, False]))
    black = Source(np.zeros((60, 60, 3), np.uint8), *none, np.array([True, True]))
    canvas, _ = composed([white, black, black, black], seed)
    unlabelled = ~canvas.labelled[..., 1]
    assert canvas.labelled[..., 0].all()
    assert unlabelled[:4, :4].all()
    assert not unlabelled[12:].any()
    assert not unlabelled[:, 12:].any()
    assert (canvas.pixels[4::8, 4::8][~unlabelled] < 230).all()


@given(st.integers())
def test_boxes_follow_their_objects(seed):
    pixels = np.zeros((100, 200, 3), np.uint8)
    pixels[10:50, 30:90] = 255
    source = Source(pixels, np.array([[0.15, 0.1, 0.45, 0.5]]), np.array([1]), np.ones(2, bool))
    canvas, ((class_id, *box),) = composed([source], seed)
    left, top, right, bottom = np.round(box).astype(int)
    assert class_id == 1
    assert canvas.pixels[top + 3 : bottom - 3, left + 3 : right - 3].mean(axis=2).min() > 130
    assert canvas.pixels[top + 3 : bottom - 3, right + 3 : right + 4].max(initial=0) < 70


@given(st.integers())
def test_boxes_follow_rotations_and_vertical_flips(seed):
    pixels = np.zeros((100, 100, 3), np.uint8)
    pixels[30:50, 35:65, 0] = 255
    source = Source(pixels, np.array([[0.35, 0.3, 0.65, 0.5]]), np.array([0]), np.ones(2, bool))
    canvas, (row,) = composed([source], seed, rotation_degrees=15, vertical_flip=0.5, hue_degrees=5)
    ys, xs = np.nonzero(canvas.pixels[..., 0] > canvas.pixels[..., 2].astype(int) + 50)
    assert row[1:] == pytest.approx([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], abs=2.5)


def test_mixup_counts_a_class_only_where_both_pictures_label_it():
    box = np.array([[0.4, 0.4, 0.6, 0.6]]), np.array([0])
    black = Source(np.zeros((60, 60, 3), np.uint8), *box, np.array([True, True]))
    white = Source(np.full((60, 60, 3), 255, np.uint8), *box, np.array([True, False]))
    canvas, _ = composed([black], 0)
    assert len(Augmenter(Augmentation(), Random(0)).mix_in([white], canvas)) == 1
    assert 30 < canvas.pixels[64, 64].mean() < 210
    assert canvas.labelled[..., 0].all()
    assert not canvas.labelled[..., 1].any()


@pytest.mark.parametrize(("kernel", "stride"), [(3, 2), (5, 1), (5, 2)])
@pytest.mark.parametrize("shape", [(8, 10), (7, 9)])
def test_the_faster_depthwise_gradients_are_pytorch_s(kernel, stride, shape):
    plain = torch.nn.Conv2d(6, 6, kernel, stride, kernel // 2, groups=6, bias=False).double()
    fast = copy.deepcopy(plain)
    speed_up_bf16(fast)
    assert type(fast) is not type(plain)
    x = torch.randn(2, 6, *shape, dtype=torch.double, requires_grad=True)
    torch.testing.assert_close(
        *(torch.autograd.grad(layer(x).sin().sum(), [x, layer.weight]) for layer in (plain, fast))
    )


def test_the_assigner_decodes_distributions_as_prediction_does():
    head, sides = Distribution((8, 8, 8), 2), 5 * torch.randn(2, 9, 64)
    with torch.no_grad():
        torch.testing.assert_close(head.train().distances(sides), head.eval().distances(sides))
