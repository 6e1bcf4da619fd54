"""Times of day and of the week, as people write them. They are the machine's local time."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, PlainSerializer, PlainValidator, WithJsonSchema

_Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[_Day, ...] = get_args(_Day)
_FULL_NAMES = "monday tuesday wednesday thursday friday saturday sunday".split()
_GROUPS = {"weekday": DAYS[:5], "weekend": DAYS[5:], "daily": DAYS, "every day": DAYS}
_CLOCK = r"noon|midnight|\d{1,2}(?:[:.]\d\d)?(?: ?[ap]\.?m\.?)?"
_TO = r" *(?:[-\u2013\u2014]| to | until ) *"


def _day(text: str) -> int:
    for number, name in enumerate(_FULL_NAMES):
        if len(text) >= 3 and f"{name}s".startswith(text):
            return number
    raise ValueError("write days like [mon, wed], [mon-fri] or weekends")


def _days(given: Any) -> tuple[str, ...]:
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    chosen: set[str] = set()
    for part in filter(None, map(str.strip, re.split(",| and ", text.lower()))):
        if group := _GROUPS.get(part.removesuffix("s")):
            chosen.update(group)
            continue
        ends = [_day(each) for each in re.split(_TO, part, maxsplit=1)]
        chosen.update(DAYS[(ends[0] + n) % 7] for n in range((ends[-1] - ends[0]) % 7 + 1))
    return tuple(day for day in DAYS if day in chosen)


def _minute(text: str) -> int:
    if text in ("noon", "midnight"):
        return 720 * (text == "noon")
    hour, minute, *_ = [*map(int, re.findall(r"\d+", text)), 0]
    half = re.search("[ap]", text)
    if not half and text.isdigit() and hour <= 12:
        raise ValueError(f"{hour} could be morning or evening; write {hour}am, or {hour:02}:00")
    if minute > 59 or not (1 <= hour <= 12 if half else 60 * hour + minute <= 1440):
        raise ValueError("that is not a time of day; write it like 17:30 or 5:30pm")
    return 60 * (hour % 12 + 12 * (half[0] == "p") if half else hour) + minute


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


@dataclass(frozen=True)
class Hours:
    """In minutes after midnight. Hours that run past midnight belong to the day they start on."""

    start: int
    end: int

    @classmethod
    def parse(cls, text: Any) -> "Hours":
        match = re.fullmatch(f"({_CLOCK}){_TO}({_CLOCK})", str(text).strip().lower())
        if not match or _minute(match[1]) == _minute(match[2]):
            raise ValueError("write two different times, like 22:00-06:30 or 8am-5pm")
        if "m" in match[2] != "midnight" and re.fullmatch(r"([1-9]|1[012])[:.]\d\d", match[1]):
            raise ValueError("write am or pm after both times, or after neither")
        return cls(_minute(match[1]), _minute(match[2]))

    def __str__(self) -> str:
        return f"{_clock(self.start)}-{_clock(self.end)}"

    def include(self, moment: datetime, days: tuple[str, ...] = DAYS) -> bool:
        minute, today = 60 * moment.hour + moment.minute, moment.weekday()
        if self.start < self.end:
            return self.start <= minute < self.end and DAYS[today] in days
        if minute < self.end:
            return DAYS[today - 1] in days
        return minute >= self.start and DAYS[today] in days


@dataclass(frozen=True)
class Appointment:
    days: tuple[str, ...]
    minute: int

    @classmethod
    def parse(cls, text: Any) -> "Appointment":
        match = re.fullmatch(f"(.+?) +(?:at +)?({_CLOCK})", str(text).strip().lower())
        if not match or not (days := _days(match[1])):
            raise ValueError("write a day and a time, like mon 10:00 or daily 09:30")
        return cls(days, _minute(match[2]) % 1440)

    def __str__(self) -> str:
        return f"{'daily' if self.days == DAYS else ', '.join(self.days)} {_clock(self.minute)}"

    def latest(self, before: datetime) -> datetime:
        today = before.replace(
            hour=self.minute // 60, minute=self.minute % 60, second=0, microsecond=0
        )
        moments = (today - timedelta(days=back) for back in range(8))
        return next(moment for moment in moments if moment <= before and self.is_now(moment))

    def is_now(self, moment: datetime) -> bool:
        return Hours(self.minute, self.minute + 1).include(moment, self.days)


ALL_DAY = Hours(0, 1440)
_AS_TEXT, _TEXT = PlainSerializer(str), WithJsonSchema({"type": "string"})

Days = Annotated[tuple[_Day, ...], BeforeValidator(_days)]
HoursField = Annotated[Hours, PlainValidator(Hours.parse), _AS_TEXT, _TEXT]
AppointmentField = Annotated[Appointment, PlainValidator(Appointment.parse), _AS_TEXT, _TEXT]
