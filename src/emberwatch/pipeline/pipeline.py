"""A detector, a second look and alarm rules, set up to suit each other."""

from pathlib import Path

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.rules import SENSITIVITIES, Rules
from emberwatch.detect.detector import Detector
from emberwatch.detect.second_look import SecondLook
from emberwatch.pipeline.frame_processor import FrameProcessor, Retouch
from emberwatch.pipeline.health import Health
from emberwatch.pipeline.main_stream import MainStream


class Pipeline:
    """What all cameras share. `replay` and `watch` both start here, so they agree."""

    def __init__(
        self,
        model: Path | None = None,
        size: int | None = None,
        rules: Rules | None = None,
        threads: int | None = None,
    ) -> None:
        self.rules = rules or Rules()
        self.detector = Detector(model, size=size, threads=threads, second_look=False)
        self.second_look = SecondLook(threads=threads)
        # The alarm also follows boxes that are too weak to be reported by themselves.
        bars = self.rules.bars(self.detector.info.thresholds)
        self.detector.thresholds[:] = [
            self.rules.weakest * bars[name] / max(SENSITIVITIES.values())
            for name in self.detector.info.classes
        ]

    def new_alarm(self) -> Alarm:
        return Alarm(self.detector.info.thresholds, self.rules)

    def new_main_stream(self, alarm: Alarm, first_check: float = 0) -> MainStream:
        return MainStream(self.detector, alarm, first_check)

    def new_processor(
        self, alarm: Alarm, health: Health | None = None, retouch: Retouch | None = None
    ) -> FrameProcessor:
        return FrameProcessor(self.detector, alarm, health, retouch, self.second_look)
