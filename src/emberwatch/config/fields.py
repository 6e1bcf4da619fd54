"""The kinds of value that settings are made of."""

import hashlib
import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    StringConstraints,
    model_validator,
)
from pydantic_core import PydanticCustomError

_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"

ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=_PRINTABLE)
]
Sensitivity = Annotated[Literal["low", "normal", "high"], ANY_CASE]
Share = Annotated[float, Field(ge=0, le=1)]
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
