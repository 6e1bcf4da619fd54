"""Whole stories on a simulated clock. All is real but the detector and the network."""

import time
from datetime import datetime
from fractions import Fraction
from functools import partial
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from support import CLASSES, encode

from emberwatch.address import Address
from emberwatch.alarm.alarm import Alarm
from emberwatch.config.settings import CameraSettings, Settings
from emberwatch.detect.model_file import ModelInfo
from emberwatch.detect.predictor import Predictor
from emberwatch.errors import RefusedError
from emberwatch.media.decoder import Decoder, Packet
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.pictures import to_jpeg
from emberwatch.media.video import Video
from emberwatch.notifications.wording import message
from emberwatch.pipeline.frame_processor import FrameProcessor
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.main_stream import MainStream
from emberwatch.service.camera import Camera
from emberwatch.service.camera_worker import CameraWorker
from emberwatch.service.capture import Connection
from emberwatch.service.job_queue import JobQueue
from emberwatch.service.main_slots import MainSlots
from emberwatch.service.reports import Lost
from emberwatch.service.site import Site

WIDTH, HEIGHT = 192, 128
THRESHOLDS = {"fire": 0.2, "smoke": 0.2}
FIRE = ("fire", 0.9, (0.2, 0.5, 0.3, 0.65))
BESIDE = ("fire", 0.9, (0.33, 0.5, 0.41, 0.65))
ELSEWHERE = ("fire", 0.9, (0.75, 0.3, 0.85, 0.45))
HEAVY_SMOKE = ("smoke", 0.9, (0.1, 0.1, 0.5, 0.52))
LAMP = ("fire", 0.5, (0.4, 0.4, 0.5, 0.5))
NOTIFIERS = [
    {"name": "first", "webhook": "http://127.0.0.1:9/"},
    {"name": "second", "webhook": "http://127.0.0.1:9/", "after_minutes": 7},
]


