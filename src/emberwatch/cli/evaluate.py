"""`emberwatch evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from emberwatch.cli.options import Backend, Confidence, Json, SecondLook, Sensitivity, Size
from emberwatch.cli.output import complain, emit, say
from emberwatch.errors import InputError

if TYPE_CHECKING:
    from emberwatch.detect.predictor import Predictor
    from emberwatch.evaluation.boxes import Scores


def evaluate(
    data: Annotated[
        list[Path] | None, Option(help="A YOLO, COCO or VOC dataset. Repeatable.")
    ] = None,
    clips: Annotated[
        Path | None, Option(help="Score alarms instead, on a folder with fire/ and no-fire/.")
    ] = None,
    model: Annotated[
        Path | None,
        Option(
            "--model",
            "--predictions",
            help="A .onnx model, a .safetensors checkpoint or COCO predictions in .json.",
            show_default="the shipped model",
        ),
    ] = None,
    split: Annotated[str, Option(help="Choose on val; report on test.")] = "val",
    size: Size = None,
    confidence: Confidence = None,
    first_category: Annotated[
        int | None, Option(help="The category_id of the dataset's first class, in predictions.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the report.")] = Path("runs/evaluate"),
    sensitivity: Sensitivity = "normal",
    grey: Annotated[bool, Option("--grey", help="Turn clips grey, as under infrared.")] = False,
    condition: Annotated[
        list[str] | None,
        Option(help="Try clips only under this, or `none`. Repeatable.", show_default="all"),
    ] = None,
    second_look: SecondLook = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Score a model, a checkpoint or another detector's predictions against labels."""
    if clips and not data:
        _evaluate_clips(clips, model, size, sensitivity, grey, condition, as_json)
        return
    if clips or not data or grey or condition or sensitivity != "normal":
        raise BadParameter("give --data, or give --clips, which takes --condition and the like")
    from emberwatch.datasets.formats import class_names, load_split, merged_classes
    from emberwatch.evaluation.boxes import USUAL_THRESHOLD, run_predictor, score
    from emberwatch.evaluation.coco import read_predictions
    from emberwatch.evaluation.report import plot_curves, plot_mistakes

    if model and model.suffix.lower() == ".json":
        if len(data) > 1:
            raise BadParameter("predictions are scored against one --data set")
        classes = merged_classes(data)
        samples = load_split(data, split, classes)
        outcomes = read_predictions(model, samples, class_names(data[0]), first_category)
        thresholds = dict.fromkeys(classes, USUAL_THRESHOLD)
    else:
        predictor = _load(model, size, backend, second_look)
        classes, thresholds = predictor.info.classes, predictor.info.thresholds
        if unknown := set(merged_classes(data)) - set(classes):
            if len(unknown) == len(merged_classes(data)):
                raise InputError(data[0], f"none of its classes is one of the model's {classes}")
            complain(f"not scored, as the model does not know them: {', '.join(sorted(unknown))}")
        outcomes = run_predictor(predictor, load_split(data, split, classes))
    if confidence is not None:
        thresholds = dict.fromkeys(classes, confidence)

    scores = score(outcomes, thresholds)
    out.mkdir(parents=True, exist_ok=True)
    (out / "scores.json").write_text(json.dumps(asdict(scores), indent=2))
    plot_curves(outcomes, scores, out / "pr_curves.png")
    plot_mistakes(outcomes, scores, out / "mistakes.png")
    if as_json:
        emit(asdict(scores))
    else:
        _print_scores(scores)
        say(f"Scores, PR curves and the worst mistakes are in {out}")


def _evaluate_clips(
    folder: Path,
    model: Path | None,
    size: int | None,
    level: str,
    grey: bool,
    conditions: list[str] | None,
    as_json: bool,
) -> None:
    from emberwatch.alarm.rules import SENSITIVITIES
    from emberwatch.evaluation.clips import find_clips, score_clips
    from emberwatch.evaluation.conditions import CONDITIONS
    from emberwatch.pipeline.pipeline import Pipeline

    if not set(conditions or ()) <= {*CONDITIONS, "none"}:
        raise BadParameter(f"the conditions are {', '.join(CONDITIONS)} and none")
    names = [name for name in CONDITIONS if (name in conditions if conditions else not grey)]
    clips, pipeline = find_clips(folder), Pipeline(model, size, threads=1)
    for row in score_clips(clips, pipeline, SENSITIVITIES[level], grey, names):
        if as_json:
            emit(asdict(row))
            continue
        text = f"{row.rule}, {row.condition or row.light}: caught {row.caught} of {row.fires}"
        if row.caught:
            text += f" in a median of {row.median_seconds_to_alarm:.1f} s"
        if row.fire_frames_detected is not None:
            text += f", with boxes in {row.fire_frames_detected:.0%} of fire frames"
        calm = f"{row.calm_clips} calm clips of {row.calm_minutes:.1f} minutes"
        say(f"{text}; false alarms: {row.false_alarms}, with {calm}")


def _load(
    model: Path | None, size: int | None, backend: str | None, second_look: bool | None
) -> "Predictor":
    from emberwatch.detect.detector import Detector
    from emberwatch.evaluation.boxes import MIN_SCORE

    if model and model.suffix == ".safetensors":
        from emberwatch.training.checkpoint import Checkpoint

        return Checkpoint.load(model).predictor(size, MIN_SCORE)
    return Detector(
        model, size=size, confidence=MIN_SCORE, backend=backend, second_look=second_look
    )


def _print_scores(scores: "Scores") -> None:
    def shown(value: float | None) -> str:
        return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.3f}"

    say(
        f"{scores.pictures} pictures: mAP50 {shown(scores.map50)}, "
        f"mAP50-95 {shown(scores.map50_95)}; on small boxes {shown(scores.ap50_small)} "
        f"and {shown(scores.ap50_95_small)}"
    )
    headings = "AP50,AP50-95,threshold,precision,recall,F1,TP,FP,FN,AP50 small".split(",")
    say(f"{'class':<8}" + "".join(f"{heading:>{max(len(heading), 5) + 2}}" for heading in headings))
    for name, result in scores.classes.items():
        cells = zip(map(shown, asdict(result).values()), headings, strict=True)
        say(f"{name:<8}" + "".join(f"{cell:>{max(len(head), 5) + 2}}" for cell, head in cells))
    if scores.box_free_flagged is not None:
        say(
            f"{scores.box_free_flagged:.1%} of {scores.box_free_pictures} box-free pictures flagged"
        )
    if scores.box_free_flagged_at_95 is not None:
        say(f"{scores.box_free_flagged_at_95:.1%} at the threshold that finds 95% of the others")
