"""The panel's six rules hold for every order of events. Set PANEL_STEPS for a longer search.

The test keeps its own account of each fire, from the inputs alone, and holds the panel to it.
"""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from emberwatch.alarm.incidents import Sighting
from emberwatch.detections import Detection
from emberwatch.errors import RefusedError
from emberwatch.notifications.message_queue import MessageQueue, Queued
from emberwatch.panel import dispatch
from emberwatch.panel import panel as panel_module
from emberwatch.panel.changes import Now
from emberwatch.panel.panel import CAMERA_LOST, VIEW_LOST, Panel
from emberwatch.panel.record import Record
from emberwatch.panel.routes import Route

AREAS = {"shed": None, "north": "barn", "south": "barn"}
NOTIFIERS = {"first": 0, "second": 420}
REMINDER, ACKNOWLEDGEMENT, SHARE = 300, 1800, 10
PLACES = [(0.1, 0.1, 0.2, 0.2), (0.7, 0.7, 0.8, 0.8)]
STEPS_A_RUN = 60

cameras = st.sampled_from(list(AREAS))
picks = st.integers(0, 3)


@dataclass
class Fire:
    camera: str
    peak: Detection
    unanswered_since: float
    silenced: bool
    extent: float = 0.01
    sight: str = "seen"
    followed: bool = True
    shown_out: bool = False
    answered_at: float | None = None
    false: bool = False
    excused: bool = False
    named_at: dict = field(default_factory=dict)
    losses_told: list = field(default_factory=list)

    @property
    def calling(self):
        return self.answered_at is None and not (self.silenced or self.excused)


def new_panel(now, *saved):
    panel = Panel(
        now,
        {name: Route(delay) for name, delay in NOTIFIERS.items()},
        REMINDER,
        ACKNOWLEDGEMENT,
        *saved,
    )
    for name, area in AREAS.items():
        panel.add_camera(name, area)
    return panel


def named_in(event):
    urgent = event["event"] in ("alarm", "escalate", "reminder") and not event.get("drill")
    return [event["incident"], *event.get("other_incidents", ())] if urgent else []


def gist(changes):
    """All that anyone outside can see of them."""
    said = [(None, event) for event in changes.events] + [m[:2] for m in changes.messages]
    return [(to, event | {"id": 0}) for to, event in said if event["event"] != "online"]


