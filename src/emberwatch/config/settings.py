"""The settings. Anything that may hold a password is a `SecretStr`, which does not print."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, SecretStr, StringConstraints, model_validator

from emberwatch.address import Address
from emberwatch.config.fields import ANY_CASE, Name, Secret, Sensitivity, Share, Strict, revealed
from emberwatch.config.times import DAYS, AppointmentField, Days, Hours, HoursField
from emberwatch.config.zones import ZoneSettings
from emberwatch.errors import InputError

DEFAULT_PORT = 8470
_HOSTNAME = r"^[\w.-]+$"

Topic = Literal["alarm", "clear", "fault", "drill"]
ViewFault = Literal["frozen", "covered", "no_signal", "blurred", "moved"]


class Addable(Strict):
    """Something that may come from the settings file, or be added in the console."""

    name: Name = ""
    _added: bool = False
    _filed_as: str | None = None

    @property
    def added(self) -> bool:
        return self._added

    @property
    def filed_as(self) -> str:
        """Its name in the settings file, whatever it has been renamed to."""
        return self._filed_as or self.name

    def as_added(self) -> Self:
        self._added = True
        return self

    def values(self, defaults: bool = False) -> dict[str, Any]:
        """Fit for JSON, secrets and all."""
        dumped = self.model_dump(mode="json", exclude_defaults=not defaults)
        return dumped | {key: revealed(v) for key, v in self if isinstance(v, SecretStr)}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        edited = self.model_validate(self.values() | dict(changes))
        edited.__pydantic_private__ = dict(self.__pydantic_private__ or {})
        edited._filed_as = None if self._added else self.filed_as
        return edited


class Period(Strict):
    """Hours in which a camera is more or less sensitive, or records without notifying."""

    hours: HoursField
    days: Days = DAYS
    sensitivity: Sensitivity | None = None
    silent: bool = False


class CameraSettings(Addable):
    url: Secret
    sub_url: Secret | None = None
    channel: int | None = Field(None, ge=1, le=1000)
    user: str | None = None
    password: Secret | None = None
    area: Name | None = None
    sensitivity: Sensitivity = "normal"
    night_sensitivity: Sensitivity | None = None
    ignore: list[ZoneSettings] = []
    schedule: list[Period] = []
    drill: AppointmentField | None = None
    ignore_faults: list[Annotated[ViewFault, ANY_CASE]] = []
    unattended: bool = False
    location: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] | None = None
    instructions: (
        Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] | None
    ) = None
    position: tuple[Share, Share] | None = None
    distance_metres: float | None = Field(None, gt=0, le=100_000)
    lens_degrees: float | None = Field(None, gt=0, lt=180)
    _loop: bool = False

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        try:
            main, sub = self.address(), self.sub_address()
        except InputError as error:
            raise ValueError(error.cause) from None
        if sub and not all(each.live and each.scheme != "onvif" for each in (main, sub)):
            raise ValueError("with sub_url, both it and url must be streams' URLs")
        if self.channel and main.scheme != "onvif":
            raise ValueError("channel is for an onvif:// URL")
        return self

    def address(self) -> Address:
        address = Address.parse(self.url.get_secret_value(), self.user, revealed(self.password))
        return replace(address, loop=self._loop, channel=self.channel)

    def sub_address(self) -> Address | None:
        """With no login of its own, it has the main stream's, if that is for the same host."""
        if not (text := revealed(self.sub_url)):
            return None
        sub, main = Address.parse(text), self.address()
        if sub.login[1]:
            return sub
        login = main.login if sub.name == main.name else (self.user, revealed(self.password))
        return Address.parse(text, *login)

    def looping(self) -> Self:
        """Have a file played round and round, as a simulated camera."""
        self._loop = True
        return self

    def periods_at(self, moment: datetime) -> list[Period]:
        return [period for period in self.schedule if period.hours.include(moment, period.days)]

    def sensitivity_at(self, moment: datetime, night: Hours) -> Sensitivity:
        scheduled = [p.sensitivity for p in self.periods_at(moment) if p.sensitivity]
        by_night = self.night_sensitivity if night.include(moment) else None
        return scheduled[0] if scheduled else by_night or self.sensitivity


class NotifierSettings(Addable):
    apprise: Secret | None = None
    webhook: Secret | None = None
    mqtt: Secret | None = None
    user: str | None = None
    password: Secret | None = None
    after_minutes: float = Field(0, ge=0, le=1440)
    events: list[Annotated[Topic, ANY_CASE]] = Field(
        default_factory=lambda: list(get_args(Topic)), min_length=1
    )
    cameras: list[Name] | None = None
    areas: list[Name] | None = None
    hours: HoursField | None = None

    def takes_fires_of(self, camera: CameraSettings, moment: datetime) -> bool:
        unlimited = self.cameras is None and self.areas is None
        named = camera.name in (self.cameras or ()) or camera.area in (self.areas or ())
        return "alarm" in self.events and (unlimited or named) and self.is_on_duty(moment)

    @property
    def takes_every_fire(self) -> bool:
        limits = self.cameras, self.areas, self.hours, self.after_minutes or None
        return "alarm" in self.events and all(limit is None for limit in limits)

    def is_on_duty(self, moment: datetime) -> bool:
        return self.hours is None or self.hours.include(moment)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(url is not None for url in (self.apprise, self.webhook, self.mqtt)) != 1:
            raise ValueError("give exactly one of apprise, webhook and mqtt")
        if self.apprise and (self.user or self.password):
            raise ValueError("Apprise takes its user and password inside its URL")
        return self

    @property
    def kind(self) -> str:
        return "apprise" if self.apprise else "webhook" if self.webhook else "mqtt"

    @property
    def url(self) -> str:
        return getattr(self, self.kind).get_secret_value()


