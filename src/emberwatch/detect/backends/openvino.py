"""OpenVINO, the faster runtime on x86."""

from collections import Counter
from threading import Lock
from typing import Any

import numpy as np
import openvino
import openvino.opset13

from emberwatch.detections import Floats, Pixels
from emberwatch.parallel import cores

# A graph compiled for one shape runs a quarter faster than one for any shape, but compiling takes
# as long as 200 frames do. So the first two shapes get one (a camera's view and its close-ups),
# and others must earn theirs.
_LOOKS_TO_EARN = 200
_MAX_FIXED_SHAPES = 8

_lock = Lock()
Shape = tuple[int, ...]


class Session:
    device = "CPU"

    def __init__(self, model: bytes, threads: int | None) -> None:
        self._core = openvino.Core()
        self._model = self._core.read_model(model)
        # A model's first layers come in two forms, of which the plain one is the faster here.
        for choice in (op for op in self._model.get_ops() if op.get_type_name() == "If"):
            choice.input(0).replace_source_output(openvino.opset13.constant(False).output(0))
        self._config = {
            "PERFORMANCE_HINT": "LATENCY",
            # BF16, the default where the CPU has it, would round box edges to several pixels.
            "INFERENCE_PRECISION_HINT": "f32",
            # With one thread for each picture, every core may have a picture of its own.
            "INFERENCE_NUM_THREADS": cores() if threads == 1 else threads or 0,
            "NUM_STREAMS": str(cores() if threads == 1 else 1),
            "ENABLE_CPU_PINNING": False,
        }
        self._compiled: dict[Shape | None, tuple[Any, list[Any]]] = {}
        self._looks: Counter[Shape] = Counter()
        known = self._model.has_rt_info("framework")
        self.metadata = self._model.get_rt_info("framework").value if known else {}

    def _graph(self, shape: Shape) -> tuple[Any, list[Any]]:
        """A compiled graph, and its requests that are not in use."""
        self._looks[shape] += 1
        earned = self._looks[shape] > _LOOKS_TO_EARN and len(self._compiled) < _MAX_FIXED_SHAPES
        key = shape if shape in self._compiled or earned or len(self._compiled) < 2 else None
        if key not in self._compiled:
            model = self._model.clone()
            if key:
                model.reshape(list(key))
            self._compiled[key] = self._core.compile_model(model, "CPU", self._config), []
        return self._compiled[key]

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        batch = np.require(pixels[None], requirements=["C", "W"])
        with _lock:
            graph, idle = self._graph(batch.shape)
            if not idle:
                # The bindings deadlock if two threads meet in their first call, which sets them up.
                fresh = graph.create_infer_request()
                fresh.infer(batch, share_inputs=True)
                idle.append(fresh)
            request = idle.pop()
        outputs = request.infer(batch, share_inputs=True)
        idle.append(request)
        return outputs[0][0], outputs[1][0]
