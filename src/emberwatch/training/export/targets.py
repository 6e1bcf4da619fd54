"""A checkpoint as what another program or an edge board takes, checked against its own boxes."""

import json
import random
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
import yaml
from PIL import Image

from emberwatch.datasets.formats import load_split
from emberwatch.detect.backends import open_session
from emberwatch.detect.model_file import (
    SHIPPED_CHECKPOINT,
    SHIPPED_MODEL,
    ModelInfo,
    write_metadata,
)
from emberwatch.detect.predictor import Backend, check_size
from emberwatch.detect.resize import input_shape
from emberwatch.detections import Floats, Pixels, iou
from emberwatch.errors import EmberwatchError, InputError
from emberwatch.media.pictures import read_picture
from emberwatch.media.scaling import resize
from emberwatch.media.scenes import burning, garden
from emberwatch.nets.network import Network
from emberwatch.training.checkpoint import Checkpoint, torch_backend
from emberwatch.training.export.model import export, save_model
from emberwatch.training.export.onnx_graph import to_fixed_onnx, to_onnx

_FRIGATE_SIDE = 320
"""Frigate looks at square crops round motion, not at whole frames."""
_FRIGATE_LEAST_SCORE = 0.4
_CHECKED_PICTURES, _CHECKED_BOXES, _CALIBRATION_PICTURES = 16, 20, 200
_FLOAT_AGREEMENT, _INT8_AGREEMENT = (0.99, 0.005), (0.85, 0.06)
"""The least mean IoU, and the most mean difference in score."""


@dataclass
class _Order:
    checkpoint: Path
    data: Sequence[Path]
    size: int | None
    info: ModelInfo
    network: Network
    folder: Path
    checks: list[str]

    @property
    def wide(self) -> tuple[int, int]:
        """The shape at which a 16:9 frame is looked at."""
        return input_shape(16, 9, self.info.size)

    def pictures(self, split: str, count: int, shape: tuple[int, int]) -> list[Pixels]:
        if not self.data:
            return [resize(burning(garden(seed), 1 + seed, 1), *shape) for seed in range(4)]
        samples = load_split(self.data, split, self.info.classes)
        chosen = random.Random(0).sample(samples, min(count, len(samples)))
        return [resize(read_picture(sample.path), *shape) for sample in chosen]

    def check(
        self, name: str, backend: Backend, shape: tuple[int, int], limits: tuple[float, float]
    ) -> None:
        """Compare the checkpoint's most confident candidates with the same ones from the file."""
        overlaps, errors, reference = [], [], torch_backend(self.network)
        for pixels in self.pictures("val", _CHECKED_PICTURES, shape):
            (boxes, scores), (their_boxes, their_scores) = reference(pixels), backend(pixels)
            best = np.argsort(-scores.max(axis=1))[:_CHECKED_BOXES]
            overlaps.append(iou(boxes[best], their_boxes[best]).diagonal())
            errors.append(np.abs(scores[best] - their_scores[best]).max(axis=1))
        overlap, error = float(np.mean(overlaps)), float(np.mean(errors))
        verdict = f"boxes overlap the checkpoint's by {overlap:.3f}, scores differ by {error:.3f}"
        if not (overlap >= limits[0] and error <= limits[1]):
            raise InputError(name, f"not written: its {verdict}")
        self.checks.append(f"{name}: {verdict}")

    def write_fixed(self, name: str, shape: tuple[int, int], yolo: bool = False) -> None:
        onnx.save(to_fixed_onnx(self.network, *shape, yolo), self.folder / name)
        session = onnxruntime.InferenceSession(self.folder / name, None, ["CPUExecutionProvider"])
        self.check(name, partial(_run_fixed, session), shape, _FLOAT_AGREEMENT)
        labels = "".join(f"{label}\n" for label in self.info.classes)
        (self.folder / "labels.txt").write_text(labels, encoding="utf-8")

    def check_model_file(self, name: str, limits: tuple[float, float]) -> None:
        self.check(name, open_session(self.folder / name, "onnxruntime", None), self.wide, limits)


