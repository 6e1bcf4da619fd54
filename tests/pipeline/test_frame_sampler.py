"""Which frames get looked at, with real codecs and a detector that knows the answer."""

from functools import partial

import numpy as np
import pytest
from support import CLASSES, encode

from emberwatch.address import Address
from emberwatch.alarm.alarm import Alarm
from emberwatch.detect.model_file import ModelInfo
from emberwatch.detect.predictor import Predictor
from emberwatch.media.decoder import Decoder
from emberwatch.media.video import Video
from emberwatch.pipeline.frame_processor import FrameProcessor
from emberwatch.pipeline.frame_sampler import FrameSampler

STREAMS = {
    "keyframes every 2 s": ("a.mp4", "h264", {"x264-params": "keyint=20:scenecut=0"}),
    "keyframes every 30 s": ("a.mp4", "h264", {"x264-params": "keyint=300:scenecut=0"}),
    "open GOP": ("a.mp4", "h264", {"x264-params": "keyint=20:scenecut=0:open-gop=1"}),
    "intra refresh": ("a.ts", "h264", {"x264-params": "keyint=20:scenecut=0:intra-refresh=1"}),
    "H.265": ("a.mp4", "hevc", {"x265-params": "keyint=20:scenecut=0:log-level=none"}),
    "every frame a keyframe": ("a.avi", "mjpeg", {}),
    "raw H.264": ("a.h264", "h264", {"x264-params": "keyint=20:scenecut=0"}),
    "H.264 in AVI": ("a.avi", "h264", {"x264-params": "keyint=20:scenecut=0"}),
}


class RecordingAlarm(Alarm):
    def __init__(self):
        super().__init__(THRESHOLDS)
        self.times = []

    def observe(self, time, look):
        self.times.append(time)
        return super().observe(time, look)


def red_is_fire(pixels):
    red = pixels[..., 0].mean() > 150 > pixels[..., 2].mean()
    return np.array([[0, 0, 60, 60.0]]), np.array([[float(red), 0]])


THRESHOLDS = {"fire": 0.1, "smoke": 0.1}
DETECTOR = Predictor(red_is_fire, ModelInfo("red", CLASSES, 96, THRESHOLDS))


def watch(tmp_path, stream, seconds, ignition):
    name, codec, options = STREAMS[stream]
    pictures = np.full((seconds * 10, 64, 96, 3), 40, np.uint8)
    pictures[round(ignition * 10) :, ..., 0] = 240
    alarm = RecordingAlarm()
    with Video(Address.file(encode(tmp_path / name, pictures, 10, codec, options))) as video:
        sampler, processor = FrameSampler(video.decoder), FrameProcessor(DETECTOR, alarm)
        found = [(video.seconds, f) for p in video.packets() for f in processor.take(sampler, [p])]
        found += [(video.seconds, finding) for finding in processor.process(sampler.finish())]
    return alarm.times, [(time, finding.transition) for time, finding in found]


@pytest.mark.parametrize("stream", STREAMS)
def test_a_quiet_camera_is_looked_at_seldom_but_regularly(tmp_path, stream):
    times, events = watch(tmp_path, stream, seconds=30, ignition=99)
    assert events == []
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 2.6
    assert len(times) < 45


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("ignition", [0, 6.1, 7.9])
def test_a_fire_between_glances_is_traced_back_to_its_start(tmp_path, stream, ignition):
    _, ((raised, event),) = watch(tmp_path, stream, seconds=14, ignition=ignition)
    assert event.kind == "alarm"
    assert event.incident.start == pytest.approx(ignition, abs=0.31)
    assert event.incident.alarm <= raised <= ignition + 3.5


def test_a_fire_after_the_last_keyframe_is_not_missed(tmp_path):
    _, events = watch(tmp_path, "keyframes every 2 s", seconds=8, ignition=6.2)
    assert [event.kind for _, event in events] == ["alarm"]


@pytest.mark.parametrize("stream", ["keyframes every 2 s", "H.265", "every frame a keyframe"])
def test_in_a_hurry_a_backlog_is_skipped_and_a_fire_still_alarms(tmp_path, stream):
    name, codec, options = STREAMS[stream]
    pictures = np.full((600, 64, 96, 3), 40, np.uint8)
    pictures[200:, ..., 0] = 240
    alarm = RecordingAlarm()
    with Video(Address.file(encode(tmp_path / name, pictures, 10, codec, options))) as video:
        sampler, packets = FrameSampler(Decoder(video.coding)), list(video.packets())
    take = partial(FrameProcessor(DETECTOR, alarm).take, sampler, hurried=True)
    assert [found.transition.kind for found in take(packets[:300])] == ["alarm"]
    assert min(alarm.times) > 25
    alarm.times.clear()
    for start in range(300, 600, 10):
        assert list(take(packets[start : start + 10])) == []
    assert 12 < len(alarm.times) < 36
