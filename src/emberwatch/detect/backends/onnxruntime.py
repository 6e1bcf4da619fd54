"""ONNX Runtime, which runs everywhere, and on an NVIDIA GPU where its GPU build is installed."""

import hashlib
import os
from pathlib import Path
from typing import Any

import onnxruntime

from emberwatch.detections import Floats, Pixels

_TENSORRT_SIDES = {"min": (32, 32), "opt": (288, 512), "max": (1280, 1280)}


def providers(model: bytes) -> list[tuple[str, dict[str, Any]]]:
    """Best first. ONNX Runtime passes over any whose libraries do not load."""
    available = onnxruntime.get_available_providers()
    wanted: dict[str, dict[str, Any]] = {}
    # TensorRT refuses the unsigned activations that make an INT8 file fast on a CPU.
    if "TensorrtExecutionProvider" in available and b"QuantizeLinear" not in model:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        engines = cache / "emberwatch" / hashlib.sha256(model).hexdigest()[:16]
        engines.mkdir(parents=True, exist_ok=True)
        wanted["TensorrtExecutionProvider"] = {
            "trt_fp16_enable": True,
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(engines),
            # One engine for every shape, as building another would stop all cameras for minutes.
            **{
                f"trt_profile_{bound}_shapes": f"pixels:1x{height}x{width}x3"
                for bound, (height, width) in _TENSORRT_SIDES.items()
            },
        }
    wanted["CUDAExecutionProvider"] = {"cudnn_conv_algo_search": "HEURISTIC"}
    wanted["CPUExecutionProvider"] = {}
    return [pair for pair in wanted.items() if pair[0] in available]


def load(model: bytes, threads: int | None, on: list[Any]) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads or 0
    # Threads that spin between looks would cost a quiet camera more than the looks do.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, on)


class Session:
    def __init__(self, model: bytes, threads: int | None) -> None:
        self._session = load(model, threads, providers(model))
        self.metadata = self._session.get_modelmeta().custom_metadata_map
        self.device = self._session.get_providers()[0].removesuffix("ExecutionProvider")

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        boxes, scores = self._session.run(["boxes", "scores"], {"pixels": pixels[None]})
        return boxes[0], scores[0]
