"""Cameras and notifiers that were added in the console. The settings file is never rewritten."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from emberwatch.config.private_files import read_private, write_private
from emberwatch.config.settings import CameraSettings, NotifierSettings, Settings
from emberwatch.errors import InputError

Kind = Literal["cameras", "notifiers"]


class Added:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "added.json"

    def of(self, kind: Kind) -> dict[str, dict[str, Any]]:
        return read_private(self.path).get(kind, {})

    def set(self, kind: Kind, name: str, values: dict[str, Any] | None) -> None:
        """`None` removes it."""
        entries = {key: v for key, v in (self.of(kind) | {name: values}).items() if v is not None}
        write_private(self.path, read_private(self.path) | {kind: entries})


def with_added(settings: Settings) -> Settings:
    """Where a name is in both, the settings file wins. Damage must not stop the file's cameras."""
    added = Added(settings.data_dir)

    def more(kind: Kind, model: type[CameraSettings | NotifierSettings]) -> list[Any]:
        filed = getattr(settings, kind)
        names, entries = {each.name for each in filed}, added.of(kind).items()
        return filed + [model(name=n, **v).as_added() for n, v in entries if n not in names]

    try:
        both = {"cameras": more("cameras", CameraSettings)}
        return settings.model_copy(update=both | {"notifiers": more("notifiers", NotifierSettings)})
    except (InputError, ValidationError, AttributeError, TypeError):
        damage = InputError(added.path, "it is damaged")
    except OSError as error:
        damage = InputError(added.path, error)
    settings = settings.model_copy()
    settings._damage = damage
    return settings
