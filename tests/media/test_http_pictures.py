import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.address import Address
from emberwatch.errors import InputError
from emberwatch.media.http_pictures import split_jpegs
from emberwatch.media.pictures import to_jpeg
from emberwatch.media.video import Video

PLAIN = to_jpeg(np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8))
WITH_THUMBNAIL = PLAIN[:2] + b"\xff\xe1" + (len(PLAIN) + 2).to_bytes(2) + PLAIN + PLAIN[2:]
BETWEEN = [b"", b"\r\n--x\r\nContent-Length: 7\r\n\r\n", b"\0\0\xff"]


@given(
    st.lists(st.tuples(st.sampled_from(BETWEEN), st.sampled_from([PLAIN, WITH_THUMBNAIL]))),
    st.integers(1, 3000),
)
def test_jpegs_are_found_however_they_are_framed_and_cut_up(parts, size):
    sent = b"".join(before + jpeg for before, jpeg in parts)
    chunks = (sent[start : start + size] for start in range(0, len(sent), size))
    assert list(split_jpegs(chunks)) == [jpeg for _, jpeg in parts]


def test_one_that_is_cut_short_does_not_take_the_next_with_it():
    assert list(split_jpegs([PLAIN[:-50], PLAIN])) == [PLAIN[:-50], PLAIN]


def test_a_webcam_is_refused_where_it_cannot_be_opened(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(InputError, match="Linux only"):
        Video(Address.parse("0"))
