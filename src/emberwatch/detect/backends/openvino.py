"""OpenVINO, the faster runtime on x86."""

from collections import Counter
from threading import Lock
from typing import Any

import openvino

from emberwatch.detections import Floats, Pixels

# A graph compiled for one shape runs a quarter faster than one for any shape, but compiling takes
# as long as 200 frames do. So the first shape gets one, and others must earn theirs.
_LOOKS_TO_EARN = 200
_MAX_FIXED_SHAPES = 8

Shape = tuple[int, ...]


class Session:
    def __init__(self, model: bytes, threads: int | None) -> None:
        self._core = openvino.Core()
        self._model = self._core.read_model(model)
        self._config = {
            "PERFORMANCE_HINT": "LATENCY",
            # BF16, the default where the CPU has it, would round box edges to several pixels.
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads or 0,
            "ENABLE_CPU_PINNING": False,
        }
        self._lock = Lock()
        self._requests: dict[Shape | None, Any] = {}
        self._looks: Counter[Shape] = Counter()
        known = self._model.has_rt_info("framework")
        self.metadata = self._model.get_rt_info("framework").value if known else {}

    def _request(self, shape: Shape) -> Any:
        self._looks[shape] += 1
        earned = self._looks[shape] > _LOOKS_TO_EARN and len(self._requests) < _MAX_FIXED_SHAPES
        key = shape if shape in self._requests or earned or not self._requests else None
        if key not in self._requests:
            model = self._model.clone()
            if key:
                model.reshape(list(key))
            compiled = self._core.compile_model(model, "CPU", self._config)
            self._requests[key] = compiled.create_infer_request()
        return self._requests[key]

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        batch = pixels[None]
        with self._lock:
            outputs = self._request(batch.shape).infer(batch, share_inputs=True)
        return outputs[0][0], outputs[1][0]
