from hypothesis import given
from hypothesis import strategies as st
from support import boxes

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.tracks import Look

THRESHOLDS = {"fire": 0.3, "smoke": 0.3}
FLAME = ("fire", 0.7, (0.156, 0.278, 0.219, 0.444))
PLUME = ("smoke", 0.7, (0.125, 0, 0.281, 0.306))
ELSEWHERE = ("fire", 0.7, (0.781, 0.694, 0.844, 0.861))


def play(*parts, alarm=None, rate=5, liveliness=1):
    """Each part is a number of seconds and the boxes seen during them."""
    alarm, events, looks = alarm or Alarm(THRESHOLDS), [], 0
    for seconds, *rows in parts:
        for _ in range(round(seconds * rate)):
            events += [
                (looks / rate, e)
                for e in alarm.observe(looks / rate, Look(boxes(*rows), liveliness))
            ]
            looks += 1
    return events


def kinds(events):
    return [event.kind for _, event in events]


def test_a_fire_is_one_incident_that_clears_after_fifteen_calm_seconds():
    (alarmed, alarm), (cleared, clear) = play((4,), (30, FLAME, PLUME), (20,))
    assert (alarm.kind, clear.kind) == ("alarm", "clear")
    assert alarm.incident is clear.incident
    assert alarm.incident.start == 4 < alarmed <= 6
    assert alarm.incident.end == 33.8
    assert 48.8 <= cleared <= 49


def test_a_flash_does_not_alarm_however_confident():
    assert play((2,), (0.4, ("fire", 1.0, FLAME[2]), ("smoke", 1.0, PLUME[2])), (5,)) == []


def test_a_fire_that_the_detector_sees_only_two_looks_in_three_alarms():
    assert kinds(play(*[(0.4, FLAME), (0.2,)] * 20)) == ["alarm"]


def test_a_fire_hidden_for_ten_seconds_stays_one_incident():
    assert kinds(play((15, FLAME), (10,), (5, FLAME))) == ["alarm"]


def test_stillness_stops_a_middling_detection_but_not_a_sure_one():
    middling = ("fire", 0.5, FLAME[2])
    assert kinds(play((9, middling))) == ["alarm"]
    assert play((60, middling), liveliness=0) == []
    assert kinds(play((9, ("fire", 0.9, FLAME[2])), liveliness=0)) == ["alarm"]


def test_a_travelling_light_does_not_alarm():
    places = [(x / 640, 0.25, (x + 30) / 640, 0.333) for x in range(0, 600, 20)]
    assert play(*[(0.2, ("fire", 0.6, place)) for place in places]) == []


def test_a_faint_lamp_neither_holds_attention_nor_blinds_its_spot():
    lamp, alarm = ("fire", 0.2, FLAME[2]), Alarm(THRESHOLDS)
    assert play((60, lamp), alarm=alarm) == []
    assert not alarm.attentive
    assert not alarm.tracker.is_news(Look(boxes(lamp)))
    assert alarm.tracker.is_news(Look(boxes(FLAME)))
    assert kinds(play((60, lamp), (3, FLAME))) == ["alarm"]


def test_a_faint_lamp_does_not_keep_an_incident_open():
    lamp = ("fire", 0.2, ELSEWHERE[2])
    assert kinds(play((5, FLAME, lamp), (20, lamp))) == ["alarm", "clear"]


def test_a_faint_remnant_delays_clearing_but_not_for_ever():
    (_, _), (cleared, clear) = play((5, FLAME), (90, ("fire", 0.2, FLAME[2])))
    assert clear.kind == "clear"
    assert 60 < cleared < 70


def test_weak_flame_and_weak_smoke_alarm_only_where_they_touch():
    flame, plume = ("fire", 0.29, FLAME[2]), ("smoke", 0.34, PLUME[2])
    assert play((20, ("fire", 0.29, ELSEWHERE[2]), plume)) == []
    assert kinds(play((20, flame, plume)))[0] == "alarm"


def test_smoke_that_turns_to_flame_escalates_once():
    events = play((20, PLUME), (20, PLUME, FLAME))
    assert [(e.kind, e.peak.label) for _, e in events] == [("alarm", "smoke"), ("escalate", "fire")]


def test_flame_and_smoke_confirmed_together_are_one_alarm_for_fire():
    events = play((5, FLAME, ("smoke", 0.9, PLUME[2])))
    assert [(e.kind, e.peak.label) for _, e in events] == [("alarm", "fire")]


def test_an_open_incident_does_not_hide_a_later_fire_elsewhere():
    assert kinds(play((20, FLAME), (5, FLAME, ELSEWHERE))) == ["alarm", "alarm"]
    assert kinds(play((25, FLAME, ELSEWHERE))) == ["alarm"]


def test_a_gap_in_the_video_does_not_clear_an_incident():
    alarm = Alarm(THRESHOLDS)
    play((5, FLAME), alarm=alarm)
    assert alarm.observe(3600, Look(boxes())) == []
    assert len(alarm.open) == 1


def test_a_camera_with_one_frame_a_second_alarms():
    assert kinds(play((8, FLAME), rate=1)) == ["alarm"]


@given(
    st.lists(
        st.tuples(st.integers(1, 20), st.sets(st.sampled_from([FLAME, PLUME, ELSEWHERE]))),
        max_size=6,
    )
)
def test_every_incident_alarms_first_and_once_and_clears_last_and_once(parts):
    stories = {}
    for _, event in play(*[(seconds, *sorted(rows)) for seconds, rows in parts], (16,)):
        stories.setdefault(event.incident, []).append(event.kind)
    for incident, story in stories.items():
        assert story in (["alarm", "clear"], ["alarm", "escalate", "clear"])
        assert incident.start <= incident.alarm <= incident.end
    assert stories or not any(rows and seconds > 2 for seconds, rows in parts)
