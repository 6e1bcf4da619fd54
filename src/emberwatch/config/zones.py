"""A camera's ignore zones."""

import hashlib
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from emberwatch.config.fields import ANY_CASE, Name, Share, Strict
from emberwatch.config.times import ALL_DAY, DAYS, Days, HoursField

Polygon = Annotated[list[tuple[Share, Share]], Field(min_length=3, max_length=100)]
_Label = Annotated[
    Literal["fire", "smoke"],
    BeforeValidator(lambda word: "fire" if word in ("flame", "flames") else word),
    ANY_CASE,
]


class ZoneSettings(Strict):
    """Or just its points."""

    points: Polygon
    name: Name | None = None
    only: _Label | None = None
    hours: HoursField | None = None
    days: Days = DAYS
    view: int = Field(default=1, ge=1, le=1_000_000, description="The stop of a patrol.")

    @model_validator(mode="wrap")
    @classmethod
    def _may_be_just_its_points(cls, given: Any, validate: Any) -> Any:
        return validate({"points": given} if isinstance(given, list) else given)

    @model_serializer(mode="wrap")
    def _as_short_as_it_can_be(self, dump: Any, info: Any) -> Any:
        plain = info.exclude_defaults and self == ZoneSettings(points=self.points)
        return dump(self)["points"] if plain else dump(self)

    @property
    def id(self) -> str:
        """It changes when the zone does, so an action can name the zone as it was shown."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def applies_at(self, moment: datetime) -> bool:
        return (self.hours or ALL_DAY).include(moment, self.days)
