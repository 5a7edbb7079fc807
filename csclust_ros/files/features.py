"""A GOLD client's table: rows of numbers, with or without a header."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from csclust_ros.files.table import read_numeric_table


def read_features(path: Path) -> tuple[list[str], np.ndarray]:
    """The columns' names, which are "1", "2", ... without a header, and rows (n, columns)."""
    table = read_numeric_table(path)
    names = [name for name in table.columns if name != "id"]
    return names, np.stack([table.numbers(name) for name in names], axis=1)
