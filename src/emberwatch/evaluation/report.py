"""Pictures of an evaluation: PR curves, and a sheet of the worst mistakes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from emberwatch.detect.resize import resize
from emberwatch.detections import Detections
from emberwatch.evaluation.boxes import Curve, Outcome, Scores
from emberwatch.media.drawing import draw
from emberwatch.media.pictures import read_picture

_SHEET_ROWS, _SHEET_COLUMNS, _TILE_PIXELS = 4, 5, 320
_LABEL_COLOUR = (120, 255, 120)


def plot_curves(outcomes: Sequence[Outcome], scores: Scores, path: Path) -> None:
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    for name, result in scores.classes.items():
        curve = Curve.of(outcomes, outcomes[0].truth.classes.index(name))
        label = f"{name}: AP50 {result.ap50 or 0:.3f}; dot at score {result.threshold:.2f}"
        (line,) = axes.plot(curve.recall, curve.precision, label=label.replace("$", r"\$"))
        axes.plot(result.recall, result.precision, "o", color=line.get_color())
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02), title="At IoU 0.5")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=110)


def _mistakes(outcome: Outcome, scores: Scores) -> tuple[float, str, Detections]:
    """How bad a picture's result is, why, and the boxes that were reported."""
    limits = np.array([scores.classes[label].threshold for label in outcome.found.labels])
    shown = outcome.found.scores >= limits
    reported = outcome.found.select(shown)
    wrong = reported.scores[outcome.matches[shown] < 0]
    missed = len(outcome.truth) - (len(reported) - len(wrong))
    if missed and not len(reported):
        return 3 - float(outcome.found.scores.max(initial=0)), "missed altogether", reported
    if len(wrong) and not len(outcome.truth):
        return 2 + float(wrong.max()), "false alarm", reported
    badness = missed / max(len(outcome.truth), 1) + float(wrong.max(initial=0))
    return badness, f"{missed} missed, {len(wrong)} wrong", reported


def plot_mistakes(outcomes: Sequence[Outcome], scores: Scores, path: Path) -> None:
    """Pictures with a fire and without one take turns, so that neither fills the sheet."""
    ranked = []
    for box_free in (False, True):
        group = [(*_mistakes(o, scores), o) for o in outcomes if (not len(o.truth)) == box_free]
        group.sort(key=lambda row: -row[0])
        ranked += [(place, *row[1:]) for place, row in enumerate(group) if row[0] > 0]
    ranked.sort(key=lambda row: row[0])

    figure = Figure(figsize=(3.2 * _SHEET_COLUMNS, 3.3 * _SHEET_ROWS), layout="constrained")
    figure.suptitle("Worst mistakes. Green boxes are labels; boxes with a score are predictions")
    for slot, (_, why, reported, outcome) in enumerate(ranked[: _SHEET_ROWS * _SHEET_COLUMNS]):
        pixels = read_picture(outcome.sample.path)
        scale = _TILE_PIXELS / max(pixels.shape[:2])
        tile = resize(pixels, *(max(1, round(side * scale)) for side in pixels.shape[1::-1]))
        tile = draw(tile, outcome.truth.scaled(scale, scale), _LABEL_COLOUR, scores=False)
        axes = figure.add_subplot(_SHEET_ROWS, _SHEET_COLUMNS, slot + 1)
        axes.imshow(draw(tile, reported.scaled(scale, scale)))
        axes.set_title(f"{outcome.sample.path.name[-28:]}: {why}", fontsize=9, parse_math=False)
        axes.set_axis_off()
    figure.savefig(path, dpi=100)