class RelaySettings(Addable):
    signal: Annotated[Literal["alarm", "siren", "fault"], ANY_CASE]
    modbus: str | None = None
    coil: int = Field(0, ge=0, le=65535)
    unit: int = Field(1, ge=0, le=255)
    on_url: Secret | None = None
    off_url: Secret | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if not (bool(self.on_url) == bool(self.off_url) != bool(self.modbus)):
            raise ValueError("give modbus, or both on_url and off_url")
        if self.modbus and not re.fullmatch(r"[\w.-]+(:\d{1,5})?", self.modbus):
            raise ValueError("modbus is a host, with or without a port, like 192.168.1.30:502")
        return self


class Retention(Strict):
    days: float = Field(default=90, gt=0)
    gigabytes: float = Field(default=10, gt=0)


class Tls(Strict):
    certificate: Path
    key: Path


def _on_or_off(given: Any) -> Any:
    if isinstance(given, dict):
        return Tls.model_validate(given)
    if not isinstance(given, str):
        return given
    if given.lower() not in ("off", "false", "no"):
        raise ValueError("give a certificate and a key, or `off` behind a proxy")
    return False


class Settings(Strict):
    cameras: list[CameraSettings] = []
    notifiers: list[NotifierSettings] = []
    relays: list[RelaySettings] = []
    reminder_minutes: float = Field(5, gt=0, le=1440)
    acknowledgement_minutes: float = Field(30, gt=0, le=1440)
    heartbeat: Secret | None = None
    night: HoursField = Hours.parse("19:00-07:00")
    retention: Retention = Retention()
    data_dir: Path = Path("emberwatch-data")
    host: str = "127.0.0.1"
    port: int | None = Field(None, ge=0, le=65535)
    hostnames: list[Annotated[str, StringConstraints(to_lower=True, pattern=_HOSTNAME)]] = []
    tls: Annotated[Tls | Literal[False] | None, BeforeValidator(_on_or_off)] = None
    public_url: Annotated[str, StringConstraints(pattern=r"^https?://[^\s?#@]+$")] | None = None
    model: Path | None = None
    size: int | None = None
    hardware_decoding: (
        Annotated[Literal["vaapi", "cuda", "v4l2", "qsv", "drm"], ANY_CASE] | None
    ) = None
    _damage: InputError | None = None
    _filed: "Settings | None" = None
    _path: Path | None = None

    @property
    def filed(self) -> "Settings":
        """Without what was done in the console."""
        return self._filed or self

    @property
    def path(self) -> Path | None:
        """Of the settings file."""
        return self._path

    @property
    def damage(self) -> InputError | None:
        """Why what was added in the console could not be read."""
        return self._damage

    @model_validator(mode="before")
    @classmethod
    def _a_camera_may_be_just_its_url(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(cameras := given.get("cameras"), list):
            return given | {"cameras": [{"url": c} if isinstance(c, str) else c for c in cameras]}
        return given

    @model_validator(mode="after")
    def _name_everything(self) -> Self:
        _give_names(self.cameras, (camera.address().name for camera in self.cameras), "cameras")
        _give_names(self.notifiers, (notifier.kind for notifier in self.notifiers), "notifiers")
        _give_names(self.relays, (relay.signal for relay in self.relays), "relays")
        self.require_a_first_contact()
        return self

    def require_a_first_contact(self) -> None:
        if self.notifiers and all(notifier.after_minutes for notifier in self.notifiers):
            raise ValueError("every notifier has after_minutes, so nobody would be told at once")
        for camera in self.cameras if self.notifiers else ():
            if not camera.unattended and (gap := _untold_moment(camera, self.notifiers)):
                raise ValueError(
                    f"a fire at {camera.name} on a {gap:%A at %H:%M} would be told to nobody at "
                    "once; widen a notifier's limits, or give that camera `unattended: true`"
                )


def _untold_moment(camera: CameraSettings, notifiers: list[NotifierSettings]) -> datetime | None:
    """Things change only where some hours start or end."""
    if any(each.takes_every_fire for each in notifiers):
        return None
    spans = [each.hours for each in notifiers if each.hours] + [p.hours for p in camera.schedule]
    minutes = sorted({0, *(edge for span in spans for edge in (span.start, span.end))})
    for day, minute in product(range(7), minutes):
        moment = datetime(2024, 1, 1) + timedelta(days=day, minutes=minute)
        told = any(n.takes_fires_of(camera, moment) and not n.after_minutes for n in notifiers)
        if not (told or any(period.silent for period in camera.periods_at(moment))):
            return moment
    return None


def _give_names(items: Sequence[Addable], suggestions: Iterable[str], kind: str) -> None:
    taken: set[str] = set()
    for name in filter(None, (item.name for item in items)):
        if name in taken:
            raise ValueError(f"two {kind} are named {name}")
        taken.add(name)
    for item, suggestion in zip(items, suggestions, strict=True):
        if not item.name:
            stem = suggestion.encode(errors="replace").decode()  # A file's name may not be text.
            numbered = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
            item.name = next(name for name in numbered if name and name not in taken)
            taken.add(item.name)
