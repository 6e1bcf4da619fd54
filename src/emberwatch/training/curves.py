"""The histories of runs as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

_PANELS = {
    "class": "Class loss",
    "box": "Box loss",
    "map50": "Val mAP50",
    "map50_95": "Val mAP50-95",
}


def plot_history(runs: dict[str, list[dict[str, float]]], path: Path) -> None:
    figure = Figure(figsize=(11, 7), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(2, 2).flat, _PANELS.items(), strict=True):
        for name, history in runs.items():
            points = {row["epoch"]: row[key] for row in history if key in row}
            axes.plot(list(points), list(points.values()), marker=".", label=name)
        axes.set(title=title, xlabel="Epoch")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=100)
