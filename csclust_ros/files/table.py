"""Delimited text as people save it: any usual separator, a title above the header, empty rows."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from csclust_ros.errors import InputError

MAX_FILE_BYTES = 500_000_000
HEADER_SEARCH_LINES = 50
DELIMITERS = ",;\t| "


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    columns: dict[str, list[str]]
    lines: list[int]  # of each row in the file
    delimiter: str

    def refuse(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path} line {self.lines[row]}: {cause}")

    def numbers(self, name: str) -> np.ndarray:
        cells = self.columns[name]
        with_comma = next((row for row, cell in enumerate(cells) if "," in cell), None)
        if with_comma is not None:
            cells = self._with_decimal_points(name, with_comma)
        numbers = np.fromiter(map(_number, cells), float, len(cells))
        for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
            cell = self.columns[name][row].strip()
            cause = f"= {cell[:40]!r}, but it must be a finite number" if cell else "is missing"
            raise self.refuse(int(row), f"{name} {cause}")
        return numbers

    def _with_decimal_points(self, name: str, first: int) -> list[str]:
        cells = self.columns[name]
        # 1,234 is a thousand or a fraction: only the file's other numbers can say which.
        only_thousands = all(_may_be_thousands(cell) for cell in cells if "," in cell)
        if any("." in cell for cell in cells) or (only_thousands and self.delimiter != ";"):
            raise self.refuse(
                first,
                f"the comma in {name} = {cells[first][:40]!r} is ambiguous: "
                "write numbers with a decimal point and no thousands separator",
            )
        return [cell.replace(",", ".") for cell in cells]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it with that encoding") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_table(path: Path, required: Collection[str], optional: Collection[str]) -> Table:
    """The named columns, whatever their letter case. Others are ignored."""
    text = io.StringIO(read_text(path))
    skipped, delimiter, header = _find_header(path, text, required)
    return _read_rows(path, text, skipped, delimiter, header, (*required, *optional))


def read_numeric_table(path: Path) -> Table:
    """Every column. Without a header they are named "1", "2", ..."""
    text = io.StringIO(read_text(path))
    line = text.readline().strip()
    delimiter = next((d for d in ";\t|, " if d in line), ",")
    header = [c.strip().lower() for c in next(csv.reader([line], delimiter=delimiter))]
    if not header:
        raise InputError(f"{path} has no rows")
    if named := not all(math.isfinite(_number(cell)) for cell in header):
        return _read_rows(path, text, named, delimiter, header, header)
    text.seek(0)
    header = [str(number + 1) for number in range(len(header))]
    return _read_rows(path, text, 0, delimiter, header, header)


def _read_rows(
    path: Path,
    text: io.StringIO,
    skipped: int,
    delimiter: str,
    header: list[str],
    names: Collection[str],
) -> Table:
    wanted = {name: header.index(name) for name in names if name in header}
    for name in wanted:
        if header.count(name) > 1:
            raise InputError(f"{path} line {skipped}: the column {name} appears twice")
    table = Table(path, {name: [] for name in wanted}, [], delimiter)
    places = [(table.columns[name], place) for name, place in wanted.items()]
    width, needed = 1 + max(i for i, name in enumerate(header) if name), 1 + max(wanted.values())
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if not "".join(cells).strip():
                continue
            table.lines.append(skipped + reader.line_num)
            if len(cells) < needed or (len(cells) > width and "".join(cells[width:]).strip()):
                raise table.refuse(-1, f"has {len(cells)} values, but the header has {width}")
            for column, place in places:
                column.append(cells[place])
    except csv.Error as error:
        raise InputError(f"{path} line {skipped + reader.line_num}: {error}") from None
    if not table.lines:
        raise InputError(f"{path} has a header but no rows")
    return table


def _find_header(
    path: Path, text: io.StringIO, required: Collection[str]
) -> tuple[int, str, list[str]]:
    """Read up to and including the header. Returns its line, the delimiter and the names."""
    for number, line in enumerate(islice(text, HEADER_SEARCH_LINES), 1):
        for delimiter in DELIMITERS:
            if delimiter == " " and any(other in line for other in DELIMITERS[:-1]):
                break
            start = line[: csv.field_size_limit() - 1].replace("\0", "")
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            # A title may mention x and y, but it is seldom followed by a row of as many numbers.
            if set(required) <= set(header) and (delimiter != " " or _numbers_follow(text, header)):
                return number, delimiter, header
    raise InputError(f"{path} has no header row with the columns {' and '.join(required)}")


def _numbers_follow(text: io.StringIO, header: list[str]) -> bool:
    start, cells = text.tell(), text.readline().split()
    text.seek(start)
    return len(cells) == sum(map(bool, header)) and any(math.isfinite(_number(c)) for c in cells)


def _number(cell: str) -> float:
    try:
        return float(cell.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def _may_be_thousands(cell: str) -> bool:
    whole, _, rest = cell.strip().lstrip("+-").partition(",")
    return len(rest) == 3 and 1 <= len(whole) <= 3 and whole != "0"