class Site(RuleBasedStateMachine):
    steps = 0
    flapped = False

    def __init__(self):
        super().__init__()
        self.now = Now(1.8e9, 1e6)
        self.panel, self.never_restarted = new_panel(self.now), new_panel(self.now)
        self.rows, self.state, self.ids = {}, None, count(1)
        self.fires, self.snoozed, self.silent, self.seeing = {}, defaultdict(float), set(), set()
        self.queues = {name: MessageQueue() for name in NOTIFIERS}
        self.failing, self.heard, self.posted = set(), defaultdict(set), 0

    # The wiring: both panels get each input, and one of them is stored and has its messages sent.

    def give(self, input, *arguments, id=None):
        results = []
        for panel in (self.panel, self.never_restarted):
            panel.begin(self.now)
            subject = [panel.open[id]] if id else []
            result = input(panel, *subject, *arguments)
            panel.settle()
            results.append(panel.take_changes())
        changes = results[0]
        assert gist(changes) == gist(results[1]), "5. a restart changed something"
        self.rows |= {id: json.dumps(asdict(record)) for id, record in changes.records.items()}
        self.state = json.dumps(self.panel.state()) if changes.state_changed else self.state
        self.changes = changes
        return result

    def account(self):
        """After the test's own account has been brought up to date."""
        now = self.now.steady
        for fire in self.fires.values():
            if fire.sight != "seen":
                self.outlast_silence(fire)
            lapsed = fire.answered_at is not None and now - fire.answered_at >= ACKNOWLEDGEMENT
            if lapsed and fire.followed and not (fire.false or fire.silenced):
                self.unanswer(fire)
        for event in self.changes.events:
            if event["event"] == "clear" and not event.get("drill"):
                fire = self.fires[event["incident"]]
                assert fire.shown_out, "2. clear, of a fire not shown to be out"
                fire.sight, fire.excused = "no_longer_seen", fire.excused or fire.silenced
            if event["event"] == "recovered":
                assert event["camera"] in self.seeing, "2. recovered, of a camera that is not"
            if event.get("cause") in (CAMERA_LOST, VIEW_LOST):
                told = self.fires[event["incident"]].losses_told
                assert not told or now - told[-1] >= 1800, "6. each lost view escalated again"
                told.append(now)
        for name, event, token in self.changes.messages:
            self.posted += name == "first"
            self.queues[name].add(Queued(next(self.ids), token, event))
            for id in named_in(event):
                assert self.fires[id].calling, "6. woke people for a fire that needs no answer"
                self.fires[id].named_at[name] = now
            if event["event"] == "clear" and not event.get("drill"):
                assert not self.burning_near(event["camera"]), "2. clear, while it burns there"
        self.deliver()

    def deliver(self):
        for name, queue in self.queues.items():
            if queue and name in self.failing:
                (queue.firsts(True) + queue.firsts(False))[0].attempts += 1
            while queue and name not in self.failing:
                queue.remove(message := (queue.firsts(True) + queue.firsts(False))[0])
                event = message.body
                self.heard[name].update(named_in(event))
                if event["event"] == "clear":
                    fires = [self.fires[id] for id in self.heard[name]]
                    here = [fire for fire in fires if fire.camera == event["camera"]]
                    assert not [f for f in here if f.followed and not f.false], "2. a late clear"

    def burning_near(self, camera):
        near = {c for c in AREAS if c == camera or (AREAS[c] and AREAS[c] == AREAS[camera])}
        fires = self.fires.values()
        return [f for f in fires if f.camera in near and f.followed and f.named_at and not f.false]

    def is_silenced(self, camera):
        return camera in self.silent or self.snoozed[camera] > self.now.steady

    def outlast_silence(self, fire):
        if fire.silenced and not self.is_silenced(fire.camera):
            fire.silenced, fire.unanswered_since = False, self.now.steady

    def unanswer(self, fire):
        if fire.answered_at is not None:
            fire.answered_at, fire.unanswered_since = None, self.now.steady

    def pick(self, number, condition=lambda fire: fire.followed):
        ids = [id for id in self.panel.open if condition(self.fires[id])]
        return (id := ids[-1 - number % len(ids)], self.fires[id]) if ids else (None, None)

    def new_record(self, id, camera, peak, **more):
        wall = self.now.wall
        return Record(id, str(id), camera, *peak, (640, 360), wall, wall, id, **more)

    def note_escalations(self):
        """Losing sight of a fire may undo its answer, if that is told."""
        for event in self.changes.events:
            if event["event"] == "escalate" and "more cameras" not in event["cause"]:
                self.unanswer(self.fires[event["incident"]])

    # Fires.

    @rule(camera=cameras, kind=picks)
    def ignite(self, camera, kind):
        self.camera_back(camera)
        peak, id = Detection(("fire", "smoke")[kind % 2], 0.5, PLACES[kind // 2]), next(self.ids)

        def ignite(panel):
            if not (record := panel.came_back(camera, peak)):
                panel.raise_alarm(record := self.new_record(id, camera, peak))
            panel.seen(record, Sighting(peak, {peak.label: 0.01}, []))
            return record.id

        id, new = self.give(ignite), Fire(camera, peak, self.now.steady, self.is_silenced(camera))
        fire = self.fires.setdefault(id, new)
        fire.followed, fire.shown_out, fire.sight = True, False, "seen"
        fire.peak = peak if peak.label == "fire" else fire.peak
        self.outlast_silence(fire)
        self.account()

    @rule(number=picks, change=st.sampled_from(["none", "grows", "flame"]))
    def see(self, number, change):
        id, fire = self.pick(number, lambda fire: fire.followed and fire.camera in self.seeing)
        if not fire:
            return
        if change == "flame" and fire.peak.label == "smoke":
            fire.peak, fire.false, fire.extent = fire.peak._replace(label="fire"), False, 0.01
            self.unanswer(fire)
        elif change == "grows" and fire.extent < 0.2 and not fire.false:
            fire.extent *= 5
            self.unanswer(fire)

        def see(panel, record):
            panel.flame(record, fire.peak)
            panel.seen(record, Sighting(fire.peak, {fire.peak.label: fire.extent}, []))

        self.give(see, id=id)
        fire.sight = "seen"
        self.outlast_silence(fire)
        self.account()

    @rule(number=picks)
    def hide(self, number):
        id, fire = self.pick(number)
        if fire:
            self.give(Panel.hidden, id=id)
            fire.sight = "unknown"
            self.note_escalations()
            self.account()

    @rule(number=picks)
    def go_out(self, number):
        id, fire = self.pick(number, lambda fire: fire.followed and fire.camera in self.seeing)
        if fire:
            self.give(Panel.no_longer_seen, id=id)
            fire.followed, fire.shown_out = False, True
            self.account()

    # Cameras and notifiers.

    @rule(camera=cameras)
    def camera_lost(self, camera):
        self.give(Panel.lost, camera, "gone")
        self.seeing.discard(camera)
        for fire in self.fires.values():
            fire.sight = "unknown" if fire.camera == camera and fire.followed else fire.sight
        self.note_escalations()
        self.account()

    @rule(camera=cameras)
    def camera_back(self, camera):
        self.give(Panel.looked, camera, False)
        self.seeing.add(camera)
        self.account()

    @rule(camera=cameras)
    def video_ends(self, camera):
        self.give(Panel.stop_following, camera, "the video ended")
        for fire in self.fires.values():
            if fire.camera == camera and fire.followed:
                fire.followed, fire.sight, fire.excused = False, "unknown", fire.silenced
        self.account()

    @rule(name=st.sampled_from(list(NOTIFIERS)))
    def notifier_fails_or_recovers(self, name):
        self.failing ^= {name}
        self.deliver()

    @rule(
        camera=cameras, what=st.sampled_from(["fire", "camera"]), seconds=st.sampled_from([6, 20])
    )
    def flap(self, camera, what, seconds):
        if self.flapped:  # It takes as long as fifty other steps.
            return
        self.flapped = True
        self.wait(SHARE)
        before, others = self.posted, len(self.panel.open) + len(self.panel.faults.known)
        for _ in range(12):
            self.ignite(camera, 0) if what == "fire" else self.camera_lost(camera)
            self.wait(seconds)
            self.go_out(0) if what == "fire" else self.camera_back(camera)
        assert self.posted - before <= 9 + 4 * others, "6. a flood"

    # People.

    @rule(number=picks, how=st.sampled_from(["acknowledge", "stale", "false", "out"]))
    def answer(self, number, how):
        id, fire = self.pick(number, lambda fire: True)
        if not fire:
            return
        shown = self.panel.open[id].revision - (how == "stale")
        input, *arguments = {
            "false": (Panel.mark, "false", "", "ann", shown),
            "out": (Panel.declare_out, "ann", shown),
        }.get(how, (Panel.acknowledge, "ann", shown))
        others = {k: (r.acknowledged_by, r.verdict) for k, r in self.panel.open.items() if k != id}
        unseen = how == "stale" and fire.answered_at is None
        if unseen or (how == "out" and fire.followed and fire.sight == "seen"):
            with pytest.raises(RefusedError):
                self.give(input, *arguments, id=id)
            return
        self.give(input, *arguments, id=id)
        fire.answered_at = self.now.steady if fire.answered_at is None else fire.answered_at
        fire.false |= how == "false"
        fire.followed &= how != "out"
        self.account()
        now = {k: (r.acknowledged_by, r.verdict) for k, r in self.panel.open.items() if k != id}
        assert now == others, "4. it touched another incident"
        if id in self.panel.open:
            self.give(input, *arguments, id=id)
            assert not gist(self.changes), "4. doing it twice changed something"

    @rule(camera=cameras, minutes=st.sampled_from([0, 0, 1, 60]))
    def snooze(self, camera, minutes):
        for id in self.panel.open:
            fire = self.fires[id]
            fire.silenced |= bool(minutes) and fire.camera == camera and not fire.false
        self.give(Panel.snooze, camera, minutes, "ann")
        self.snoozed[camera] = self.now.steady + 60 * minutes
        self.account()

    @rule(camera=cameras)
    def silent_hours_begin_or_end(self, camera):
        self.silent ^= {camera}
        self.give(lambda p: setattr(p.cameras[camera], "silent_hours", camera in self.silent))
        self.account()

    @rule(camera=cameras)
    def drill(self, camera):
        if not self.panel.drill_obstacle(camera):
            assert not self.burning_near(camera), "2. a drill beside a real fire"
            id, peak = next(self.ids), Detection("fire", 0.5, PLACES[0])
            self.give(lambda p: p.drill_alarmed(self.new_record(id, camera, peak, drill=True)))
            self.account()

    # Time.

    @rule(seconds=st.sampled_from([1, 6, 11, 61, 301, 421, 1801, 4000]))
    def wait(self, seconds):
        self.now = Now(self.now.wall + seconds, self.now.steady + seconds)
        self.give(lambda panel: None)
        self.account()

    @rule(seconds=st.sampled_from([-3e7, -3600, 3e7]))
    def wall_clock_jumps(self, seconds):
        self.now = self.now._replace(wall=self.now.wall + seconds)
        self.wait(0)

    @rule()
    def restart(self):
        records = (Record.from_row(json.loads(row)) for _, row in sorted(self.rows.items()))
        state = self.state and json.loads(self.state)
        self.panel = new_panel(self.now, [r for r in records if r.ended is None], state)
        for camera in self.silent:
            self.panel.cameras[camera].silent_hours = True
        self.seeing.clear()
        self.wait(0)

    # Rules 4 and 5, and the rest of 2 and 6, are checked where they could be broken, above.

    @invariant()
    def rules_hold(self):
        Site.steps += 1
        now = self.now.steady
        for id, fire in self.fires.items():
            if fire.calling:
                assert id in self.panel.open, "3. an unanswered alarm went away"
                assert self.panel.open[id].sounding, "6. a silence or an answer did not run out"
                assert self.panel.state_of(fire.camera) == "alarm", "3. it left the wall"
                for name, delay in NOTIFIERS.items():
                    if now - fire.unanswered_since >= delay + SHARE:
                        queued = any(id in named_in(m.body) for m in self.queues[name])
                        assert queued or id in self.heard[name], "1. a fire was not told"
                latest = max([fire.unanswered_since, *fire.named_at.values()])
                assert now - latest < REMINDER, "3. the reminders stopped"
            elif fire.followed and not fire.false:
                assert self.panel.state_of(fire.camera) == "alarm", "2. quiet, while it burns"
        for camera in AREAS.keys() - self.seeing:
            assert self.panel.state_of(camera) != "quiet", "2. quiet, unseen"
            assert not self.panel.healthy, "2. ok, unseen"


def search(steps):
    """Stops at the first fault, as it is."""
    options = {"stateful_step_count": STEPS_A_RUN, "suppress_health_check": list(HealthCheck)}
    options |= {"phases": [Phase.generate], "report_multiple_bugs": False}
    Site.steps = 0
    run_state_machine_as_test(Site, settings=settings(max_examples=steps // 50, **options))
    return Site.steps


def test_the_six_rules_hold():
    wanted = int(os.environ.get("PANEL_STEPS", 15_000))
    steps = search(wanted)
    print(f"{steps} steps")
    assert steps >= wanted


def end_when_no_longer_seen(panel, record, finish=Panel._finish):
    finish(panel, record)
    panel._end(record)


def let_a_snoozed_peer_stand(self, changes, sounding, announce=dispatch.Dispatch._announce):
    if not any(peer.progress.silenced for peer in self.peers(sounding[0].camera)):
        announce(self, changes, sounding)


def end_silence_without_a_picture(panel, record, advance=Panel._advance):
    panel._end_silence(record)
    advance(panel, record)


@pytest.mark.parametrize(
    ("owner", "name", "fault", "broken"),
    [
        (Panel, "_finish", end_when_no_longer_seen, "3. an unanswered alarm went away"),
        (dispatch.Dispatch, "_announce", let_a_snoozed_peer_stand, "1. a fire was not told"),
        (panel_module, "_STEADY_VIEW_SECONDS", 0, "6. each lost view escalated again"),
        (Panel, "_advance", end_silence_without_a_picture, "6. woke people"),
        (panel_module, "hold_seconds", lambda relapses: 0, "6. a flood"),
    ],
    ids=["clear ends it", "a peer stands for it", "reconnecting", "snooze's end", "flapping"],
)
def test_the_search_finds_a_fault_that_is_put_back(monkeypatch, owner, name, fault, broken):
    monkeypatch.setattr(owner, name, fault)
    monkeypatch.setattr(Site, "flapped", "flood" not in broken)  # Most faults make a flood too.
    with pytest.raises(AssertionError, match=broken):
        search(60_000)
