"""Pictures of an evaluation: PR curves, and a sheet of the worst mistakes."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from emberwatch.detections import Detections
from emberwatch.evaluation.boxes import Curve, Outcome, Scores
from emberwatch.media.drawing import draw
from emberwatch.media.pictures import read_picture
from emberwatch.media.scaling import shrink
from emberwatch.media.sheets import save_sheet

_SHEET_TILES, _TILE_PIXELS = 20, 320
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
    shown = outcome.reported({name: result.threshold for name, result in scores.classes.items()})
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

    tiles = []
    for _, why, reported, outcome in ranked[:_SHEET_TILES]:
        pixels = read_picture(outcome.sample.path)
        tile = shrink(pixels, _TILE_PIXELS)
        scale = len(tile) / len(pixels)
        tile = draw(tile, outcome.truth.scaled(scale, scale), _LABEL_COLOUR, scores=False)
        tile = draw(tile, reported.scaled(scale, scale))
        tiles.append((f"{outcome.sample.path.name[-24:]}: {why}", tile))
    title = "Worst mistakes. Green boxes are labels; boxes with a score are predictions"
    save_sheet(tiles, path, title, columns=5)
