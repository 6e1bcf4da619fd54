"""The panel: it takes what cameras saw and what people did, and gives the messages due.

Only pictures change an incident's `sight`, and only people answer it. It is over when it is no
longer seen and has been answered. Call `begin`, then any inputs, then `settle` and
`take_changes`.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from emberwatch.alarm.incidents import Sighting
from emberwatch.detections import Detection, near
from emberwatch.errors import RefusedError
from emberwatch.panel import growth
from emberwatch.panel.changes import Changes, Now, timestamp
from emberwatch.panel.dispatch import Dispatch, HeldClear
from emberwatch.panel.faults import hold_seconds
from emberwatch.panel.record import Record, Verdict
from emberwatch.panel.routes import Route
from emberwatch.panel.supervision import CameraState, Supervision

Condition = Literal["alarm", "fault", "disabled", "checking", "quiet", "connecting"]

MAX_SNOOZE_MINUTES = 720
CAMERA_LOST = "the camera was lost during the fire"
VIEW_LOST = "the place that burned can no longer be seen"
_STEADY_VIEW_SECONDS = 1800.0
"""Losing sight of a fire is news again after this long without doing so."""
_SAME_PLACE_MARGIN = 0.5


class Panel(Supervision):
    def __init__(
        self,
        now: Now,
        routes: Mapping[str, Route],
        reminder_seconds: float,
        acknowledgement_seconds: float,
        records: Iterable[Record] = (),
        state: Mapping[str, Any] | None = None,
    ) -> None:
        """`records` that had not ended, and `state`, are from before a restart."""
        super().__init__(now, routes, state := state or {})
        self.open = {record.id: record for record in records}
        held = [HeldClear(**each) for each in state.get("held_clears", ())]
        self.dispatch = Dispatch(self.routes, reminder_seconds, self.open, held)
        self._acknowledgement_seconds = acknowledgement_seconds

    def state(self) -> dict[str, Any]:
        return super().state() | {"held_clears": [asdict(each) for each in self.dispatch.held]}

    def begin(self, now: Now) -> None:
        self.changes.now = now

    def settle(self) -> None:
        """Apply what time has brought, and work out who is due which message."""
        for camera in [name for name, until in self._snoozes.items() if until <= self._now]:
            self.snooze(camera, 0, None)
        for record in list(self.open.values()):
            self._advance(record)
        self.dispatch.tell(self.changes)
        self.faults.tell(self.changes, self.routes)

    def take_changes(self) -> Changes:
        changes, self.changes = self.changes, Changes(self.changes.now)
        return changes

    # How things stand.

    def alarms(self, camera: str | None = None) -> list[Record]:
        """The incidents that are not over, and that nobody has marked as false."""
        records = list(self.open.values())
        return [r for r in records if camera in (None, r.camera) and not r.dismissed]

    def indicated(self, camera: str | None = None) -> list[Record]:
        """The alarms that light an indicator: all but those that nobody was to hear of."""
        return [r for r in self.alarms(camera) if r.told or not r.progress.silenced]

    def followed(self, camera: str) -> list[Record]:
        return [r for r in list(self.open.values()) if r.camera == camera and r.followed]

    def state_of(self, camera: str) -> Condition:
        state = self.cameras.get(camera, CameraState())
        if self.alarms(camera):
            return "alarm"
        if self.faults.of(camera):
            return "fault"
        if state.disabled:
            return "disabled"
        return "connecting" if not state.online else "checking" if state.attentive else "quiet"

    @property
    def healthy(self) -> bool:
        hidden = any(r.cleared is None and r.sight == "unknown" for r in self.alarms())
        seeing = all(map(self.is_seeing, list(self.cameras)))
        return seeing and not (hidden or self.faults.standing())

    # What the site has.

    def remove_camera(self, name: str) -> None:
        """An alarm that nobody has answered stays."""
        self.stop_following(name, "its camera is no longer watched")
        super().remove_camera(name)

    def rename_camera(self, old: str, new: str) -> None:
        super().rename_camera(old, new)
        for record in self.open.values():
            if record.camera == old:
                record.camera = new
                self.changes.save(record)
        for held in self.dispatch.held:
            held.event = held.event | ({"camera": new} if held.event["camera"] == old else {})

    def keep_only(self, cameras: Collection[str]) -> None:
        """At the start: remove what was stored of cameras and notifiers that are gone."""
        stored = [record.camera for record in self.open.values()] + list(self._snoozes)
        for event in self.faults.standing():
            kind, _, notifier = event["fault"].partition(" ")
            if event["camera"] is not None:
                stored.append(event["camera"])
            elif kind == "notifier" and notifier not in self.routes.by_name:
                self.faults.forget(self.changes, None, event["fault"])
        for name in sorted(set(stored) - set(cameras)):
            self.remove_camera(name)

    def rename_notifier(self, name: str, to: str | None) -> None:
        """`None` is for one that is gone: a later one of that name has heard of nothing."""
        everything: list[Record | HeldClear] = [*self.open.values(), *self.dispatch.held]
        for each in everything:
            each.told = [n for old in each.told if (n := to if old == name else old)]
        self.changes.records |= self.open
        self.changes.state_changed = True

    # What cameras saw.

    def lost(self, camera: str, cause: str, kind: str = "offline") -> None:
        super().lost(camera, cause, kind)
        for record in self.followed(camera):
            self.hidden(record, CAMERA_LOST)

    def came_back(self, camera: str, peak: Detection) -> Record | None:
        """Carry on the incident that a new fire belongs to, if that only seemed to be out."""
        for record in self.alarms(camera):
            same_place = near(np.array([peak.box]), np.array([record.box]), _SAME_PLACE_MARGIN)
            if record.progress.clears_at is not None and same_place.any():
                record.progress.clears_at = None
                self.changes.save(record)
                self.flame(record, peak)
                return record
        return None

    def raise_alarm(self, record: Record) -> None:
        record.progress.unanswered_since = self._now
        record.progress.silenced = self.is_silenced(record.camera)
        self.open[record.id] = record
        self.changes.save(record)
        self.changes.log("alarm", record.camera, **self.dispatch.alarm_details(record))

    def seen(self, record: Record, sighting: Sighting) -> bool:
        """Says whether that escalated it."""
        before = record.sight, record.peak
        record.sight = "seen"
        if sighting.peak.label == record.label and sighting.peak.score > record.score:
            record.score, record.box = sighting.peak.score, sighting.peak.box
        self._end_silence(record)
        answered = record.acknowledged_by is not None
        cause = answered and not record.dismissed and growth.beyond(record.progress, sighting)
        if cause:
            self._escalate(record, cause)
        noted = not record.acknowledged_by and growth.note(record.progress, sighting)
        if noted or before != (record.sight, record.peak):
            self.changes.save(record)
        return bool(cause)

    def flame(self, record: Record, peak: Detection) -> None:
        if peak.label != "fire" or record.label == "fire":
            return
        peers = self.dispatch.peers(record.camera)
        known = record.sounding and any(
            other.label == "fire" and other.sounding and other.cleared is None
            for other in peers
            if set(record.told) <= set(other.told)
        )
        record.label, record.score, record.box = peak
        record.sight = "seen"
        if record.dismissed:  # It was the smoke that was called false.
            record.verdict = None
        self._end_silence(record)
        self._escalate(record, "smoke has turned to flame", tell=not known)

    def hidden(self, record: Record, cause: str = VIEW_LOST) -> None:
        if record.sight == "unknown":
            return
        progress, record.sight = record.progress, "unknown"
        again = progress.lost_at is not None and self._now - progress.lost_at < _STEADY_VIEW_SECONDS
        progress.lost_at = self._now
        self.changes.save(record)
        if not (again or record.dismissed):
            self._escalate(record, cause)

    def no_longer_seen(self, record: Record) -> None:
        """The place that burned has been in clear view, and calm, for long enough."""
        relapses = sum(r.sounding and not r.followed for r in self.alarms(record.camera))
        record.progress.clears_at = self._now + hold_seconds(relapses)
        self.changes.save(record)
        self._advance(record)

    def close(self, record: Record, cause: str, by: str | None = None) -> None:
        """Stop following it without proof that it is out. Nobody is told that it is."""
        record.sight = "unknown"
        self._finish(record)
        details = self.dispatch.details(record) | {"cause": cause} | ({"by": by} if by else {})
        self.changes.log("close", record.camera, **details)

    def stop_following(self, camera: str, cause: str) -> None:
        for record in self.followed(camera):
            self.close(record, cause)

    # What people did.

    def acknowledge(self, record: Record, by: str, revision: int | None = None) -> None:
        """`revision` is the one that the person was shown."""
        if record.acknowledged_by:
            return
        if revision not in (None, record.revision):
            raise RefusedError("it has changed since you were shown it; look again")
        record.acknowledged_by, record.progress.acknowledged_at = by, self._now
        if record.answered is None:
            record.answered, record.answered_by = self.changes.now.wall, by
        self.changes.save(record)
        self.changes.log("acknowledge", record.camera, **record.details(), by=by)
        self._advance(record)

    def mark(
        self,
        record: Record,
        verdict: Verdict | None,
        note: str,
        by: str,
        revision: int | None = None,
    ) -> None:
        """Calling it false answers it."""
        if verdict == "false":
            self.acknowledge(record, by, revision)
        if (verdict, note) != (record.verdict, record.note):
            noted = {"note": note} if note != record.note else {}
            record.verdict, record.note = verdict, note
            self.changes.save(record)
            details = {"incident": record.id, "verdict": verdict, **noted, "by": by}
            self.changes.log("mark", record.camera, **details)

    def declare_out(self, record: Record, by: str, revision: int | None = None) -> None:
        """For a person who has been to look, where the camera cannot."""
        if record.followed and record.sight == "seen":
            raise RefusedError("the camera still sees it")
        self.acknowledge(record, by, revision)
        if record.followed:
            self.close(record, "a person says that it is out", by)

    def snooze(self, camera: str, minutes: float, by: str | None) -> None:
        """For no minutes ends a snooze."""
        seconds, who = 60 * min(minutes, MAX_SNOOZE_MINUTES), {"by": by} if by else {}
        if seconds:
            self._snoozes[camera], self.snoozed_by[camera] = self._now + seconds, by or ""
            until = timestamp(self.changes.now.wall + seconds)
            self.changes.log("snooze", camera, until=until, **who)
            for record in self.alarms(camera):
                record.progress.silenced = True
                self.changes.save(record)
        elif self._snoozes.pop(camera, None) is not None:
            self.changes.log("wake", camera, **who)
        self.changes.state_changed = True

    # Drills.

    def drill_obstacle(self, camera: str) -> str | None:
        """Why a drill's messages would contradict real ones."""
        real = [record for record in self.dispatch.peers(camera) if not record.dismissed]
        return f"{real[0].camera} has a real alarm, incident {real[0].id}" if real else None

    def drill_alarmed(self, record: Record) -> None:
        changes, record.told = self.changes, self.routes.takers("drill", record.camera)
        alarm = changes.log("alarm", record.camera, **self.dispatch.alarm_details(record))
        record.sight, record.cleared = "no_longer_seen", changes.now.wall
        record.ended = record.cleared
        for event in (alarm, changes.log("clear", record.camera, **self.dispatch.details(record))):
            changes.send(record.told, event, record.token if event is alarm else None)
        changes.save(record)

    # What follows by itself.

    def _advance(self, record: Record) -> None:
        progress = record.progress
        if progress.clears_at is not None and (
            progress.clears_at <= self._now or not record.sounding
        ):
            record.sight = "no_longer_seen"
            self._finish(record)
            event = self.changes.log("clear", record.camera, **self.dispatch.details(record))
            self.dispatch.hold_clear(self.changes, record, event)
        if record.cleared is not None and record.acknowledged_by:
            self._end(record)
        if record.ended is not None:
            return
        # A fire that is still `seen` may be going out. The next picture of it decides.
        if record.sight != "seen":
            self._end_silence(record)
        lapsed = self._now - progress.acknowledged_at >= self._acknowledgement_seconds
        if record.acknowledged_by and lapsed and not (record.dismissed or progress.silenced):
            self._escalate(record, "it has gone on since it was acknowledged", "reminder")

    def _end_silence(self, record: Record) -> None:
        if record.progress.silenced and not self.is_silenced(record.camera):
            record.progress.silenced = False
            record.progress.unanswered_since = self._now
            record.progress.reminded_at = self._now - self.dispatch.reminder_seconds - 1
            self.changes.save(record)

    def _escalate(
        self, record: Record, cause: str, kind: str = "escalate", tell: bool = True
    ) -> None:
        if record.acknowledged_by:
            record.acknowledged_by, record.progress.unanswered_since = None, self._now
        record.revision += 1
        self.changes.save(record)
        event = self.changes.log(kind, record.camera, **self.dispatch.details(record), cause=cause)
        if tell and record.sounding:
            record.progress.reminded_at = self._now
            self.changes.send(record.told, event, record.token)

    def _finish(self, record: Record) -> None:
        record.cleared, record.memory, record.progress.clears_at = self.changes.now.wall, {}, None
        self.changes.save(record)
        if not record.sounding:
            self._end(record)

    def _end(self, record: Record) -> None:
        if self.open.pop(record.id, None):
            record.ended = self.changes.now.wall
            self.changes.save(record)
