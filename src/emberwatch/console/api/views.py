"""What the API says of cameras, incidents and the service."""

from contextlib import suppress
from time import monotonic
from typing import Any

from pydantic import BaseModel, Field

from emberwatch.config.fields import Sensitivity, slug
from emberwatch.config.warnings import warnings_of
from emberwatch.console.accounts import Role
from emberwatch.console.api.plan import plan_path
from emberwatch.detections import Box
from emberwatch.notifications import relays
from emberwatch.notifications.sender import Sender
from emberwatch.panel.changes import timestamp
from emberwatch.panel.panel import Condition
from emberwatch.panel.record import Record, Sight, Verdict
from emberwatch.service import camera as cameras
from emberwatch.service.advice import advice
from emberwatch.service.service import Service


class Incident(BaseModel):
    id: int
    camera: str
    label: str
    score: float
    box: Box = Field(description="In pixels of the camera's picture.")
    start: str
    alarm: str
    cleared: str | None = Field(description="When its camera stopped following it.")
    drill: bool
    acknowledged_by: str | None
    verdict: Verdict | None
    note: str
    sight: Sight
    ended: str | None = Field(description="When it was both cleared and answered.")
    revision: int = Field(description="It rises whenever the incident needs answering anew.")
    sounding: bool = Field(description="Whether it is calling for an answer.")
    answered: str | None = Field(description="When it was first acknowledged.")
    answered_by: str | None

    @classmethod
    def of(cls, record: Record) -> "Incident":
        names = "start", "alarm", "cleared", "ended", "answered"
        times = {name: getattr(record, name) for name in names}
        written = {name: time and timestamp(time) for name, time in times.items()}
        return cls.model_validate(
            vars(record) | record.details() | written | {"sounding": record.sounding}
        )


class Story(Incident):
    evidence: list[tuple[float, float, float]] = Field(
        description="Seconds from the alarm, strength, and evidence. An evidence of 1 alarms."
    )
    events: list[dict[str, Any]]
    main_clip: bool = Field(description="Whether it has a clip from each stream of a pair.")


class Camera(BaseModel):
    id: str = Field(description="It stays the same when the camera is renamed.")
    name: str
    area: str | None
    location: str | None
    instructions: str | None
    position: tuple[float, float] | None = Field(description="On the site plan, in fractions.")
    state: Condition
    fault: str | None
    advice: str | None = Field(description="What to check, for its fault.")
    certificate: str | None = Field(
        description="A changed one's fingerprint, until it is accepted."
    )
    view: int | None = Field(description="The stop of a patrol that it shows, if that is known.")
    view_changed: bool = Field(description="Whether its fault is one that a person can accept.")
    size: tuple[int, int] | None
    looks: int = Field(description="It rises whenever there is a new picture.")
    seconds_since_look: float | None
    silenced: bool = Field(description="Snoozed, or in silent hours.")
    snoozed_seconds: int
    snoozed_by: str | None
    snoozed_until: str | None
    drilling: bool
    sensitivity: Sensitivity
    night_sensitivity: Sensitivity | None
    ignore: list[list[tuple[float, float]]] = Field(description="The points of its `zones`.")
    zones: list[dict[str, Any]]
    removable: bool = Field(description="Whether it was added through the API.")

    @classmethod
    def of(cls, camera: cameras.Camera, service: Service) -> "Camera":
        panel, picture, settings = service.site.panel, camera.picture, camera.settings
        fault, snoozed = panel.faults.of(camera.name), panel.snoozed_seconds(camera.name)
        return cls(
            id=camera.id,
            name=camera.name,
            area=settings.area,
            location=settings.location,
            instructions=settings.instructions,
            position=settings.position,
            advice=advice(fault["cause"]) if fault else None,
            certificate=next(iter(camera.offered.values()), None),
            view=camera.view,
            state=panel.state_of(camera.name),
            fault=fault["cause"] if fault else None,
            view_changed=bool(fault and fault["fault"] in cameras.ACCEPTABLE),
            size=picture.size if picture else None,
            looks=camera.looks,
            seconds_since_look=round(monotonic() - camera.looked_at, 1) if picture else None,
            silenced=panel.is_silenced(camera.name),
            snoozed_seconds=round(snoozed),
            snoozed_by=panel.snoozed_by.get(camera.name) if snoozed else None,
            snoozed_until=timestamp(round(panel.changes.now.wall + snoozed)) if snoozed else None,
            drilling=camera.drill is not None,
            sensitivity=settings.sensitivity,
            night_sensitivity=settings.night_sensitivity,
            ignore=[zone.points for zone in settings.ignore],
            zones=[zone.model_dump(mode="json") | {"id": zone.id} for zone in settings.ignore],
            removable=settings.added,
        )


class Notifier(BaseModel):
    id: str
    name: str
    kind: str
    after_minutes: float
    waiting: int
    failure: str | None = Field(description="Why its last message or test failed, if it did.")
    succeeded: str | None = Field(description="When it last took one.")
    removable: bool

    @classmethod
    def of(cls, sender: Sender) -> "Notifier":
        settings, succeeded = sender.settings, sender.history.get("succeeded")
        return cls(
            id=slug(settings.name),
            name=settings.name,
            kind=settings.kind,
            after_minutes=settings.after_minutes,
            waiting=len(sender.waiting),
            failure=sender.failure or sender.history.get("cause"),
            succeeded=succeeded and timestamp(succeeded),
            removable=settings.added,
        )


class Relay(BaseModel):
    id: str
    name: str
    signal: str
    failure: str | None
    removable: bool

    @classmethod
    def of(cls, relay: relays.Relay) -> "Relay":
        own = relay.settings
        known = {"name": own.name, "signal": own.signal, "failure": relay.failure}
        return cls.model_validate(known | {"id": slug(own.name), "removable": own.added})


class Status(BaseModel):
    alive: bool = Field(description="False if the service has stopped looking.")
    cameras: list[Camera]
    open: list[Incident] = Field(description="Those that are not over, nor marked as false.")
    faults: list[str] = Field(description="The service's own.")
    warnings: list[str] = Field(description="What is amiss in the set-up.")
    notifiers: list[Notifier]
    relays: list[Relay]
    events: int = Field(description="It changes with each event.")
    plan: int | None = Field(description="It changes with the site plan, if there is one.")
    role: Role = Field(description="That of whoever asks.")

    @classmethod
    def of(cls, service: Service, role: Role) -> "Status":
        site, plan = service.site, None
        with suppress(OSError):
            plan = plan_path(service).stat().st_mtime_ns // 10**6
        return cls(
            alive=service.alive,
            cameras=[Camera.of(camera, service) for camera in service.cameras.values()],
            open=[Incident.of(record) for record in site.panel.alarms()],
            faults=[fault["cause"] for fault in site.panel.faults.of_service()],
            warnings=warnings_of(
                [sender.settings for sender in site.outbox.senders.values()],
                (camera.settings for camera in service.cameras.values()),
            ),
            notifiers=list(map(Notifier.of, site.outbox.senders.values())),
            relays=list(map(Relay.of, service.outputs.relays.values())),
            events=site.event_log.announced,
            plan=plan,
            role=role,
        )