def _run_fixed(session: onnxruntime.InferenceSession, pixels: Pixels) -> tuple[Floats, Floats]:
    outputs = session.run(None, {"images": pixels.transpose(2, 0, 1)[None] / np.float32(255)})
    if len(outputs) == 2:
        return outputs[0][0], outputs[1][0]
    centres, sides, scores = np.split(outputs[0][0].T, [2, 4], axis=1)
    return np.hstack([centres - sides / 2, centres + sides / 2]), scores


def _frigate(order: _Order) -> None:
    side, _ = input_shape(1, 1, order.size or _FRIGATE_SIDE)
    order.write_fixed("emberwatch.onnx", (side, side), yolo=True)
    home, classes = "/config/model_cache/emberwatch", list(order.info.classes)
    least = _FRIGATE_LEAST_SCORE
    settings = {
        "detectors": {"onnx": {"type": "onnx"}},
        "model": {
            "model_type": "yolo-generic",
            "width": side,
            "height": side,
            "input_tensor": "nchw",
            "input_dtype": "float",
            "input_pixel_format": "rgb",
            "path": f"{home}/emberwatch.onnx",
            "labelmap_path": f"{home}/labels.txt",
        },
        "objects": {
            "track": classes,
            "filters": {name: {"min_score": least, "threshold": least} for name in classes},
        },
        "review": {"alerts": {"labels": list(classes)}},
    }
    text = f"# Copy this folder to {home}, and merge this into Frigate's settings.\n"
    (order.folder / "frigate.yml").write_text(text + yaml.safe_dump(settings, sort_keys=False))


def _jetson(order: _Order) -> None:
    save_model(to_onnx(order.network), order.info, order.folder / "emberwatch.onnx")
    order.check_model_file("emberwatch.onnx", _FLOAT_AGREEMENT)
    order.write_fixed("trtexec.onnx", order.wide)


def _rk3588(order: _Order) -> None:
    order.write_fixed("emberwatch.onnx", order.wide)
    description = {"shape": order.wide, "metadata": write_metadata(order.info)}
    (order.folder / "emberwatch.json").write_text(json.dumps(description))
    if not order.data:
        order.checks.append("Without --data there are no calibration pictures: convert it as FP16")
        return
    (order.folder / "calibration").mkdir()
    pictures = order.pictures("train", _CALIBRATION_PICTURES, order.wide)
    names = [f"calibration/{number}.png" for number in range(len(pictures))]
    for name, pixels in zip(names, pictures, strict=True):
        Image.fromarray(pixels).save(order.folder / name, compress_level=1)
    (order.folder / "calibration.txt").write_text("".join(f"{name}\n" for name in names))


def _raspberry_pi(order: _Order) -> None:
    target = order.folder / "emberwatch.onnx"
    if order.data:
        export(order.checkpoint, order.data, target, order.size, backend="onnxruntime")
    elif order.checkpoint == SHIPPED_CHECKPOINT:
        save_model(onnx.load(SHIPPED_MODEL), order.info, target)
    else:
        raise EmberwatchError("INT8 is calibrated on a dataset; give --data")
    order.check_model_file(target.name, _INT8_AGREEMENT)


TARGETS: dict[str, Callable[[_Order], None]] = {
    "frigate": _frigate,
    "jetson": _jetson,
    "rk3588": _rk3588,
    "raspberry-pi": _raspberry_pi,
}


def export_for(
    target: str, checkpoint: Path, data: Sequence[Path], folder: Path, size: int | None = None
) -> list[str]:
    """Fill `folder`, and say how each model compares. If one is refused, nothing is written."""
    if folder.suffix == ".onnx" or folder.is_file():
        raise InputError(folder, "with --for, --out is a folder")
    saved = Checkpoint.load(checkpoint)
    info = replace(saved.info, size=check_size(saved.info.size if size is None else size))
    with TemporaryDirectory() as scratch:
        (made := Path(scratch, target)).mkdir()
        order = _Order(checkpoint, data, size, info, saved.network(), made, [])
        TARGETS[target](order)
        shutil.copytree(made, folder, dirs_exist_ok=True)
    return order.checks
