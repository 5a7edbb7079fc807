"""The colours of coalitions, in pictures and on the page."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

# Tableau's colours less its grey, then as many again that differ from those in hue or lightness
_CODES = [
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2"),
    *("#bcbd22", "#17becf", "#1b2a78", "#f2b701", "#00695c", "#ad1457", "#7fa8e8"),
    *("#6a1b9a", "#7ccf6b", "#ff8f80", "#5f6b12", "#c49c74", "#546e7a"),
]
PALETTE = np.array([list(bytes.fromhex(code[1:])) for code in _CODES]) / 255


def colours(ids: np.ndarray, tasks: Sequence[tuple] = ()) -> np.ndarray:
    """RGB (..., 3). An id has the same colour in every round and picture, and -1 is grey.

    Coalitions' ids are made to differ in colour. Those of `tasks`, given with the id first, follow
    from their names, so tasks take the colours in turn.
    """
    return np.where(np.expand_dims(ids, -1) < 0, 0.7, PALETTE[shade_numbers(ids, tasks)])


def shade_numbers(ids: np.ndarray, tasks: Sequence[tuple] = ()) -> np.ndarray:
    numbers = ids
    for turn, task in enumerate(tasks):
        numbers = np.where(ids == task[0], turn, numbers)
    return numbers % len(PALETTE)