def scene(seed):
    blocks = np.random.default_rng(seed).integers(40, 210, (HEIGHT // 6, WIDTH // 6), np.uint8)
    return cv2.cvtColor(cv2.resize(blocks, (WIDTH, HEIGHT)), cv2.COLOR_GRAY2RGB)


YARD, STREET = scene(0), scene(1)
CARD = cv2.putText(np.full_like(YARD, 50), "VIDEO LOSS", (30, 70), 0, 0.7, (255, 255, 255), 2)
MURK = cv2.GaussianBlur(YARD, (0, 0), 9) // 3
PLACE_HIDDEN = cv2.rectangle(YARD.copy(), (0, 30), (96, 128), (120, 120, 120), -1)


class Story:
    expects_bug = False

    def __init__(self, folder, clock):
        self.folder, self.clock, self.site, self.events, self.sent = folder, clock, None, [], []
        self.random, self.rows, self.decoded = np.random.default_rng(0), [], 0
        with Video(Address.file(encode(folder / "a.avi", [YARD], codec="mjpeg"))) as video:
            self.coding = video.coding
        detector = Predictor(self._detect, ModelInfo("scripted", CLASSES, WIDTH, THRESHOLDS))
        self.pipeline = SimpleNamespace(
            new_alarm=partial(Alarm, THRESHOLDS),
            new_processor=partial(FrameProcessor, detector),
            new_main_stream=partial(MainStream, detector),
        )
        self.restart()

    def _detect(self, pixels):
        self.decoded += 1
        boxes = np.array([box for *_, box in self.rows]).reshape(-1, 4) * ((WIDTH, HEIGHT) * 2)
        scores = [[score * (label == name) for name in CLASSES] for label, score, _ in self.rows]
        return boxes, np.array(scores).reshape(-1, 2)

    def restart(self):
        """As after a power cut."""
        if self.site:
            self.site.store.close()
        self.site = Site(Settings(data_dir=self.folder, notifiers=NOTIFIERS))
        self.site.store.query("PRAGMA synchronous = OFF")
        self.site.event_log.listeners.append(self.events.append)
        for name, sender in self.site.outbox.senders.items():
            sender.take = lambda queued, name=name: self.sent.append((name, queued.body))
        self.cameras, self.workers = {}, {}
        for name, area in {"shed": None, "north": "barn", "south": "barn"}.items():
            self.site.panel.add_camera(name, area)
            self.cameras[name] = camera = Camera(CameraSettings(name=name, url="0"), self.site)
            self.workers[name] = worker = CameraWorker(
                camera, self.pipeline, JobQueue(), MainSlots()
            )
            sampler = FrameSampler(Decoder(self.coding))
            worker.streams.first = worker.streams._capture(camera.address, is_main=False)
            worker.streams.first.connection = Connection(PacketBuffer(self.coding), sampler)

    def show(self, seconds, *rows, view=YARD, camera="shed", every=0.25, repeats=1):
        """Gives the kinds of the events meanwhile."""
        worker, before = self.workers[camera], len(self.events)
        for number in range(round(seconds / every)):
            if number % repeats == 0:
                noisy = cv2.add(view, self.random.integers(0, 4, view.shape, np.uint8))
                for _, score, box in rows:
                    if score < 0.5:  # A faint flame has to flicker. It is never twice the same.
                        x1, y1, x2, y2 = np.multiply(box, (WIDTH, HEIGHT) * 2).astype(int)
                        noisy[y1:y2, x1:x2] = self.random.integers(0, 255, (y2 - y1, x2 - x1, 1))
            self.rows = rows
            self.clock.elapsed += every
            data = av.Packet(to_jpeg(noisy, 95))
            data.time_base = Fraction(1, 1000)
            worker.streams.first.connection.buffer.add(Packet(self.clock.elapsed, True, data))
            worker._work(False)
            self.wait(0)
        return [e["event"] for e in self.events[before:] if e["event"] != "online"]

    def configure(self, **changes):
        self.cameras["shed"].settings = self.cameras["shed"].settings.changed(changes)
        self.wait(0)

    def wait(self, seconds):
        self.clock.elapsed += seconds
        with self.site.change() as panel:
            for camera in self.cameras.values():
                camera.tick(panel, Settings().night)
        self.site.tick()

    def do(self, action, subject, *arguments):
        with self.site.change() as panel:
            subject = self.site.find(subject) if isinstance(subject, int) else subject
            getattr(panel, action)(subject, *arguments)

    def told(self, name="first"):
        return [body["event"] for to, body in self.sent if to == name]

    def state(self, camera="shed"):
        return self.site.panel.state_of(camera)


@pytest.fixture
def story(tmp_path, clock):
    story = Story(tmp_path, clock)
    yield story
    story.site.store.close()
    assert story.expects_bug == any(e.get("fault") == "internal" for e in story.events)


def test_a_fire_that_nobody_answered_holds_after_it_is_no_longer_seen(story):
    assert story.show(8, FIRE) + story.show(20) == ["alarm", "clear"]
    assert "no longer seen" in message(story.sent[-1][1])
    for seconds in (300, 130, 300):
        story.wait(seconds)
        story.restart()
    assert story.told() == ["alarm", "clear", "reminder", "reminder"]
    assert (story.told("second"), story.state()) == (["alarm", "reminder"], "alarm")
    story.do("acknowledge", 1, "ann")
    story.show(3)
    story.wait(9999)
    assert (len(story.told()), story.state()) == (4, "quiet")


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("view", [CARD, MURK, PLACE_HIDDEN], ids=["card", "murk", "screened"])
def test_no_clear_until_the_place_that_burned_is_in_view_again(story, view, restart):
    story.show(8, FIRE)
    if restart:
        story.restart()
    events = story.show(60, view=view)
    assert (events.count("escalate"), "clear" in events) == (1, False)
    assert story.site.find(1).sight == "unknown"
    assert not story.site.panel.healthy
    assert story.show(20).count("clear") == 1


def test_a_fire_at_night_clears_by_the_view_from_before_it_lit_the_scene(story):
    story.show(4, view=YARD // 4)
    assert story.show(8, FIRE) + story.show(20, view=YARD // 4) == ["alarm", "clear"]


def test_a_person_can_close_what_the_camera_cannot_see_but_not_what_it_can(story):
    story.show(4, FIRE)
    with pytest.raises(RefusedError, match="still sees it"):
        story.do("declare_out", 1, "ann")
    story.show(10, view=STREET)
    story.do("declare_out", 1, "ann")
    assert (story.show(4, view=STREET), story.state()) == ([], "quiet")
    assert story.show(4, FIRE) == ["alarm"]


def test_a_patrol_makes_one_incident_of_one_fire_and_another_of_a_second(story):
    story.show(4, view=STREET)
    rounds = [story.show(8, FIRE) + story.show(24, view=STREET) for _ in range(3)]
    assert rounds == [["alarm", "escalate"], [], []]
    assert story.show(4, FIRE, view=STREET) == ["alarm"]


def test_two_incidents_on_one_camera_both_outlast_a_restart(story):
    assert story.show(15, FIRE) + story.show(5, FIRE, ELSEWHERE) == ["alarm", "alarm"]
    story.restart()
    assert story.show(40, FIRE, ELSEWHERE) == []
    assert story.show(20, FIRE) == ["clear"]
    assert (story.events[-1]["incident"], story.told()) == (2, ["alarm", "alarm"])


def test_a_second_fire_just_after_a_restart_is_a_new_alarm(story):
    story.show(4, FIRE)
    story.restart()
    assert story.show(4, FIRE, ELSEWHERE) == ["alarm"]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "worse",
    [[FIRE, HEAVY_SMOKE], [FIRE, BESIDE], [("fire", 0.9, (0.15, 0.38, 0.37, 0.65))]],
    ids=["smoke", "second fire", "growth"],
)
def test_an_acknowledged_fire_that_gets_worse_notifies_again(story, worse, restart):
    story.show(12, FIRE)
    story.do("acknowledge", 1, "ann")
    if restart:
        story.restart()
    assert story.show(5, ("fire", 0.9, (0.19, 0.46, 0.32, 0.65))) == []
    assert story.show(5, *worse) == ["escalate"]
    assert (story.told(), story.site.find(1).acknowledged_by) == (["alarm", "escalate"], None)


def test_an_acknowledged_fire_that_goes_on_is_repeated_after_half_an_hour(story):
    story.show(4, FIRE)
    story.do("acknowledge", 1, "ann")
    story.wait(1790)
    assert story.show(4, FIRE) == []
    assert story.show(8, FIRE) == ["reminder"]
    assert (story.told(), story.site.find(1).sounding) == (["alarm", "reminder"], True)


@pytest.mark.parametrize("snoozed", ["before its alarm", "after its alarm"])
def test_a_snoozed_bonfire_does_not_stand_for_a_real_fire_in_its_area(story, snoozed):
    if snoozed == "after its alarm":
        story.show(3, FIRE, camera="north")
    story.do("snooze", "north", 60, "ann")
    story.show(3, FIRE, camera="north")
    story.show(3, FIRE, camera="south")
    assert (story.sent[-1][1]["event"], story.sent[-1][1]["camera"]) == ("alarm", "south")


def test_an_areas_message_names_every_camera_and_an_answer_is_for_one_incident(story):
    story.show(3, FIRE, camera="north")
    story.show(13, FIRE, camera="south")
    assert story.told() == ["alarm", "escalate"]
    assert {"north", "south"} <= set(message(story.sent[-1][1]).replace(".", "").split())
    story.do("acknowledge", 1, "ann")
    assert story.site.find(2).sounding


def test_an_acknowledged_fire_on_a_camera_that_keeps_reconnecting_escalates_once(story):
    story.show(4, FIRE)
    for _ in range(5):
        story.do("acknowledge", 1, "ann")
        story.cameras["shed"].report(Lost("the stream ended"))
        story.show(4, FIRE)
    assert story.told() == ["alarm", "escalate", "fault"]
    assert (story.sent[-1][1]["fault"], story.site.find(1).acknowledged_by) == ("unreliable", "ann")


@pytest.mark.parametrize(("rows", "told"), [((), []), ((FIRE,), ["alarm"])], ids=["out", "burning"])
def test_the_end_of_a_snooze_alarms_only_if_the_bonfire_still_burns(story, rows, told):
    story.do("snooze", "shed", 60, "ann")
    story.show(8, FIRE)
    story.show(2, *rows)
    story.do("snooze", "shed", 0, "ann")
    story.show(30, *rows)
    assert (story.told(), story.state()) == (told, "alarm" if told else "quiet")


def test_a_drill_is_refused_during_a_real_fire_and_cancelled_by_one(story):
    drill = story.cameras["shed"].start_drill()
    assert story.show(6, FIRE) == ["alarm", "drill"]
    assert (drill.result, drill.cause) == ("cancelled", "shed has a real alarm, incident 1")
    assert [body.get("drill") for _, body in story.sent] == [None]
    with pytest.raises(RefusedError, match="shed has a real alarm"):
        story.cameras["shed"].start_drill()


@pytest.mark.parametrize(
    "step",
    [
        "service.reports.draw",
        "storage.files.Files.save",
        "storage.store.Store.put",
        "storage.store.Store._write",
        "service.incident_reporter.ClipRecorder",
    ],
)
def test_an_alarm_that_cannot_be_recorded_is_sent_with_an_internal_fault(story, monkeypatch, step):
    story.expects_bug = True
    story.coding.template = SimpleNamespace(width=WIDTH) if "ClipRecorder" in step else None
    monkeypatch.setattr(f"emberwatch.{step}", lambda *_: 1 / 0)
    story.show(10, FIRE)
    monkeypatch.undo()
    assert [(body["event"], body.get("fault")) for _, body in story.sent] == [
        ("alarm", None),
        ("fault", "internal"),
    ]


@pytest.mark.parametrize("calm_seconds", [0, 40])
@pytest.mark.parametrize(
    ("apart", "source"),
    [(8, {"every": 8}), (5, {"every": 0.5, "repeats": 10})],
    ids=["slow pictures", "repeated pictures"],
)
def test_a_slow_camera_alarms_at_its_third_picture(story, apart, source, calm_seconds):
    flame = ("fire", 0.35, FIRE[2])
    story.show(calm_seconds, **source)
    assert story.show(2 * apart, flame, **source) == []
    assert story.show(apart, flame, **source) == ["alarm"]
    assert story.show(10 * apart, flame, **source) == []


def test_a_camera_that_is_too_slow_is_one_standing_fault(story):
    assert story.show(300, every=30) == ["fault"]
    assert (story.events[-1]["fault"], story.told()) == ("slow", ["fault"])


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "fire",
    [
        [("fire", 0.5, (0.38, 0.35, 0.52, 0.5))],
        [("fire", 0.7, LAMP[2])],
        [("fire", 0.49, LAMP[2])],
        [LAMP, ("smoke", 0.6, (0.4, 0.2, 0.5, 0.42))],
    ],
    ids=["larger", "surer", "flickering", "smoking"],
)
def test_a_lamp_marked_as_false_goes_quiet_and_hides_no_fire_at_its_spot(story, fire, restart):
    assert story.show(12, LAMP) == ["alarm"]
    story.do("mark", 1, "false", "", "ann")
    story.show(1, LAMP)
    if restart:
        story.restart()
    story.show(4, LAMP)
    story.decoded = 0
    assert (story.show(80, LAMP), story.state()) == ([], "quiet")
    assert story.decoded <= 80
    assert story.show(12, *fire) == ["close", "alarm"]
    assert (story.site.find(1).verdict, story.site.find(2).sounding) == ("false", True)


def test_the_evidence_that_is_stored_reaches_one_at_the_alarm(story):
    story.show(8, FIRE)
    evidence = story.site.find(1).evidence
    assert next(time for time, _, level in evidence if level >= 1) == 0
    assert evidence[-1][0] > 6


def test_a_fire_that_keeps_coming_back_makes_no_flood(story):
    for _ in range(8):
        story.show(3, FIRE)
        story.show(17)
    assert story.told() == ["alarm", "clear", "alarm", "clear", "alarm"]
    story.wait(60)
    assert story.told()[-1] == "clear"


def test_a_turned_camera_is_a_fault_with_both_pictures_and_still_sees_fire(story):
    story.show(20, every=1)
    assert story.show(60, view=STREET, every=1) == ["fault"]
    camera = story.cameras["shed"]
    both = story.site.files.read(camera.views.token, "snapshot.jpg")
    old, new = np.hsplit(cv2.imdecode(np.frombuffer(both, np.uint8), cv2.IMREAD_COLOR), 2)
    assert max(cv2.absdiff(old, YARD).mean(), cv2.absdiff(new, STREET).mean()) < 6
    assert story.show(4, FIRE, view=STREET) == ["alarm"]
    camera.accept_view("ann")
    assert story.show(90, FIRE, view=STREET, every=1) == ["recovered"]


def test_a_zone_over_the_whole_picture_shows_as_disabled(story):
    story.configure(ignore=[[(0, 0), (1, 0), (1, 1), (0, 1)]])
    story.show(2)
    assert (story.state(), story.site.panel.is_seeing("shed")) == ("disabled", False)


@pytest.mark.parametrize(
    ("why", "cause"), [("offline", "cannot see: unplugged"), ("card", "a recorder's notice")]
)
def test_a_drill_on_a_blind_camera_fails_for_that_reason(story, why, cause):
    drill = story.cameras["shed"].start_drill()
    story.show(20, view=CARD) if why == "card" else story.cameras["shed"].report(Lost("unplugged"))
    story.wait(1)
    assert (drill.result, cause in drill.cause) == ("failed", True)
    assert [e["result"] for e in story.events if e["event"] == "drill"] == ["failed"]


@pytest.mark.parametrize("view", [CARD, STREET, MURK * 0], ids=["card", "turned", "covered"])
def test_a_restart_does_not_make_a_blind_camera_recover(story, view):
    story.show(20, every=1)
    assert story.show(60, view=view, every=1) == ["fault"]
    story.restart()
    assert (story.show(70, view=view, every=1), story.state()) == ([], "fault")
    assert story.show(4, every=1) == ["recovered"]


def test_a_patrolling_cameras_zone_hides_only_its_own_view(story):
    flame = "fire", 0.9, (0.4, 0.4, 0.6, 0.6)
    story.configure(ignore=[[(0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)]])
    for _ in range(3):
        assert story.show(8, flame, every=1) + story.show(8, view=STREET, every=1) == []
    assert story.cameras["shed"].view == 2
    story.restart()
    story.configure(
        ignore=[{"points": [(0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)], "view": 2}]
    )
    assert story.show(8, flame, view=STREET, every=1) == []
    assert story.show(8, flame) == ["alarm"]


def test_a_zone_does_not_follow_a_camera_to_a_place_that_it_has_not_learned(story):
    story.configure(ignore=[[(0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)]])
    story.show(8, every=1)
    assert story.show(5, ("fire", 0.9, (0.4, 0.4, 0.6, 0.6)), view=STREET) == ["alarm"]


def test_a_fire_alarms_when_its_zones_hours_end(story, clock):
    saturday = datetime(2027, 1, 2, 21, 59, 40).timestamp()
    clock.jumped += saturday - time.time()
    points = [(0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)]
    story.configure(ignore=[{"points": points, "hours": "noon-10pm", "days": "weekends"}])
    flame = "fire", 0.9, (0.4, 0.4, 0.6, 0.6)
    assert (story.show(10, flame), story.show(15, flame)) == ([], ["alarm"])
