"""An ablation's figures as Markdown and CSV."""

import csv
from pathlib import Path
from statistics import mean, stdev

from emberwatch.training.experiments.grids import Grid

Figures = dict[str, float | None]
"""One network's results for one seed, by column."""


def _values(seeds: list[Figures], column: str) -> list[float]:
    return [value for figures in seeds if (value := figures.get(column)) is not None]


def _cell(values: list[float], column: str) -> str:
    if not values:
        return "-"
    counts = column.endswith(("TP", "FP", "FN", "FPS"))
    digits = 0 if counts else 2 if column.endswith((")", "frame")) else 3
    spread = f" ± {stdev(values):.{digits}f}" if len(set(values)) > 1 else ""
    return f"{mean(values):.{digits}f}{spread}"


def markdown(grid: Grid, results: dict[str, list[Figures]], classes: tuple[str, ...]) -> str:
    lines = []
    for table in grid.tables:
        spelled = (c.replace("{class}", name) for name in classes for c in table.columns)
        columns = sorted(dict.fromkeys(spelled), key=lambda column: column in table.columns)
        rows = [["Network", "Seeds", *columns], ["---"] * (len(columns) + 2)]
        for network in table.networks:
            seeds = results[network]
            cells = [_cell(_values(seeds, column), column) for column in columns]
            rows.append([f"`{network}`", str(len(seeds) or "not run"), *cells])
        escaped = ([cell.replace("|", r"\|") for cell in row] for row in rows)
        lines += [f"## {table.title}", "", *(f"| {' | '.join(row)} |" for row in escaped), ""]
    return "\n".join(lines)


def write_csv(results: dict[str, list[Figures]], path: Path) -> None:
    """Every figure, with a row for each network and seed."""
    rows = [{"network": name} | row for name, seeds in results.items() for row in seeds or [{}]]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        # Class names are users' text, which a spreadsheet must not take for a formula.
        writer.writerow("'" * column.startswith(tuple("=+-@")) + column for column in columns)
        writer.writerows([row.get(column) for column in columns] for row in rows)
