"""What the API says of cameras, incidents and the service."""

from time import monotonic
from typing import Any, Literal

from pydantic import BaseModel, Field

from emberwatch.config.settings import Sensitivity, slug
from emberwatch.detections import Box
from emberwatch.service.service import Post, Service
from emberwatch.storage.record import Record, Verdict, timestamp


class Incident(BaseModel):
    id: int
    camera: str
    label: str
    score: float
    box: Box = Field(description="In pixels of the camera's picture.")
    start: str
    alarm: str
    cleared: str | None
    drill: bool
    acknowledged_by: str | None
    verdict: Verdict | None
    note: str

    @classmethod
    def of(cls, record: Record) -> "Incident":
        times = {name: getattr(record, name) for name in ("start", "alarm", "cleared")}
        written = {name: time and timestamp(time) for name, time in times.items()}
        return cls.model_validate(vars(record) | record.details() | written)


class Story(Incident):
    evidence: list[tuple[float, float, float]] = Field(
        description="Seconds from the alarm, strength, and evidence. An evidence of 1 alarms."
    )
    events: list[dict[str, Any]]


class Camera(BaseModel):
    id: str
    name: str
    area: str | None
    state: Literal["alarm", "fault", "checking", "quiet", "connecting"]
    fault: str | None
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
    def of(cls, post: Post) -> "Camera":
        camera, controls = post
        view, settings, fault = camera.view, controls.settings, camera.fault
        return cls(
            id=slug(camera.name),
            name=camera.name,
            area=settings.area,
            state=camera.state,
            fault=fault["cause"] if fault else None,
            size=view.sight.size if view else None,
            looks=camera.looks,
            seconds_since_look=round(monotonic() - camera.seen_at, 1) if view else None,
            silenced=controls.silenced,
            snoozed_seconds=round(controls.snoozed_seconds),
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
    open: list[Incident]
    faults: list[str] = Field(description="The service's own.")
    notifiers: list[Notifier]

    @classmethod
    def of(cls, service: Service) -> "Status":
        site = service.site
        return cls(
            alive=service.alive,
            cameras=[Camera.of(post) for post in service.posts.values()],
            open=[Incident.of(record) for record in list(site.incidents.open.values())],
            faults=[fault["cause"] for fault in site.faults.of_service()],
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
