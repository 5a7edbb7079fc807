"""A table of numeric columns, with or without a header: a GOLD client's, or states to project."""

from __future__ import annotations

import logging
from collections.abc import Collection
from pathlib import Path

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.layout import IDS, without_unit
from csclust_ros.files.table import read_numeric_table

log = logging.getLogger(__name__)


def read_features(
    path: Path, ignored: Collection[str] = (), chosen: Collection[str] = ()
) -> tuple[list[str], np.ndarray, list[str]]:
    """The names of the columns used, their rows (n, columns), and the names of all columns.

    Without a header they are "1", "2", ... Unless columns are `chosen`, one of ids is left out,
    and so, with a warning, is one that holds only words.
    """
    table = read_numeric_table(path)
    spellings = {name: {name, without_unit(name)} for name in table.columns}
    for name in set(chosen).difference(*spellings.values()):
        raise InputError(f"{path} has no column {name!r}")
    names = [name for name, own in spellings.items() if own.isdisjoint(ignored)]
    if chosen:
        names = [name for name in names if not spellings[name].isdisjoint(chosen)]
    else:
        names = [name for name in names if spellings[name].isdisjoint(IDS)]
    worded = [name for name in names if not table.has_numbers(name) and any(table.cells(name))]
    names = [name for name in names if name not in worded]
    if not names:
        raise InputError(f"{path} has no column of numbers to use")
    rows = table.rows(names)
    if worded:
        log.warning("%s: leaving out the columns with no numbers: %s", path, ", ".join(worded))
    return names, rows, list(table.columns)
