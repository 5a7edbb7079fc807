"""The rows of assignments.csv."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np

from csclust_ros.files.geography import Geography
from csclust_ros.files.projection import Projection
from csclust_ros.files.spaces import Space
from csclust_ros.simulation.playback import RoundResult

COLUMNS = ("round", "id", "x", "y", "coalition", "centre_x", "centre_y")
BLOCK_ROWS = 20_000
DEGREE_DECIMALS = 9  # a tenth of a millimetre
# With apostrophes before it too, so that the one we add can be told from an id's own.
_FORMULA = re.compile(r"'*([=@\uff1d\uff20\uff0b\uff0d]|[+-](?![0-9]+(\.[0-9]+)?\Z))")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


class Assignments:
    """Formats rows itself, since csv.writer would spell a centre out again for every member."""

    def __init__(self, names: Sequence[str], space: Space, with_tasks: bool) -> None:
        self._ids, self._space = np.array([_cell(name) for name in names], object), space
        self._with_tasks = with_tasks

    @property
    def header(self) -> str:
        states = self._space.columns if isinstance(self._space, Projection) else ()
        further = [f"{kind}_{name}" for kind in ("state", "centre_state") for name in states]
        return ",".join(map(_cell, (*COLUMNS, *further, *["task"] * self._with_tasks))) + "\n"

    def blocks(self, number: int, result: RoundResult) -> Iterator[str]:
        """The round's lines, some at a time."""
        for start in range(0, len(result.frame.rows), BLOCK_ROWS):
            columns = self._columns(result, slice(start, start + BLOCK_ROWS))
            yield "\n".join(map(",".join, zip(repeat(str(number)), *columns))) + "\n"

    def _columns(self, result: RoundResult, rows: slice) -> list[Iterable[str]]:
        frame, decided, space = result.frame, result.decisions, self._space
        states = (frame.points if frame.states is None else frame.states)[rows]
        distinct, chosen = np.unique(decided.centre[rows] @ (1, 1j), return_inverse=True)
        points, centres = frame.points[rows], np.c_[distinct.real, distinct.imag]
        further: list[Iterable[str]] = []
        if isinstance(space, Geography):
            points, centres = states, space.from_plane(centres).round(DEGREE_DECIMALS)
        elif space:
            further = [*_spelt(states), _picked(space.from_plane(centres), chosen)]
        if self._with_tasks:
            further.append(map(_cell, decided.tasks[rows]))
        ids, coalitions = self._ids[frame.rows[rows]], map(str, decided.coalition[rows].tolist())
        return [ids, *_spelt(points), coalitions, _picked(centres, chosen), *further]


def original_id(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(text: str) -> str:
    # The apostrophe stops a spreadsheet from running the text as a formula.
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _spelt(numbers: np.ndarray) -> list[Iterable[str]]:
    return [map(repr, column) for column in numbers.T.tolist()]


def _picked(numbers: np.ndarray, chosen: np.ndarray) -> Iterable[str]:
    """The `chosen` rows of `numbers`, each as the text of all its cells."""
    return np.array([",".join(map(repr, row)) for row in numbers.tolist()], object)[chosen]
