"""Delimited text as people save it: any usual separator, a title above the header, empty rows."""

from __future__ import annotations

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path
from typing import TextIO

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.cells import JOINT, has_fraction, has_number, parse_numbers
from csclust_ros.files.layout import Layout, blank_if_comment, named_layout, numeric_layout
from csclust_ros.files.text import MAX_FILE_BYTES, open_text

MAX_MAGNITUDE = 1e100  # sums of squares must stay finite
MAX_COLUMNS = 10_000
MAX_LINE_CHARACTERS = 1_000_000
SAMPLE_LINES = 200  # in which the header is sought
BLOCK_ROWS = 256  # more would outlive the processor's cache, and wake the garbage collector
TEXT_COLUMNS = {"id", "skills"}
_TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, list[str]]  # each as blocks of cells, which are joined by JOINT
    lines: np.ndarray  # (rows,) of each row in the file
    delimiter: str
    others: tuple[str, ...] = ()  # the header's names that were not read

    def refuse(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path} line {self.lines[row]}: {cause}")

    def cells(self, name: str) -> Iterator[str]:
        blocks = self.columns[name]
        return map(str.strip, chain.from_iterable(block.split(JOINT) for block in blocks))

    def distinct(self, name: str) -> tuple[list[str], np.ndarray]:
        """The column's values in the order of their first rows, and each row's index into them."""
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, self.cells(name)), np.int64, len(self.lines))
        return list(index), codes

    def has_numbers(self, name: str) -> bool:
        return any(map(has_number, self.columns[name]))

    def numbers(
        self, name: str, limit: float = MAX_MAGNITUDE, optional: np.ndarray | bool = False
    ) -> np.ndarray:
        """In the `optional` rows, whatever is no number is NaN."""
        numbers = np.concatenate([parse_numbers(block) for block in self.columns[name]])
        for row in np.flatnonzero(~((np.abs(numbers) <= limit) | optional))[:1].tolist():
            cell = next(islice(self.cells(name), row, None))
            if not cell:
                raise self.refuse(row, f"{_label(name)} is missing")
            wanted = f"from {-limit:g} to {limit:g}" if np.isfinite(numbers[row]) else ""
            raise self._refuse_cell(name, row, cell, f"but it must be {wanted or _wanted(cell)}")
        self._check_marks(name)
        return numbers

    def rows(self, names: Sequence[str], limit: float = MAX_MAGNITUDE) -> np.ndarray:
        """The numbers (rows, names) of several columns."""
        rows = np.empty((len(self.lines), len(names)))
        for place, name in enumerate(names):
            rows[:, place] = self.numbers(name, limit)
        return rows

    def _check_marks(self, name: str) -> None:
        """1,234 is a thousand or a fraction: only the file's other numbers can say which."""
        marks = [mark for mark in ",." if any(mark in block for block in self.columns[name])]
        if marks == [","]:
            clear = self._decimal_commas or (self.delimiter == ";" and not self._decimal_points)
        elif marks == ["."]:
            clear = not self._decimal_commas or self._shows_fraction(".", [name])
        else:
            clear = not marks
        if not clear:
            row, cell = next(pair for pair in enumerate(self.cells(name)) if marks[0] in pair[1])
            advice = "write all numbers with a decimal point and no thousands separator"
            raise self._refuse_cell(name, row, cell, f"which is ambiguous: {advice}")

    @cached_property
    def _decimal_commas(self) -> bool:
        return self._shows_fraction(",", self.columns.keys() - TEXT_COLUMNS)

    @cached_property
    def _decimal_points(self) -> bool:
        return self._shows_fraction(".", self.columns.keys() - TEXT_COLUMNS)

    def _shows_fraction(self, mark: str, names: Iterable[str]) -> bool:
        return any(has_fraction(block, mark) for name in names for block in self.columns[name])

    def _refuse_cell(self, name: str, row: int, cell: str, cause: str) -> InputError:
        return self.refuse(row, f"{_label(name)} = {cell[:40]!r}, {cause}")


def read_table(
    path: Path,
    required: Collection[str],
    optional: Collection[str],
    *,
    instead: Sequence[Collection[str]] = (),
    aliases: Mapping[str, str] | None = None,
    limit: int = MAX_FILE_BYTES,
    remarks: Collection[str] = (),
) -> Table:
    """The named columns, whatever their letter case. Others are ignored.

    Each of `instead` may stand in for `required`, and `aliases` maps other spellings to the names.
    A row may end before the last column if that is one of the `remarks`.
    """
    choices = (required, *instead)
    wanted = ", or ".join(" and ".join(names) for names in choices)
    return _read(
        path,
        lambda lines: named_layout(lines, choices, optional, aliases or {}, remarks),
        f"header row with the columns {wanted}",
        limit,
    )


