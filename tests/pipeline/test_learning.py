import json

import numpy as np
import pytest
from look_alikes import BOX, GARDEN, film, flame, incidents, lights
from support import boxes

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.tracks import Look
from emberwatch.detections import Detection
from emberwatch.pipeline.learning import memorise
from emberwatch.pipeline.learning_trial import learn
from emberwatch.pipeline.look_alikes import LookAlikes, Memory
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import replay


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline(threads=1)


@pytest.fixture(scope="module")
def learned(false_incidents, pipeline):
    return learn(false_incidents, [], pipeline)


def test_later_footage_of_the_look_alike_is_quiet_and_a_flame_over_it_is_not(
    learned, pipeline, tmp_path
):
    memory, evidence = learned
    assert evidence.refusal is None
    assert not {row.incident for row in evidence.false_alarms} & set(evidence.learned_from)
    assert [row.kind for row in evidence.drawn if row.seconds] == ["flame"]
    stored = Memory.from_json(json.loads(json.dumps(memory.to_json())))
    known = LookAlikes(stored, pipeline.second_look)
    later = film(tmp_path / "later.mkv", lights, seconds=30, seed=50)
    assert replay(later, pipeline, first_within=30).incidents
    assert not replay(later, pipeline, look_alikes=known).incidents
    for drawings in ([flame], [lights, flame]):
        fire = film(tmp_path / "fire.mkv", *drawings, seconds=6, seed=51)
        assert replay(fire, pipeline, look_alikes=known).incidents


def test_the_same_thing_elsewhere_or_larger_or_as_smoke_is_not_recognised(learned, pipeline):
    known, pixels = LookAlikes(learned[0], pipeline.second_look), GARDEN.copy()
    lights(pixels, 3)
    box = np.array(learned[0].examples[0].box)
    assert known.recognise(pixels, None, Detection("fire", 0.4, tuple(box)))
    assert not known.recognise(pixels, None, Detection("smoke", 0.4, tuple(box)))
    moved = np.roll(pixels, -320, axis=1)
    assert not known.recognise(moved, None, Detection("fire", 0.4, tuple(box - (0.5, 0, 0.5, 0))))
    grown = box + np.array([-0.05, -0.1, 0.05, 0])
    assert not known.recognise(pixels, None, Detection("fire", 0.4, tuple(grown)))


def test_flames_that_were_marked_false_are_refused(pipeline, tmp_path):
    assert learn(incidents(tmp_path, 8, flame), [], pipeline)[1].refusal


def test_a_memory_that_hides_a_drawn_flame_is_refused(false_incidents, pipeline, monkeypatch):
    monkeypatch.setattr(LookAlikes, "recognise", lambda *_: True)
    refusal = learn(false_incidents, [], pipeline)[1].refusal
    assert refusal == "a drawn flame at a look-alike's own place did not alarm"


def test_it_is_refused_if_it_would_hide_a_fire_that_was_marked_real(false_incidents, pipeline):
    evidence = learn(false_incidents, [false_incidents[8]._replace(id=99)], pipeline)[1]
    assert evidence.refusal == "it would miss or delay the real fire of incident 99"


def test_it_is_refused_without_evidence_that_it_is_better(false_incidents, pipeline, learned):
    assert "has 7" in learn(false_incidents[:7], [], pipeline)[1].refusal
    assert "only 0 of the 4" in learn(false_incidents, [], pipeline, in_use=learned[0])[1].refusal
    lost = [each._replace(clip=each.frame.with_suffix(".gone")) for each in false_incidents]
    assert "only 0 of the 4" in learn(lost, [], pipeline)[1].refusal


def test_what_only_one_incident_shows_is_not_learned(false_incidents, pipeline, tmp_path):
    assert memorise(false_incidents[:1], pipeline) is None
    wrong = incidents(tmp_path, 1, flame)[0]._replace(id=99)
    known = LookAlikes(memorise([wrong, *false_incidents[:3]], pipeline), pipeline.second_look)
    assert replay(wrong.clip, pipeline, look_alikes=known).incidents[0].alarm < 10


def test_a_fire_that_comes_to_resemble_a_look_alike_is_not_said_to_be_out():
    alarm, kinds = Alarm({"fire": 0.3}), []
    for time in np.arange(0, 120, 0.2):
        look = Look(boxes(("fire", 0.7, BOX)), is_look_alike=lambda _, late=time > 5: late)
        kinds += [transition.kind for transition in alarm.observe(time, look)]
    assert kinds == ["alarm"]
