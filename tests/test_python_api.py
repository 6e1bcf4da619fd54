import subprocess
import sys
import threading
import time
from itertools import islice

import numpy as np
import pytest
import supervision
from rig import Publisher, rtsp_url, until

import emberwatch
from emberwatch import Detections, Detector, EmberwatchError


def test_a_batch_gives_what_single_pictures_do(detector, fire_picture, fire_pixels):
    pictures = [fire_picture, np.zeros((50, 70, 3), np.uint8), fire_pixels[:, 200:]]
    assert list(map(list, detector.batch(iter(pictures)))) == [list(detector(p)) for p in pictures]
    assert len(detector.batch(np.stack([fire_pixels] * 2))) == 2


def test_a_video_at_intervals(detector, fire_video):
    results = list(detector.video(fire_video, every=1))
    assert [round(result.time, 2) for result in results] == [0, 1, 2, 3, 4, 5]
    assert (bool(results[0].detections), bool(results[-1].detections)) == (False, True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: d(None), "`picture` must be a path"),
        (lambda d: d(["a.jpg"]), "use `batch`"),
        (lambda d: d(b"JFIF"), "not bytes"),
        (lambda d: d.batch("a.jpg"), "several pictures"),
        (lambda d: d.batch(np.zeros((9, 9, 3), np.uint8)), "several pictures"),
        (lambda d: d.video(None), "`source` must be"),
        (lambda d: list(d.video("none.mp4")), "none.mp4: No such file"),
        (lambda d: Detector(size="640"), "`size` must be a whole number"),
        (lambda d: Detector(confidence="high"), "`confidence` must be a number"),
        (lambda d: Detector(3), "`model` must be a path"),
        (lambda d: emberwatch.watch(), "at least one camera"),
        (lambda d: emberwatch.watch(None), "not NoneType"),
        (lambda d: emberwatch.watch("0", sise=3), "sise: unknown key; did you mean size"),
        (lambda d: list(emberwatch.watch("none.mp4")), "none.mp4: No such file"),
        (lambda d: Detections.from_supervision([]), "expected a supervision.Detections"),
    ],
)
def test_a_wrong_argument_is_named(detector, call, words):
    with pytest.raises(EmberwatchError, match=words):
        call(detector)


def test_to_and_from_supervision(detector, fire_pixels):
    for found in (detector(fire_pixels), detector(np.zeros_like(fire_pixels))):
        theirs = found.to_supervision()
        drawn = supervision.BoxAnnotator().annotate(fire_pixels.copy(), theirs)
        assert (drawn != fire_pixels).any() == bool(found)
        assert list(Detections.from_supervision(theirs)) == list(found)
        theirs.data.clear()
        assert list(Detections.from_supervision(theirs, found.classes)) == list(found)


@pytest.mark.live
def test_a_stream_and_its_alarm(detector, rtsp, blaze_video):
    with Publisher(blaze_video, rtsp):
        times = []
        for result in islice(detector.video(rtsp_url(rtsp)), 8):
            times.append(result.time)
            time.sleep(0.7)
        assert times[-1] - times[0] > 2, "a slow reader must not fall ever further behind"

        for event in emberwatch.watch({"name": "shed", "url": rtsp_url(rtsp)}):
            if event["event"] == "alarm":
                break
        assert event["camera"] == "shed"
        until(lambda: "emberwatch" not in [thread.name for thread in threading.enumerate()], 5)

        script = f"import emberwatch; events = emberwatch.watch({rtsp_url(rtsp)!r}); next(events)"
        assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
