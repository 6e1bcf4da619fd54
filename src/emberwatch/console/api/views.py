"""What the API says of cameras, incidents and the service."""

from time import monotonic
from typing import Any

from pydantic import BaseModel, Field

from emberwatch.config.settings import Sensitivity, slug
from emberwatch.config.warnings import warnings_of
from emberwatch.detections import Box
from emberwatch.panel.changes import timestamp
from emberwatch.panel.panel import Condition
from emberwatch.panel.record import Record, Sight, Verdict
from emberwatch.service import camera as cameras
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

    @classmethod
    def of(cls, record: Record) -> "Incident":
        times = {name: getattr(record, name) for name in ("start", "alarm", "cleared", "ended")}
        written = {name: time and timestamp(time) for name, time in times.items()}
        return cls.model_validate(
            vars(record) | record.details() | written | {"sounding": record.sounding}
        )


class Story(Incident):
    evidence: list[tuple[float, float, float]] = Field(
        description="Seconds from the alarm, strength, and evidence. An evidence of 1 alarms."
    )
    events: list[dict[str, Any]]


class Camera(BaseModel):
    id: str
    name: str
    area: str | None
    state: Condition
    fault: str | None
    view_changed: bool = Field(description="Whether its fault is one that a person can accept.")
    size: tuple[int, int] | None
    looks: int = Field(description="It rises whenever there is a new picture.")
    seconds_since_look: float | None
    silenced: bool = Field(description="Snoozed, or in silent hours.")
    snoozed_seconds: int
    drilling: bool
    sensitivity: Sensitivity
    night_sensitivity: Sensitivity | None
    ignore: list[list[tuple[float, float]]]
    removable: bool = Field(description="Whether it was added through the API.")

    @classmethod
    def of(cls, camera: cameras.Camera, service: Service) -> "Camera":
        panel, picture, settings = service.site.panel, camera.picture, camera.settings
        fault = panel.faults.of(camera.name)
        return cls(
            id=slug(camera.name),
            name=camera.name,
            area=settings.area,
            state=panel.state_of(camera.name),
            fault=fault["cause"] if fault else None,
            view_changed=bool(fault and fault["fault"] in cameras.ACCEPTABLE),
            size=picture.size if picture else None,
            looks=camera.looks,
            seconds_since_look=round(monotonic() - camera.looked_at, 1) if picture else None,
            silenced=panel.is_silenced(camera.name),
            snoozed_seconds=round(panel.snoozed_seconds(camera.name)),
            drilling=camera.drill is not None,
            sensitivity=settings.sensitivity,
            night_sensitivity=settings.night_sensitivity,
            ignore=settings.ignore,
            removable=settings.added,
        )


class Notifier(BaseModel):
    id: str
    name: str
    kind: str
    after_minutes: float
    waiting: int
    failure: str | None
    removable: bool


class Status(BaseModel):
    alive: bool = Field(description="False if the service has stopped looking.")
    cameras: list[Camera]
    open: list[Incident] = Field(description="Those that are not over, nor marked as false.")
    faults: list[str] = Field(description="The service's own.")
    warnings: list[str] = Field(description="What is amiss in the set-up.")
    notifiers: list[Notifier]

    @classmethod
    def of(cls, service: Service) -> "Status":
        site = service.site
        return cls(
            alive=service.alive,
            cameras=[Camera.of(camera, service) for camera in service.cameras.values()],
            open=[Incident.of(record) for record in site.panel.alarms()],
            faults=[fault["cause"] for fault in site.panel.faults.of_service()],
            warnings=warnings_of(
                [sender.settings for sender in site.outbox.senders.values()],
                (camera.settings for camera in service.cameras.values()),
            ),
            notifiers=[
                Notifier(
                    id=slug(name),
                    name=name,
                    kind=sender.settings.kind,
                    after_minutes=sender.settings.after_minutes,
                    waiting=len(sender.waiting),
                    failure=sender.failure,
                    removable=sender.settings.added,
                )
                for name, sender in site.outbox.senders.items()
            ],
        )
