"""Times of day and of the week, as people write them. They are the machine's local time."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, PlainValidator

_Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[_Day, ...] = get_args(_Day)
_FULL_NAMES = "monday tuesday wednesday thursday friday saturday sunday".split()
_CLOCK = r"([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)"


def _day(text: Any) -> Any:
    lower = str(text).lower()
    return lower[:3] if lower in _FULL_NAMES else lower


@dataclass(frozen=True)
class Hours:
    """In minutes after midnight. Hours that run past midnight belong to the day they start on."""

    start: int
    end: int

    @classmethod
    def parse(cls, text: Any) -> "Hours":
        match = re.fullmatch(rf"{_CLOCK} *[-\u2013] *{_CLOCK}", str(text))
        if not match or match.group(1, 2) == match.group(3, 4):
            raise ValueError("write two different times, like 22:00-06:30")
        h1, m1, h2, m2 = map(int, match.groups())
        return cls(60 * h1 + m1, 60 * h2 + m2)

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
        match = re.fullmatch(rf"(\w+) +{_CLOCK}", str(text))
        if not match or (day := _day(match[1])) not in (*DAYS, "daily"):
            raise ValueError("write a day and a time, like mon 10:00 or daily 09:30")
        return cls(DAYS if day == "daily" else (day,), (60 * int(match[2]) + int(match[3])) % 1440)

    def latest(self, before: datetime) -> datetime:
        today = before.replace(
            hour=self.minute // 60, minute=self.minute % 60, second=0, microsecond=0
        )
        moments = (today - timedelta(days=back) for back in range(8))
        return next(moment for moment in moments if moment <= before and self.is_now(moment))

    def is_now(self, moment: datetime) -> bool:
        return Hours(self.minute, self.minute + 1).include(moment, self.days)


Day = Annotated[_Day, BeforeValidator(_day)]
HoursField = Annotated[Hours, PlainValidator(Hours.parse)]
AppointmentField = Annotated[Appointment, PlainValidator(Appointment.parse)]
