"""An experiment's result as files: CSV, Markdown and, if it has one, a plot."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Plot:
    """A panel for each value of the column `panels`, with a line for each of the columns `lines`."""

    panels: str
    x: str
    lines: Sequence[str]
    y_label: str


@dataclass(frozen=True)
class Result:
    title: str
    rows: list[Row]
    plot: Plot | None = None


def write(result: Result, stem: Path) -> None:
    columns = list(dict.fromkeys(name for row in result.rows for name in row))
    with stem.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(result.rows)
    lines = [columns, ["---"] * len(columns), *([_cell(row.get(name)) for name in columns] for row in result.rows)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    stem.with_suffix(".md").write_text(f"# {result.title}\n\n{table}", "utf-8")
    if result.plot:
        _draw(result.rows, result.plot, stem.with_suffix(".png"))


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def _draw(rows: list[Row], plot: Plot, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = list(dict.fromkeys(row[plot.panels] for row in rows))
    figure = Figure(figsize=(4.6 * len(panels), 3.6), layout="constrained")
    for panel, axes in zip(panels, figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], strict=True):
        for line, marker in zip(plot.lines, "os^vD", strict=False):
            own = [row for row in rows if row[plot.panels] == panel and row[line] is not None]
            axes.plot([row[plot.x] for row in own], [row[line] for row in own], marker=marker, markersize=4, label=line)
        axes.set(title=panel, xlabel=plot.x, ylabel=plot.y_label)
        axes.grid(alpha=0.3)
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(plot.lines), frameon=False)
    figure.savefig(path, dpi=100)
