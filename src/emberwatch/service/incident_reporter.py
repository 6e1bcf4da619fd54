"""On a camera's worker: its alarm's incidents as reports, with their pictures and clips."""

import math
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from time import monotonic

import av
import numpy as np

from emberwatch.alarm.alarm import Alarm
from emberwatch.alarm.incidents import Incident
from emberwatch.detections import Detections
from emberwatch.errors import internal_error
from emberwatch.media.clip_recorder import Chunk, ClipRecorder
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.service.reports import (
    Alarmed,
    Assignment,
    Bug,
    Changed,
    Evidence,
    Followed,
    Footage,
    Picture,
    Report,
    Resumed,
)

_EVIDENCE_SECONDS = 20.0
_MEMORY_SECONDS = 10.0


@dataclass
class _Reported:
    key: str
    sightings: int = 0
    spots: int = 0
    memory_at: float = -math.inf
    lacks_main: bool = False


class IncidentReporter:
    def __init__(self, alarm: Alarm, resumed: Resumed, report: Callable[[Report], None]) -> None:
        self._alarm = alarm
        self._report = report
        self._reported = {
            Incident.resumed(*each): _Reported(key) for key, each in resumed.incidents.items()
        }
        alarm.open += self._reported
        self._clips: dict[tuple[str, bool], ClipRecorder] = {}
        """By key, and whether it is of a pair's main stream."""
        self._clips_lock = Lock()

    def apply(self, assignment: Assignment) -> None:
        """What people have decided about the incidents."""
        for incident, reported in list(self._reported.items()):
            self._alarm.dismiss(incident, reported.key in assignment.dismissed)
            if reported.key in assignment.closed:
                self._alarm.open.remove(incident)
                self._report(Changed(self._reported.pop(incident).key, "closed", incident.peak))

    def found(self, finding: Finding, buffer: PacketBuffer) -> None:
        kind, incident, peak = finding.transition
        if kind == "alarm":
            self._reported[incident] = _Reported(key := uuid.uuid4().hex, lacks_main=True)
            return self.alarmed(key, finding, buffer)
        picture = self._picture(finding) if kind == "escalate" else None
        self._report(Changed(self._reported[incident].key, kind, peak, picture))
        if kind in ("clear", "replaced"):
            del self._reported[incident]
        return None

    def alarmed(
        self, key: str, finding: Finding, buffer: PacketBuffer, drill: bool = False
    ) -> None:
        _, incident, peak = finding.transition
        lead_up, time = incident.alarm - incident.start, finding.frame.time
        recorder, clip = None, list[Chunk]()
        try:
            with suppress(av.FFmpegError):  # Some codecs cannot be stored.
                if buffer.coding.template:
                    recorder = ClipRecorder(buffer, time - lead_up, time)
                    clip = recorder.advance()
        except Exception as error:
            self._report(Bug(internal_error(error)))
        picture, memory = self._picture(finding), incident.memory()
        self._report(Alarmed(key, peak, picture, lead_up, _evidence(incident), memory, clip, drill))
        if recorder and not recorder.finished:
            with self._clips_lock:
                self._clips[key, False] = recorder

    def add_main_stream(self, buffer: PacketBuffer, picture: Picture) -> None:
        """Give new incidents a clip and a snapshot from it, as it may open after the alarm."""
        for incident, reported in self._reported.items():
            if reported.lacks_main and picture.boxes:
                reported.lacks_main = False
                self._report(Changed(reported.key, "sharper", incident.peak, picture))
                if buffer.coding.template:
                    with suppress(av.FFmpegError), self._clips_lock:
                        recorder = ClipRecorder(buffer, buffer.latest, buffer.latest)
                        self._clips[reported.key, True] = recorder

    def followed(self) -> dict[str, Followed]:
        """The incidents that have been seen since the last call."""
        news = {}
        for incident, reported in self._reported.items():
            if incident.sightings == reported.sightings:
                continue
            reported.sightings, memory = incident.sightings, None
            stale = monotonic() - reported.memory_at > _MEMORY_SECONDS
            if stale or len(incident.spots) > reported.spots:
                memory = incident.memory()
                reported.spots, reported.memory_at = len(incident.spots), monotonic()
            young = incident.end - incident.alarm < _EVIDENCE_SECONDS and incident.tracks
            evidence = _evidence(incident) if young else None
            news[reported.key] = Followed(incident.sighting(), evidence, memory)
        return news

    def advance_clips(self, last: bool = False) -> None:
        with self._clips_lock:
            for (key, main), recorder in list(self._clips.items()):
                if (chunks := recorder.advance(last)) or recorder.finished:
                    self._report(Footage(key, chunks, recorder.finished, main))
                if recorder.finished:
                    del self._clips[key, main]

    def shown(self, detections: Detections) -> Detections:
        """The boxes that are strong enough to show to people."""
        if not detections:
            return detections
        bars = np.array([self._alarm.thresholds[label] for label in detections.labels])
        hidden = self._alarm.tracker.zones.hide(detections.boxes, detections.labels)
        return detections.select((detections.scores >= bars) & ~hidden)

    def _picture(self, finding: Finding) -> Picture:
        found = finding.frame.detections
        boxes = self.shown(found) or Detections.of([finding.transition.peak], found.classes)
        return Picture(finding.pixels, finding.frame.size, boxes, quality=95)


def _evidence(incident: Incident) -> Evidence:
    return [
        (round(time - incident.alarm, 2), round(strength, 2), round(evidence, 2))
        for time, strength, evidence in incident.tracks[0].history
        if time - incident.alarm > -_EVIDENCE_SECONDS
    ]
