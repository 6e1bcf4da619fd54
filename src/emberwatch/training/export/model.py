"""From a checkpoint to a model file that has been checked against it."""

import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import onnx

from emberwatch.atomic import replacing
from emberwatch.datasets.formats import load_split
from emberwatch.detect.detector import Detector
from emberwatch.detect.model_file import ModelInfo, write_metadata
from emberwatch.detect.resize import fit
from emberwatch.errors import InputError
from emberwatch.evaluation.boxes import MIN_SCORE, tune_and_score
from emberwatch.media.pictures import read_picture
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.export.onnx_graph import to_onnx
from emberwatch.training.export.quantise import quantise

MAX_MAP50_LOSS = 0.015
_CALIBRATION_PICTURES = 256


def export(
    checkpoint: Path,
    data: Sequence[Path],
    target: Path,
    size: int | None = None,
    int8: bool = True,
    backend: str | None = None,
) -> ModelInfo:
    """Write `target`, with thresholds chosen on val. A refused file leaves `target` as it was."""
    if target.suffix != ".onnx":
        raise InputError(target, "a model file's name must end in .onnx")
    saved = Checkpoint.load(checkpoint)
    reference = saved.predictor(size, MIN_SCORE)
    info = replace(saved.info, size=reference.size)
    val = load_split(data, "val", info.classes)
    _, before = tune_and_score(reference, val)
    if before.map50 is None:
        raise InputError(data[0], "`val` has no boxes to check the exported file on")

    model = to_onnx(saved.network())
    if int8:
        train = load_split(data, "train", info.classes)
        chosen = random.Random(0).sample(train, min(len(train), _CALIBRATION_PICTURES))
        model = quantise(model, [fit(read_picture(sample.path), info.size) for sample in chosen])

    with replacing(target) as candidate:
        save_model(model, info, candidate)
        thresholds, after = tune_and_score(
            Detector(candidate, confidence=MIN_SCORE, backend=backend), val
        )
        if before.map50 - (after.map50 or 0) > MAX_MAP50_LOSS:
            raise InputError(
                target,
                f"not written: val mAP50 fell from {before.map50:.3f} to {after.map50:.3f}, "
                f"more than {MAX_MAP50_LOSS}" + "; train for longer, or use --fp32" * int8,
            )
        scores = {"val": asdict(after), "checkpoint_val_map50": before.map50}
        info = replace(info, thresholds=thresholds, scores=scores)
        save_model(model, info, candidate)
    return info


def save_model(model: onnx.ModelProto, info: ModelInfo, path: Path) -> None:
    onnx.helper.set_model_props(model, write_metadata(info))
    with replacing(path) as staged:
        staged.write_bytes(model.SerializeToString())
