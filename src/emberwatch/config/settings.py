"""The settings. Anything that may hold a password is a `SecretStr`, which does not print."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from difflib import get_close_matches
from itertools import count, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, SecretStr, StringConstraints, model_validator
from pydantic_core import PydanticCustomError

from emberwatch.address import Address
from emberwatch.config.times import DAYS, AppointmentField, Day, Hours, HoursField
from emberwatch.errors import InputError

DEFAULT_PORT = 8470
_HOSTNAME = r"^[\w.-]+$"
_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=_PRINTABLE)
]
Sensitivity = Literal["low", "normal", "high"]
Topic = Literal["alarm", "clear", "fault", "drill"]
Share = Annotated[float, Field(ge=0, le=1)]
Zone = Annotated[list[tuple[Share, Share]], Field(min_length=3, max_length=100)]
Secret = Annotated[SecretStr, Field(min_length=1, max_length=4096)]


def revealed(secret: SecretStr | None) -> str | None:
    return None if secret is None else secret.get_secret_value()


def slug(name: str) -> str:
    """Fit for a URL, a topic and an id, and different for different names."""
    plain = re.sub(r"[^a-zA-Z0-9_-]+", "_", name)
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return name if plain == name else f"{plain}_{digest[:6]}"


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                (nearest,) = get_close_matches(str(key).lower(), cls.model_fields, 1, 0)
                raise PydanticCustomError(
                    "typo", "unknown key; did you mean {nearest}?", {"nearest": nearest, "key": key}
                )
        return given


class Addable(Strict):
    """Something that may come from the settings file, or be added in the console."""

    name: Name = ""
    _added: bool = False

    @property
    def added(self) -> bool:
        return self._added

    def as_added(self) -> Self:
        self._added = True
        return self


class Period(Strict):
    """Hours in which a camera is more or less sensitive, or records without notifying."""

    hours: HoursField
    days: tuple[Day, ...] = DAYS
    sensitivity: Sensitivity | None = None
    silent: bool = False


class CameraSettings(Addable):
    url: Secret
    user: str | None = None
    password: Secret | None = None
    area: Name | None = None
    sensitivity: Sensitivity = "normal"
    night_sensitivity: Sensitivity | None = None
    ignore: list[Zone] = []
    schedule: list[Period] = []
    drill: AppointmentField | None = None
    ignore_faults: list[Literal["frozen", "covered", "no_signal", "blurred", "moved"]] = []
    unattended: bool = False
    _loop: bool = False

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        try:
            self.address()
        except InputError as error:
            raise ValueError(error.cause) from None
        return self

    def address(self) -> Address:
        address = Address.parse(self.url.get_secret_value(), self.user, revealed(self.password))
        return replace(address, loop=self._loop)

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
    events: list[Topic] = Field(default_factory=lambda: list(get_args(Topic)), min_length=1)
    cameras: list[Name] | None = None
    areas: list[Name] | None = None
    hours: HoursField | None = None

    def takes_fires_of(self, camera: CameraSettings, moment: datetime) -> bool:
        unlimited = self.cameras is None and self.areas is None
        named = camera.name in (self.cameras or ()) or camera.area in (self.areas or ())
        return "alarm" in self.events and (unlimited or named) and self.is_on_duty(moment)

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
    signal: Literal["alarm", "siren", "fault"]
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
    tls: Tls | None = None
    public_url: Annotated[str, StringConstraints(pattern=r"^https?://[^\s?#@]+$")] | None = None
    model: Path | None = None
    size: int | None = None
    _damage: InputError | None = None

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
        if self.notifiers and all(notifier.after_minutes for notifier in self.notifiers):
            raise ValueError("every notifier has after_minutes, so nobody would be told at once")
        _give_names(self.relays, (relay.signal for relay in self.relays), "relays")
        for camera in self.cameras if self.notifiers else ():
            if not camera.unattended and (gap := _untold_moment(camera, self.notifiers)):
                raise ValueError(
                    f"a fire at {camera.name} on a {gap:%A at %H:%M} would be told to nobody at "
                    "once; widen a notifier's limits, or give that camera `unattended: true`"
                )
        return self


def _untold_moment(camera: CameraSettings, notifiers: list[NotifierSettings]) -> datetime | None:
    """Things change only where some hours start or end."""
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