def read_numeric_table(path: Path) -> Table:
    """Every column. Those without a header are named by their place: "1", "2", ..."""
    return _read(path, numeric_layout, "rows of numbers", MAX_FILE_BYTES)


def _read(path: Path, find: Callable[[list[str]], Layout | None], sought: str, limit: int) -> Table:
    with open_text(path, limit) as text:
        lines = _bounded_lines(path, text)
        sample = list(islice(lines, SAMPLE_LINES))
        if not any(map(str.strip, sample)) and len(sample) < SAMPLE_LINES:
            raise InputError(f"{path} is empty")
        affordable = np.searchsorted(np.cumsum(list(map(len, sample))), MAX_LINE_CHARACTERS)
        if (layout := find(sample[: affordable + 2])) is None:
            raise InputError(f"{path} has no {sought}")
        if len(layout.places) > MAX_COLUMNS:
            raise InputError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns")
        ((commonest, times),) = Counter(name for name, _ in layout.places).most_common(1)
        if times > 1:
            raise InputError(f"{path} line {layout.skipped}: the column {commonest} appears twice")
        rows: Iterator[str] = map(blank_if_comment, chain(sample[layout.skipped :], lines))
        if layout.delimiter == " ":
            rows = (line.replace("\t", " ") for line in rows)
        return _read_rows(path, rows, layout)


def _bounded_lines(path: Path, text: TextIO) -> Iterator[str]:
    def batches() -> Iterator[list[str]]:
        while batch := text.readlines(MAX_LINE_CHARACTERS // 10):
            if len(batch[-1]) > MAX_LINE_CHARACTERS:  # a line that long ends its batch
                raise InputError(f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters")
            yield batch

    return chain.from_iterable(batches())


def _read_rows(path: Path, text: Iterable[str], layout: Layout) -> Table:
    columns: dict[str, list[str]] = {name: [] for name, _ in layout.places}
    lines, last = [], []
    for rows, numbers in _blocks(path, text, layout):
        cells, last = list(zip(*rows, strict=False)), rows[-1]
        for name, place in layout.places:
            columns[name].append(JOINT.join(cells[place]))
        lines.append(numbers)
    if not lines:
        raise InputError(f"{path} has a header but no rows")
    table = Table(path, columns, np.concatenate(lines), layout.delimiter, layout.others)
    if _TOTAL.fullmatch(next(filter(str.strip, last))):
        raise table.refuse(-1, "this is a row of totals: remove it")
    return table


def _blocks(
    path: Path, text: Iterable[str], layout: Layout
) -> Iterator[tuple[list[list[str]], np.ndarray]]:
    """The rows that are not empty, some at a time, with their lines."""
    reader = csv.reader(text, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    first = itemgetter(0)
    while True:
        above = reader.line_num
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, BLOCK_ROWS))
        except csv.Error as error:
            line = layout.skipped + above + 1 + _heights(rows).sum()
            raise InputError(f"{path} line {line}: a quote is out of place ({error})") from None
        if not rows:
            return
        heights = _heights(rows) if reader.line_num - above > len(rows) else np.ones(len(rows), int)
        lines = layout.skipped + above + 1 + heights.cumsum() - heights
        if set(map(len, rows)) != {layout.width} or not all(map(str.strip, map(first, rows))):
            kept = [row for row, cells in enumerate(rows) if "".join(cells).strip()]
            rows, lines = [rows[row] for row in kept], lines[kept]
            if (last := layout.width - 1) in layout.optional_places:
                rows = [cells + [""] * (len(cells) == last) for cells in rows]
            _check_widths(path, rows, lines, layout)
        if rows:
            yield rows, lines


def _check_widths(path: Path, rows: list[list[str]], lines: np.ndarray, layout: Layout) -> None:
    width, needed = layout.width, 1 + max(place for _, place in layout.places)
    # A row may leave out a remark at its end. If it lacks a number, others may have moved left.
    for place in range(needed, width) if min(map(len, rows), default=width) < width else ():
        if any(has_number(cells[place]) for cells in rows if place < len(cells)):
            needed = place + 1
    for row, cells in enumerate(rows):
        if len(cells) < needed or "".join(cells[width:]).strip():
            raise InputError(
                f"{path} line {lines[row]}: has {len(cells)} values, but the table has {width} "
                f"columns: {layout.delimiter.join(cells)[:40]!r}"
            )


def _heights(rows: list[list[str]]) -> np.ndarray:
    """The lines that each row takes: a quoted cell may hold several."""
    return np.array([1 + "".join(cells).count("\n") for cells in rows], int)


def _label(name: str) -> str:
    return f"column {name}" if name.isdigit() else name


def _wanted(cell: str) -> str:
    grouped = has_number(cell) and any(map(str.isdigit, cell)) and "e" not in cell.lower()
    return "a number with no thousands separator" if grouped else "a finite number"
