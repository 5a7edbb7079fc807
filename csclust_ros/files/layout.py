"""Finds a table's separator and header in its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from csclust_ros.files.cells import has_number

DELIMITERS = ";\t|, "  # a comma may be a decimal mark, and a space may be padding
IDS = ("id", "robot_id")
CLOCKS = ("time", "timestamp", "datetime", "date")  # may stand in for t
_COMMENT = re.compile(r"#(\s|\D*$)")  # but #7 may be an id
_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]\Z")


@dataclass(frozen=True, slots=True)
class Layout:
    delimiter: str
    skipped: int  # lines above the first row
    width: int
    places: list[tuple[str, int]]  # the name and the index of each column to read
    others: tuple[str, ...] = ()  # the names of the rest
    optional_places: tuple[int, ...] = ()


def named_layout(
    lines: Sequence[str],
    choices: Sequence[Collection[str]],
    optional: Collection[str],
    aliases: Mapping[str, str],
    remarks: Collection[str],
) -> Layout | None:
    """The first line that has all the names of one of the `choices` is the header."""
    for number, line in enumerate(lines):
        for delimiter in DELIMITERS:
            header = _names(line, delimiter)
            found = _places(header, aliases)
            for required in choices:
                if all(name in found for name in required) and (
                    delimiter != " " or _spaced_row_follows(lines[number + 1 :], header)
                ):
                    names = dict.fromkeys((*required, *optional))
                    places = [(name, place) for name in names for place in found.get(name, ())]
                    read = {place for _, place in places}
                    others = tuple(name for at, name in enumerate(header) if at not in read)
                    spare = tuple(place for name, place in places if name in remarks)
                    return Layout(delimiter, number + 1, len(header), places, others, spare)
    return None


def numeric_layout(lines: Sequence[str]) -> Layout | None:
    """The layout of a table of unknown columns, judged by where its rows have numbers."""
    delimiter, rows, width = _commonest_shape([blank_if_comment(line) for line in lines])
    kinds = [[has_number(cell) for cell in row[:width]] for row in rows]
    counted = [kind for kind in kinds if len(kind) == width and any(kind)]
    if not counted:
        return None
    numeric = [i for i in range(width) if 2 * sum(kind[i] for kind in counted) >= len(counted)]
    found = [sum(kind[i] for i in numeric if i < len(kind)) for kind in kinds]
    first_row = found.index(max(found))
    headers = _headers(lines[: first_row + 1], delimiter)
    fitting = [
        number
        for number, header in enumerate(headers)
        if _is_numbered_header(header) or (not found[number] and _names_all(header, numeric))
    ]
    if fitting:
        # The first after any gap, so that a title is passed over but a row of n/a is not.
        gap = max((number for number in range(fitting[-1]) if not headers[number]), default=-1)
        number = next(number for number in fitting if number > gap)
        # A first column without a name is the index that pandas and R write.
        places = [(name or str(i + 1), i) for i, name in enumerate(headers[number]) if name or i]
        return Layout(delimiter, number + 1, len(headers[number]), places)
    # Without a header only a title is passed over: any other line may be a damaged row.
    skipped = next(i for i, row in enumerate(rows) if any(kinds[i]) or any(row[1:]))
    return Layout(delimiter, skipped, width, [(str(i + 1), i) for i in range(width)])


def blank_if_comment(line: str) -> str:
    return "\n" if line[:1] == "#" and _COMMENT.match(line) else line


def without_unit(name: str) -> str:
    return _UNIT.sub("", name).rstrip()


def _headers(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    """The names that each line would give. Of several comments, only the last may be a header.

    With spaces between its words, it must also name a usual column, or any sentence would do.
    """
    comments = [number for number, line in enumerate(lines) if blank_if_comment(line) != line]
    headers = [_names(line, delimiter) for line in lines]
    for number in comments:
        if delimiter == "\t" and len(headers[number]) == 1:
            headers[number] = _names(lines[number], " ")
        is_usual = {*map(without_unit, headers[number])} & {"x", "y", "t", *IDS, *CLOCKS}
        is_prose = len(comments) > 1 and delimiter not in ",;|" and "\t" not in lines[number]
        if number != comments[-1] or (is_prose and not is_usual):
            headers[number] = []
    return headers


def _commonest_shape(lines: Sequence[str]) -> tuple[str, list[list[str]], int]:
    """The delimiter that parts most of the lines with numbers, the lines' cells and their count."""
    for delimiter in DELIMITERS:
        rows = [_cells(line, delimiter) for line in lines]
        numbered = [row for row in rows if any(map(has_number, row))]
        # Judged from the end, since details of an export may outnumber the rows of a short table.
        widths = Counter(len(row) for row in reversed(numbered[len(numbered) // 2 :]))
        if widths and (width := widths.most_common(1)[0][0]) > 1:
            return delimiter, rows, width
    return ",", [_cells(line, ",") for line in lines], 1


def _names_all(header: list[str], places: list[int]) -> bool:
    return bool(header) and all(i < len(header) and (header[i] or not i) for i in places)


def _is_numbered_header(header: list[str]) -> bool:
    """Such as id,450,500 of a spectrum, or the 0,1,2 that pandas writes."""
    named = header[1:] if header[:1] == [""] else header
    return header[:1] == ["id"] or (len(named) > 2 and named == list(map(str, range(len(named)))))


def _places(header: list[str], aliases: Mapping[str, str]) -> dict[str, list[int]]:
    """A column of exactly some name wins over one with a unit, and that over another spelling."""
    bare = [without_unit(name) for name in header]
    places: dict[str, list[int]] = {}
    for names in ([aliases.get(name, "") for name in bare], bare, header):
        found = defaultdict(list)
        for place, name in enumerate(names):
            found[name].append(place)
        places |= found
    return places


def _spaced_row_follows(lines: Sequence[str], header: list[str]) -> bool:
    """A title may mention x and y, but it is seldom followed by a row of as many numbers."""
    row = next(filter(None, (_cells(blank_if_comment(line), " ") for line in lines)), [])
    return len(row) == len(header) and any(map(has_number, row))


def _names(line: str, delimiter: str) -> list[str]:
    names: list[str] = []
    for cell in _cells(line.lstrip("#").lower(), delimiter):  # numpy writes "# x y"
        if names and delimiter == " " and _UNIT.fullmatch(cell):
            names[-1] += f" {cell}"
        else:
            names.append(cell)
    return names


def _cells(line: str, delimiter: str) -> list[str]:
    """Stripped, and without the empty ones at the end."""
    if line.lower().startswith("sep="):  # Excel's hint
        return []
    line = line.replace("\t", " ") if delimiter == " " else line
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    try:
        cells = [c.strip() for c in next(reader, [])]
    except csv.Error:
        return []
    while cells and not cells[-1]:
        cells.pop()
    return cells
