"""One alarm's findings into stored incidents, with their pictures and clips."""

import time
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from emberwatch.alarm.incidents import Alarm, Incident
from emberwatch.detections import Detections, Pixels, area
from emberwatch.media.drawing import draw
from emberwatch.media.pictures import to_jpeg
from emberwatch.media.scaling import shrink
from emberwatch.pipeline.frame_processor import AnalysedFrame, Finding
from emberwatch.service.site import Site
from emberwatch.storage.files import new_token
from emberwatch.storage.record import Record

PICTURE_SIDE = 1280
_EVIDENCE_SECONDS = 20.0
_FALSE_GROWTH, _FALSE_RISE = 1.5, 0.15

Film = Callable[[Path, float, float], None]
"""Starts a clip in a file, given the stream's times of the fire and of the alarm."""


class Reporter:
    def __init__(self, camera: str, alarm: Alarm, site: Site, drill: bool = False) -> None:
        self._camera = camera
        self._alarm = alarm
        self._site = site
        self._drill = drill
        self.records: dict[Incident, Record] = {}
        self._when_marked: WeakKeyDictionary[Record, tuple[float, set[str]]] = WeakKeyDictionary()

    def resume(self, record: Record) -> None:
        self.records[self._alarm.resume(record.peak)] = record

    def report(self, finding: Finding, film: Film) -> None:
        kind, incident, peak = finding.event
        if kind == "alarm":
            self._raise(finding, film)
        elif kind == "escalate":
            record = self.records[incident]
            self._save_snapshot(record, finding.pixels, self._boxes(finding))
            self._site.incidents.escalate(record, "smoke has turned to flame", peak)
        else:
            self._site.incidents.clear(self.records.pop(incident))

    def follow(self, sight: AnalysedFrame) -> None:
        """Keep the open incidents' records up to date."""
        incidents = self._site.incidents
        for incident, record in list(self.records.items()):
            burning = [t for t in incident.tracks if t.evidence and t.latest.label == record.label]
            extent = float(sum(area(track.place) for track in burning))
            record.size = sight.size
            if incident.tracks and record.evidence and record.evidence[-1][0] < _EVIDENCE_SECONDS:
                record.evidence = _evidence(incident, record)
            if record.verdict == "false" and self._has_changed(incident, record, extent):
                # While it stays open, it would take in a real fire that starts at the same spot.
                self._alarm.open.remove(incident)
                incidents.clear(
                    self.records.pop(incident), "something new is happening at that spot"
                )
            elif incidents.follow(record, incident.peak, extent):
                self._save_snapshot(record, sight.upright(), self.shown(sight.detections))
                incidents.escalate(record, "the fire has grown since it was acknowledged")

    def _has_changed(self, incident: Incident, record: Record, extent: float) -> bool:
        """Since it was marked as false. The next look then raises a new incident."""
        confirmed = (t for t in incident.tracks if t.evidence >= self._alarm.rules.confirm)
        labels = {record.label, *(track.latest.label for track in confirmed)}
        score, known = self._when_marked.setdefault(record, (incident.peak.score, labels))
        grown = extent > _FALSE_GROWTH * record.extent > 0
        return grown or incident.peak.score > score + _FALSE_RISE or not labels <= known

    def shown(self, detections: Detections) -> Detections:
        """The boxes that are strong enough to show to people."""
        bars = np.array([self._alarm.thresholds[label] for label in detections.labels])
        hidden = self._alarm.tracker.zones.hide(detections.boxes)
        return detections.select((detections.scores >= bars) & ~hidden)

    def _boxes(self, finding: Finding) -> Detections:
        found = finding.sight.detections
        return self.shown(found) or Detections.of([finding.event.peak], found.classes)

    def _raise(self, finding: Finding, film: Film) -> None:
        site, incident, boxes = self._site, finding.event.incident, self._boxes(finding)
        id, now, lead_up = (
            site.store.new_id("incidents"),
            time.time(),
            incident.alarm - incident.start,
        )
        self.records[incident] = record = Record(
            id,
            new_token(id, now),
            self._camera,
            *finding.event.peak,
            size=finding.sight.size,
            start=now - lead_up,
            alarm=now,
            lead=id,
            drill=self._drill,
            extent=float(area(np.array(finding.event.peak.box))),
            frame_boxes=list(boxes),
        )
        try:
            record.evidence = _evidence(incident, record)
            picture = shrink(finding.pixels, PICTURE_SIDE)
            self._save_snapshot(record, picture, boxes)
            site.files.save(record.token, "frame.jpg", to_jpeg(picture, quality=92))
            clip, alarm = site.files.path(record.token, "clip.mkv"), finding.sight.time
            film(clip, alarm - lead_up, alarm)
        finally:
            site.incidents.raise_alarm(record)

    def _save_snapshot(self, record: Record, pixels: Pixels, boxes: Detections) -> None:
        picture = shrink(pixels, PICTURE_SIDE)
        drawn = draw(picture, boxes.scaled(*picture.shape[1::-1]))
        self._site.files.save(record.token, "snapshot.jpg", to_jpeg(drawn))


def _evidence(incident: Incident, record: Record) -> list[tuple[float, float, float]]:
    """The record's series, with its first track's newer looks."""
    last = record.evidence[-1][0] if record.evidence else -_EVIDENCE_SECONDS
    points = (
        (round(time - incident.alarm, 2), round(strength, 2), round(evidence, 2))
        for time, strength, evidence in incident.tracks[0].history
    )
    return record.evidence + [point for point in points if point[0] > last]
