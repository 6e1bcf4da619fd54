"""In the service: one camera that a worker looks at. Its news goes to the `Camera`."""

import uuid
from contextlib import suppress
from pathlib import Path
from time import monotonic

from emberwatch.media.scaling import shrink
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.service.camera import Camera
from emberwatch.service.cluster.messages import Footage, Heard, Lost, News, Orders, Rehearsed, Turn
from emberwatch.service.reports import View

_CLIP_SECONDS = 120.0


class Remote:
    def __init__(self, camera: Camera, size: int) -> None:
        self.camera = camera
        self._size = size
        self._start = self._latest = 0.0
        self._clips: dict[str, tuple[Path, float]] = {}
        self._to_film: list[tuple[str, float, float]] = []

    def begin_stint(self) -> None:
        """A new worker's clock starts at 0, and the alarm's must not go back."""
        self._start, self._to_film = self._latest + 1, []

    def orders(self) -> Orders:
        camera, drill, tracker = self.camera, self.camera.drill, self.camera.alarm.tracker
        clips, self._to_film = self._to_film, []
        return Orders(
            camera.address,
            camera.settings.ignore_faults,
            tracker.zones.polygons,
            tracker.sensitivity,
            camera.eager,
            drill.deadline if drill else None,
            clips,
        )

    def take(self, news: News) -> None:
        drill = self.camera.drill
        match news:
            case Heard():
                self.camera.heard()
            case Turn():
                self._replay(news)
            case Lost(cause):
                self.camera.lost(cause)
            case Rehearsed(which, finding) if drill and drill.deadline == which:
                if not drill.record:
                    drill.conclude(finding, self._film)
            case Footage(clip, data) if clip in self._clips:
                # A clip is never worth an alarm. If the disk is full, the store reports that.
                with suppress(OSError), self._clips[clip][0].open("ab") as file:
                    file.write(data)

    def _replay(self, turn: Turn) -> None:
        camera = self.camera
        sights = {place: shot.unpack() for place, shot in turn.shots.items()}
        latest = sights[len(turn.looks) - 1]
        for place, (time, look) in enumerate(turn.looks):
            self._latest = self._start + time
            for event in camera.alarm.observe(self._latest, look):
                sight = sights.get(place, latest)
                camera.reporter.report(Finding(event, sight, sight.small), self._film)
        whole = latest.small if camera.eager else None
        sight = latest._replace(small=shrink(latest.small, self._size))
        camera.saw(View(sight, whole, len(turn.looks), turn.view_fault, turn.last))

    def _film(self, path: Path, fire: float, alarm: float) -> None:
        now, clip = monotonic(), uuid.uuid4().hex
        self._clips = {k: v for k, v in self._clips.items() if now - v[1] < _CLIP_SECONDS}
        self._clips[clip] = path, now
        self._to_film.append((clip, fire, alarm))
