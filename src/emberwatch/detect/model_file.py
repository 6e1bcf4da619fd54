"""What a model file says about itself: JSON under one metadata key, in ONNX and safetensors."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from emberwatch.errors import InputError

SHIPPED_MODEL = Path(__file__).with_name("ember.onnx")
SHIPPED_CHECKPOINT = SHIPPED_MODEL.with_suffix(".safetensors")
FORMAT_VERSION = 1
_KEY = "emberwatch"


@dataclass(frozen=True)
class ModelInfo:
    network: str
    classes: tuple[str, ...]
    size: int
    thresholds: dict[str, float]
    scores: dict[str, Any] = field(default_factory=dict)


def write_metadata(info: ModelInfo, **more: Any) -> dict[str, str]:
    return {_KEY: json.dumps({"format": FORMAT_VERSION, "info": asdict(info), **more})}


def read_metadata(path: Path, metadata: Mapping[str, str]) -> tuple[ModelInfo, dict[str, Any]]:
    """The model's description, and everything that was stored with it."""
    try:
        stored = json.loads(metadata[_KEY])
        if stored["format"] > FORMAT_VERSION:
            raise InputError(path, f"format {stored['format']} needs a newer Emberwatch")
        return ModelInfo(**stored["info"] | {"classes": tuple(stored["info"]["classes"])}), stored
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(path, "truncated, or not a model that Emberwatch wrote") from None
