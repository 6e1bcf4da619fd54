import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.training.box_losses import BOX_LOSSES, WiseIoU

# They share 2 of 10 square pixels, their centres are sqrt(2) apart, and their hull is 3 by 4.
A, B = torch.tensor([[0.0, 0, 2, 2]]), torch.tensor([[1.0, 0, 3, 4]])
boxes = st.tuples(*[st.integers(0, 99)] * 2, *[st.integers(1, 99)] * 2).map(
    lambda b: torch.tensor([[b[0], b[1], b[0] + b[2], b[1] + b[3]]]).float()
)


def test_ciou():
    v = 4 / math.pi**2 * (math.atan(1) - math.atan(0.5)) ** 2
    assert BOX_LOSSES["ciou"](1)(A, B).item() == pytest.approx(0.8 + 2 / 25 + v * v / (0.8 + v))


def test_wise_iou_and_its_running_mean():
    loss = WiseIoU().eval()
    assert loss(A, B).item() == pytest.approx(0.8 * math.exp(2 / 25) * 0.8 / (3 * 1.9 ** (0.8 - 3)))
    assert loss.running_mean == 1
    loss.train()(A, B)
    loss(A[:0], B[:0])
    assert loss.state_dict()["running_mean"].item() == pytest.approx(0.998)


def test_wise_iou_does_not_learn_to_grow_the_hull():
    predicted = torch.tensor([[0.0, 0, 2, 2]], requires_grad=True)
    WiseIoU()(predicted, torch.tensor([[5.0, 0, 7, 2]])).backward()
    assert predicted.grad[0, 0] == predicted.grad[0, 2] < 0


def test_nwd_and_its_blend():
    nwd = 1 - math.exp(-math.sqrt(2 + 4 / 4) / 8)
    assert BOX_LOSSES["nwd"](8)(A, B).item() == pytest.approx(nwd)
    blend = (nwd + BOX_LOSSES["ciou"](8)(A, B).item()) / 2
    assert BOX_LOSSES["nwd-ciou"](8)(A, B).item() == pytest.approx(blend)


@pytest.mark.parametrize("name", BOX_LOSSES)
@given(boxes, boxes)
def test_a_loss_is_least_at_the_target_with_finite_gradients(name, a, b):
    loss = BOX_LOSSES[name](30).eval()
    assert loss(a, b) >= loss(b, b) - 1e-6
    assert loss(b, b) < 1e-4
    for predicted in (a.clone().requires_grad_(), b.clone().requires_grad_()):
        loss(predicted, b).backward()
        assert predicted.grad.isfinite().all()


@pytest.mark.parametrize("name", BOX_LOSSES)
@given(boxes)
def test_a_box_that_does_not_overlap_is_still_pulled_over(name, target):
    predicted = (target + torch.tensor([120.0, 0, 120, 0])).requires_grad_()
    BOX_LOSSES[name](30)(predicted, target).backward()
    assert predicted.grad[0, 0] + predicted.grad[0, 2] > 0
