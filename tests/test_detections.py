import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.detections import iou, near

box = st.tuples(*[st.integers(0, 50)] * 2, *[st.integers(1, 50)] * 2).map(
    lambda b: np.array([[b[0], b[1], b[0] + b[2], b[1] + b[3]]], float)
)


def test_iou_of_half_overlapping_squares_is_a_third():
    assert iou(np.array([[0, 0, 2, 2.0]]), np.array([[1, 0, 3, 2.0]])) == pytest.approx(1 / 3)


@given(box, box)
def test_iou_is_symmetric_bounded_and_agrees_with_near(a, b):
    assert iou(a, b) == iou(b, a)
    assert 0 <= iou(a, b) <= iou(a, a) == 1
    assert near(a, b, 0) == (iou(a, b) > 0)
