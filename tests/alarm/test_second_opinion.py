import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import boxes

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.tracks import Look

PLACE = (0.4, 0.4, 0.5, 0.5)


def first_alarm(belief, score=0.7, seconds=60, box_at=lambda time: PLACE):
    """When it comes, and how often the second look was asked."""
    alarm, asked = Alarm({"fire": 0.3, "smoke": 0.3}), []

    def second_look(found):
        asked.append(found)
        return belief(len(asked)) if callable(belief) else belief

    for time in np.arange(0, seconds, 0.2):
        look = Look(boxes(("fire", score, box_at(time))), second_look=second_look)
        if alarm.observe(time, look):
            return time, len(asked)
    return None, len(asked)


def test_a_believed_fire_waits_for_nothing_and_a_doubted_one_for_twenty_seconds():
    assert first_alarm(0.75)[0] <= 1.2
    assert 20 < first_alarm(0)[0] <= 21.4


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20), st.floats(0.5, 1))
def test_no_beliefs_keep_a_lasting_fire_from_alarming(beliefs, score):
    assert first_alarm(lambda number: beliefs[number % len(beliefs)], score)[0] < 23


def test_a_doubted_fire_that_grows_does_not_wait_so_long():
    def growing(time):
        return 0.4 - time / 80, 0.4 - time / 40, 0.5 + time / 80, 0.5

    assert first_alarm(0, box_at=growing)[0] < 6


@pytest.mark.parametrize(("belief", "alarms"), [(0.99, True), (0.7, False)])
def test_a_faint_box_alarms_only_if_the_second_look_is_sure(belief, alarms):
    assert (first_alarm(belief, score=0.28)[0] is not None) == alarms


def test_a_faint_lamp_is_seldom_asked_about():
    assert first_alarm(0.1, score=0.25, seconds=300) == (None, 10)
