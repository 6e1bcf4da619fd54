"""Several captioned pictures on one sheet."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from emberwatch.detections import Pixels


def save_sheet(
    tiles: Sequence[tuple[str, Pixels]], path: Path, title: str, columns: int, inches: float = 3.2
) -> None:
    rows = max(1, math.ceil(len(tiles) / columns))
    tallest = min(1.0, max((len(pixels) / pixels.shape[1] for _, pixels in tiles), default=0))
    height = (inches * tallest + 0.3) * rows + 0.4
    figure = Figure(figsize=(inches * columns, height), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for slot, (caption, pixels) in enumerate(tiles, start=1):
        axes = figure.add_subplot(rows, columns, slot)
        axes.imshow(pixels)
        axes.set_title(caption, fontsize=9, parse_math=False)
        axes.set_axis_off()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
