"""Tables of positions that could mean two things, refused with the option that settles it."""

from __future__ import annotations

import re

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.cells import has_fraction, parse_numbers
from csclust_ros.files.layout import CLOCKS, without_unit
from csclust_ros.files.table import Table, read_table

NO_COLUMN = "none"
IN_STEP = 0.7  # the least share of the frames, from its first to its last, that has the mean robot


def refuse_robots_out_of_step(table: Table, robots: np.ndarray, frame: np.ndarray) -> None:
    first, last = np.zeros((2, robots.max() + 1), np.int64)
    first[robots[::-1]], last[robots] = frame[::-1], frame
    all_alone = robots.max() > 0 and frame[-1] + 1 == len(frame)
    if all_alone or len(frame) < IN_STEP * (last - first + 1).sum():
        raise InputError(
            f"{table.path}: its robots report at different times. Sample them with "
            "--every SECONDS, or make a frame of each time with --every 0"
        )


def refuse_hidden_ids(table: Table, times: np.ndarray, time_column: str, is_named: bool) -> None:
    """Without ids every row is a robot, which is wrong if the table is a log of a few.

    `is_named` is whether the user has said which column has the time.
    """
    clocks = [name for name in CLOCKS if name in table.columns and name != time_column]
    others = [name for name in table.others if name and table.others.count(name) == 1]
    if others and table.path.is_file():  # a pipe cannot be read again
        table_of_others = read_table(table.path, others, (), remarks=others)
        columns = {name: table_of_others.distinct(name)[1] for name in others}
        rising = [name for name in others if _may_be_a_clock(table_of_others, name)]
        moments = [np.unique(times, return_inverse=True)[1]] * bool(times.any())
        moments += [table.distinct(name)[1] for name in clocks]
        for name, codes in columns.items():
            is_measured = any(has_fraction(block, ".") for block in table_of_others.columns[name])
            if is_measured or not 0 < codes.max() < len(codes) - 1:
                continue
            whens = moments or [columns[other] for other in rising if other != name]
            once_each = (len(np.unique(when * len(codes) + codes)) == len(codes) for when in whens)
            if any(once_each) or re.search(r"robot|name|id$", without_unit(name)):
                raise InputError(
                    f"{table.path}: the column {name!r} may say which robot a row is of. "
                    f"Give --id-column {name!r}, or --id-column {NO_COLUMN}"
                )
    if time_column not in table.columns and not is_named:
        for name in (name for name in clocks if table.distinct(name)[1].any()):
            raise InputError(
                f"{table.path}: the column {name!r} may divide it into frames. "
                f"Give --time-column {name}, or --time-column {NO_COLUMN}"
            )


def _may_be_a_clock(table: Table, name: str) -> bool:
    """Whether its numbers rise, but not just as a count of the rows."""
    steps = np.diff(np.concatenate([parse_numbers(block) for block in table.columns[name]]))
    return bool((steps >= 0).all() and steps.any() and (steps != 1).any())
