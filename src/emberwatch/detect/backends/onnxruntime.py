"""ONNX Runtime, which runs everywhere."""

import onnxruntime

from emberwatch.detections import Floats, Pixels


class Session:
    def __init__(self, model: bytes, threads: int | None) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = threads or 0
        # Threads that spin between looks would cost a quiet camera more than the looks do.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.metadata = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        boxes, scores = self._session.run(["boxes", "scores"], {"pixels": pixels[None]})
        return boxes[0], scores[0]
