"""A part's results as Markdown, and as files."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from csclust_ros.benchmarks.figures import TABLE_HEAD, Cell, Figure, Plot, Result, Spread, Table


def markdown(part: str, results: Iterable[Result], pictures: bool = False) -> Iterator[str]:
    """Lines, each as soon as its result has come."""
    yield f"## {part}"
    in_figures = False
    for result in results:
        if isinstance(result, Figure):
            yield result.table_row() if in_figures else f"\n{TABLE_HEAD}\n{result.table_row()}"
        elif isinstance(result, Table) and result.caption:
            yield f"\n{result.caption}\n\n{_row(result.head)}\n|{'---|' * len(result.head)}"
            yield from map(_row, result.rows)
        elif isinstance(result, Plot) and pictures:
            yield f"\n![{result.title}]({result.name}.png)"
        elif isinstance(result, str):
            yield f"\n{result}"
        else:
            continue
        in_figures = isinstance(result, Figure)
    yield ""


def write(folder: Path, part: str, results: Sequence[Result]) -> None:
    """PART.md with everything, a CSV file for each table, and a PNG file for each plot."""
    from csclust_ros.benchmarks import charts  # matplotlib takes a second to import

    text = "\n".join(markdown(part, results, pictures=True))
    (folder / f"{part}.md").write_text(text, encoding="utf-8")
    if figures := [result for result in results if isinstance(result, Figure)]:
        head = ("What", "Measured", "Target", "Met", "Scalars, M")
        _write_csv(folder, Table(part, "", head, [_cells(figure) for figure in figures]))
        charts.draw_figures(folder / f"{part}.png", part, figures)
    for result in results:
        if isinstance(result, Table):
            _write_csv(folder, result)
        elif isinstance(result, Plot):
            charts.draw_plot(folder / f"{result.name}.png", result)


def _cells(figure: Figure) -> list[Cell]:
    verdict = ("yes" if figure.met else "no") if figure.target else ""
    traffic = "" if figure.megascalars is None else figure.megascalars
    return [figure.what, figure.value, figure.target, verdict, traffic]


def _row(cells: Sequence[Cell]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(cell: Cell) -> str:
    if isinstance(cell, Spread):
        if math.isnan(cell.mean):
            return ""
        places = 3 if abs(cell.mean) < 1 else 2 if abs(cell.mean) < 10 else int(cell.mean < 100)
        return " ± ".join(f"{value:.{places}f}" for value in cell if not math.isnan(value))
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.3g}" if cell < 1000 else f"{cell:.0f}"
    return str(cell)


def _write_csv(folder: Path, table: Table) -> None:
    """A column of spreads becomes two. What was not measured is empty."""
    columns: dict[str, Sequence[Cell]] = {}
    for name, cells in zip(table.head, zip(*table.rows, strict=True), strict=True):
        if any(isinstance(cell, Spread) for cell in cells):
            pairs = [cell if isinstance(cell, Spread) else (cell, "") for cell in cells]
            columns[name], columns[f"{name} (deviation)"] = zip(*pairs, strict=True)
        else:
            columns[name] = cells
    with (folder / f"{table.name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            writer.writerow("" if isinstance(c, float) and math.isnan(c) else c for c in row)
