"""The test button: a drawn flame on a live camera's frames, through the real detector and alarm.

A drill has looks and an alarm of its own, so the camera goes on watching for a real fire.
"""

from time import monotonic

import cv2
import numpy as np

from emberwatch.alarm.incidents import Alarm
from emberwatch.detections import Pixels
from emberwatch.media.decoder import Decoder
from emberwatch.media.flames import draw_flame
from emberwatch.media.tape import Tape
from emberwatch.pipeline.looks import Looks
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.office import Office
from emberwatch.watch.records.record import Record
from emberwatch.watch.reporter import Reporter

LIMIT_SECONDS = 40.0
_SECONDS_A_PLACE = 5.0
_HEIGHT = 0.3
_PLACES = np.array([(x, y) for y in (0.8, 0.55, 0.35) for x in (0.5, 0.2, 0.8)])


class Drill:
    def __init__(self, camera: str, real: Alarm, sentry: Sentry, office: Office) -> None:
        self._camera = camera
        self._sentry = sentry
        self._office = office
        self._alarm = sentry.new_alarm()
        self._alarm.tracker.sensitivity = real.tracker.sensitivity
        self._alarm.tracker.zones = zones = real.tracker.zones
        boxes = np.hstack([_PLACES - (0.05, _HEIGHT), _PLACES + np.array([0.05, 0])])
        self._places = _PLACES[np.argsort(zones.hide(boxes), kind="stable")]
        self._reporter = Reporter(camera, self._alarm, office, drill=True)
        self._tape: Tape | None = None
        self._looks: Looks | None = None
        self._next = 0
        self._lit: float | None = None
        self._deadline = monotonic() + LIMIT_SECONDS
        self.record: Record | None = None
        """The incident that it raised, once it has passed."""

    @property
    def expired(self) -> bool:
        return monotonic() > self._deadline

    def advance(self, tape: Tape) -> None:
        """Look at what has arrived. A drill that has passed is over."""
        if self._looks is None:
            decoder, detector = Decoder(tape.coding), self._sentry.detector
            self._looks = Looks(decoder, detector, self._alarm, retouch=self._draw)
            self._tape, self._next = tape, tape.number_at(float("inf"))
        if tape is not self._tape or self.record:
            return
        packets, self._next = tape.read(self._next)
        for finding in self._looks.take(packets)[:1]:
            self._reporter.report(finding, tape)
            record = self._reporter.records[finding.event.incident]
            self._office.desk.clear(record)
            self.record = record

    def _draw(self, pixels: Pixels, time: float) -> None:
        self._lit = time if self._lit is None else self._lit
        # A flame may be lost against one part of a view, so it moves on after a while.
        x, y = self._places[int((time - self._lit) / _SECONDS_A_PLACE) % len(self._places)]
        height, width = pixels.shape[:2]
        draw_flame(pixels, (int(x * width), int(y * height)), _HEIGHT * min(height, width), time)
        unit = height / 360
        for colour, weight in (((0, 0, 0), 5), ((255, 255, 255), 2)):
            origin, thickness = (int(12 * unit), int(36 * unit)), max(1, round(weight * unit))
            cv2.putText(pixels, "DRILL", origin, cv2.FONT_HERSHEY_SIMPLEX, unit, colour, thickness)
