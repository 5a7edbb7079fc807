"""A column of times: numbers, or dates as people write them."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.cells import has_number
from csclust_ros.files.table import Table

MAX_DATE_LENGTH = 80
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_DATE_LIKE = re.compile(r"\d:\d\d|\d{4}([-/.])\d\d?\1\d|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d|\dT\d")


def read_times(table: Table, name: str, only_order: bool) -> np.ndarray:
    """The column's numbers (rows,), or its dates as seconds from the first."""
    first = next(table.cells(name))
    if not first or (has_number(first) and first.count(".") < 2):
        return table.numbers(name)
    cells, codes = table.distinct(name)
    column = _Column(table, name, cells, codes)
    parts = [_YEAR_LAST.match(cell) for cell in cells]
    if not any(parts):
        return column.seconds(cells)[codes]
    day_first = any(p and (p[2] == "." or int(p[1]) > 12) for p in parts)
    month_first = any(p and int(p[3]) > 12 for p in parts)
    orders = [day_first] if day_first or month_first else [True, False]
    times = [column.seconds([_year_first(cell, order) for cell in cells]) for order in orders]
    compared = [np.unique(own, return_inverse=True)[1] for own in times] if only_order else times
    for index in np.flatnonzero(compared[0] != compared[-1])[:1]:
        raise column.refuse(index, "which may be day or month first: write it as 2024-01-31")
    return times[0][codes]


class _Column:
    def __init__(self, table: Table, name: str, cells: list[str], codes: np.ndarray) -> None:
        self._table, self._name, self._cells, self._codes = table, name, cells, codes

    def refuse(self, index: int, cause: str) -> InputError:
        row, cell = int((self._codes == index).argmax()), self._cells[index]
        described = f"= {cell[:40]!r}, {cause}" if cell else "is missing"
        return self._table.refuse(row, f"{self._name} {described}")

    def seconds(self, texts: list[str]) -> np.ndarray:
        """Of the moments that the column's distinct cells stand for, given as `texts`."""
        ticks, zoned = [], None
        for index, text in enumerate(texts):
            if (moment := _moment(text)) is None:
                wanted = "a date such as 2024-01-31 09:30:00, with any time zone as +01:00"
                raise self.refuse(index, f"but all must be numbers, or all {wanted}")
            zoned = bool(moment.tzinfo) if zoned is None else zoned
            if zoned != bool(moment.tzinfo):
                raise self.refuse(index, "but all dates must have a time zone, or none")
            epoch = _EPOCH.replace(tzinfo=timezone.utc) if zoned else _EPOCH
            ticks.append((moment - epoch) // _MICROSECOND)
        return (np.array(ticks) - min(ticks)) / 1e6


def _year_first(cell: str, day_first: bool) -> str:
    if not (parts := _YEAR_LAST.match(cell)):
        return cell
    day, month = (parts[1], parts[3]) if day_first else (parts[3], parts[1])
    year = parts[4] if len(parts[4]) == 4 else f"20{parts[4]}"
    return f"{year}-{month:0>2}-{day:0>2}{cell[parts.end() :]}"


def _moment(text: str) -> datetime | None:
    if len(text) > MAX_DATE_LENGTH or not _DATE_LIKE.search(text):  # dateutil takes even "5 m"
        return None
    with suppress(ValueError):  # this is a hundred times quicker, where it works
        return datetime.fromisoformat(text.replace("/", "-").replace("Z", "+00:00"))
    if re.match(r"\d{4}\D(1[3-9]|[2-9]\d)", text):  # dateutil would swap the month and the day
        return None
    from dateutil import parser  # type: ignore[import-untyped,unused-ignore]

    with suppress(ValueError, OverflowError, Warning), warnings.catch_warnings():
        warnings.simplefilter("error")  # of a time zone's name that it does not know
        moment = parser.parse(text, default=_EPOCH)
        moment.utcoffset()  # raises if it is more than a day
        return moment
    return None
