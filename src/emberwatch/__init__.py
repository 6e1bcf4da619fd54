"""An early fire and smoke alarm for existing cameras, on a small CPU."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# These libraries report usage unless told otherwise before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from emberwatch.detect.detector import Detector
    from emberwatch.detections import Detection, Detections
    from emberwatch.errors import EmberwatchError
    from emberwatch.service.api import watch

__all__ = ["Detection", "Detections", "Detector", "EmberwatchError", "watch"]

_HOMES = {
    "Detection": "detections",
    "Detections": "detections",
    "Detector": "detect.detector",
    "EmberwatchError": "errors",
    "watch": "service.api",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only what it runs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
