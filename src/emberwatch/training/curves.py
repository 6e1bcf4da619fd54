"""A run's history as a picture."""

from pathlib import Path

from matplotlib.figure import Figure


def plot_history(history: list[dict[str, float]], path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = {"Training loss": ("class", "box"), "Val score": ("map50", "map50_95")}
    legends = {"map50": "mAP50", "map50_95": "mAP50-95"}
    for axes, (title, keys) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for key in keys:
            points = {row["epoch"]: row[key] for row in history if key in row}
            axes.plot(list(points), list(points.values()), marker=".", label=legends.get(key, key))
        axes.set(title=title, xlabel="Epoch", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=110)
