import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import boxes

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.incidents import Incident
from emberwatch.alarm.tracks import Look
from emberwatch.alarm.zones import Zone, Zones
from emberwatch.detections import Detection

BARBECUE = Zone([(0.1, 0.5), (0.3, 0.5), (0.3, 0.9), (0.1, 0.9)])
SMALL, GROWN = (0.15, 0.6, 0.25, 0.8), (0.1, 0.3, 0.35, 0.8)


def kinds(alarm, rows, start=0, seconds=4, healthy=True):
    look = Look(boxes(*rows), healthy=healthy)
    times = np.arange(start, start + seconds, 0.2)
    return [event.kind for time in times for event in alarm.observe(time, look)]


def new_alarm():
    return Alarm({"fire": 0.2, "smoke": 0.2})


def test_a_fire_in_a_zone_is_ignored_until_it_grows_out():
    alarm = new_alarm()
    alarm.tracker.zones = Zones([BARBECUE])
    assert kinds(alarm, [("fire", 0.9, SMALL)]) == []
    assert not alarm.attentive
    assert kinds(alarm, [("fire", 0.9, GROWN)], start=4) == ["alarm"]


def test_a_zone_may_ignore_one_class():
    for label, expected in (("smoke", []), ("fire", ["alarm"])):
        alarm = new_alarm()
        alarm.tracker.zones = Zones([BARBECUE._replace(only="smoke")])
        assert kinds(alarm, [(label, 0.9, SMALL)]) == expected


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_no_zones_hide_nothing_and_the_whole_view_hides_all(edges):
    box = np.sort(np.reshape(edges, (2, 2)), axis=0).reshape(1, 4)
    assert not Zones().hide(box, ["fire"]).any()
    assert Zones([Zone([(0, 0), (1, 0), (1, 1), (0, 1)])]).hide(box, ["smoke"]).all()


def test_sensitivity_moves_the_bar():
    for sensitivity, expected in ((0.75, []), (1.3, ["alarm"])):
        alarm = new_alarm()
        alarm.tracker.sensitivity = sensitivity
        assert kinds(alarm, [("fire", 0.25, SMALL)]) == expected


def test_a_resumed_incident_takes_its_fire_back_and_only_healthy_frames_clear_it():
    alarm = new_alarm()
    alarm.open.append(Incident.resumed(Detection("fire", 0.9, SMALL), {}))
    assert kinds(alarm, [("fire", 0.9, GROWN)], start=100) == []
    assert kinds(alarm, [], start=104, seconds=100, healthy=False) == ["hidden"]
    assert kinds(alarm, [], start=204, seconds=16) == ["clear"]
