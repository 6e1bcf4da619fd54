import numpy as np
import pytest
from support import boxes

from emberwatch.alarm.incidents import Alarm
from emberwatch.alarm.tracks import Look
from emberwatch.config.settings import Settings
from emberwatch.pipeline.frame_processor import AnalysedFrame, Finding
from emberwatch.service.reporter import Reporter
from emberwatch.service.site import Site

LAMP = ("fire", 0.4, (0.4, 0.4, 0.5, 0.5))
PIXELS = np.zeros((36, 64, 3), np.uint8)


@pytest.fixture
def scene(tmp_path):
    """Gives the incidents, and a function that shows boxes for 4 s and returns the events."""
    site = Site(Settings(data_dir=tmp_path), lambda _: None, lambda _: False)
    alarm, events = Alarm({"fire": 0.2, "smoke": 0.2}), []
    reporter, times = Reporter("shed", alarm, site), iter(np.arange(0, 999, 0.2))
    site.event_log.listeners.append(lambda event: events.append(event["event"]))

    def show(*rows):
        events.clear()
        for _, time in zip(range(20), times, strict=False):
            sight = AnalysedFrame(time, (64, 36), PIXELS, boxes(*rows))
            for event in alarm.observe(time, Look(sight.detections)):
                reporter.report(Finding(event, sight, PIXELS), lambda *_: None)
            reporter.follow(sight)
        return list(events)

    yield site.incidents, show
    site.close(0)


@pytest.mark.parametrize(
    "fire",
    [
        [("fire", 0.4, (0.38, 0.35, 0.52, 0.5))],
        [("fire", 0.7, LAMP[2])],
        [LAMP, ("smoke", 0.6, (0.4, 0.2, 0.5, 0.42))],
    ],
    ids=["larger", "surer", "smoking"],
)
def test_a_lamp_marked_as_false_does_not_hide_a_fire_at_its_spot(scene, fire):
    incidents, show = scene
    assert show(LAMP) == ["alarm"]
    incidents.judge(incidents.find(1), "false", "", "ann")
    assert show(LAMP) == []
    assert show(*fire) == ["close", "alarm"]
    assert (incidents.find(1).verdict, incidents.find(2).acknowledged_by) == ("false", None)


def test_an_acknowledged_fire_escalates_once_it_has_grown_well_past_that(scene):
    incidents, show = scene
    show(LAMP)
    incidents.acknowledge(incidents.find(1), "ann")
    assert show(("fire", 0.5, (0.38, 0.35, 0.52, 0.5))) == []
    assert show(("fire", 0.5, (0.32, 0.25, 0.58, 0.5))) == ["escalate"]
    assert incidents.find(1).acknowledged_by is None
    evidence = incidents.find(1).evidence
    assert next(time for time, _, level in evidence if level >= 1) == 0
