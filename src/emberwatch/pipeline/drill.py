"""A drawn flame on a live camera's frames, through the real detector and alarm rules.

It has a decoder and an alarm of its own, so the camera goes on watching for a real fire.
"""

import cv2
import numpy as np

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.zones import Zones
from emberwatch.detections import Pixels
from emberwatch.media.decoder import Decoder
from emberwatch.media.flames import draw_flame
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.look_alikes import LookAlikes
from emberwatch.pipeline.pipeline import Pipeline

_SECONDS_A_PLACE = 5.0
_HEIGHT = 0.3
_PLACES = np.array([(x, y) for y in (0.8, 0.55, 0.35) for x in (0.5, 0.2, 0.8)])


class DrillRun:
    def __init__(
        self, real: Alarm, pipeline: Pipeline, look_alikes: LookAlikes | None = None
    ) -> None:
        self.alarm = pipeline.new_alarm()
        self.alarm.tracker.sensitivity = real.tracker.sensitivity
        self._real = real
        boxes = np.hstack([_PLACES - (0.05, _HEIGHT), _PLACES + np.array([0.05, 0])])
        hidden = real.tracker.zones.hide(boxes, ["fire"] * len(boxes))
        self._places = _PLACES[np.argsort(hidden, kind="stable")]
        self._buffer: PacketBuffer | None = None
        self._sampler: FrameSampler | None = None
        self._processor = pipeline.new_processor(self.alarm, retouch=self._draw)
        self._processor.look_alikes = look_alikes
        self._next = 0
        self._lit: float | None = None

    def advance(self, buffer: PacketBuffer) -> Finding | None:
        """Look at what has arrived. Once it has given an alarm, it is over."""
        if self._sampler is None:
            self._sampler = FrameSampler(Decoder(buffer.coding))
            self._buffer, self._next = buffer, buffer.number_at(float("inf"))
        if buffer is not self._buffer or self.alarm.open:
            return None
        packets, self._next = buffer.read(self._next)
        # It has learned no views of its own, so the camera says which zones apply.
        real = self._real.tracker.zones
        here = [zone._replace(view=1) for zone in real.zones if zone.view == real.view]
        self.alarm.tracker.zones = Zones(here)
        return next(self._processor.take(self._sampler, packets), None)

    def _draw(self, pixels: Pixels, time: float) -> Pixels:
        self._lit = time if self._lit is None else self._lit
        # A flame may be lost against one part of a view, so it moves on after a while.
        x, y = self._places[int((time - self._lit) / _SECONDS_A_PLACE) % len(self._places)]
        height, width = pixels.shape[:2]
        draw_flame(pixels, (int(x * width), int(y * height)), _HEIGHT * min(height, width), time)
        unit = height / 360
        for colour, weight in (((0, 0, 0), 5), ((255, 255, 255), 2)):
            origin, thickness = (int(12 * unit), int(36 * unit)), max(1, round(weight * unit))
            cv2.putText(pixels, "DRILL", origin, cv2.FONT_HERSHEY_SIMPLEX, unit, colour, thickness)
        return pixels
