"""Numbers as people write them, in a column's cells."""

from __future__ import annotations

import math
import re

import numpy as np

JOINT = "\0"  # between the cells of a block, which takes a fraction of the memory of a list
_DIGITS = r"[+\-\N{MINUS SIGN}]?[.,]?\d[\d.,\s]*(?:[eE][+-]?\d+\s*)?"
_NUMBER = re.compile(rf"(?<![^\0])\s*(?:{_DIGITS}|[+-]?(?i:nan|inf|infinity)\s*)(?![^\0])")
# 1,234 may be a thousand, and so may 1.234. Any other digits round a mark make it a decimal one.
_FRACTION = (
    r"(?<![^\0])\s*\W?(?![1-9]\d?\d?[.,]\d\d\d\s*(?![^\0]))\d*[{}]\d+(?:[eE].\d+)?\s*(?![^\0])"
)


def has_number(block: str) -> bool:
    """Whether any cell is meant as a number, though perhaps not a usable one."""
    return _NUMBER.search(block) is not None


def has_fraction(block: str, mark: str) -> bool:
    """Whether a cell shows that `mark` is the decimal mark."""
    return mark in block and re.search(_FRACTION.format(mark), block) is not None


def parse_numbers(block: str) -> np.ndarray:
    """NaN for a cell that is no number. A comma is a decimal mark."""
    # Python would read 1_2 as twelve.
    plain = block.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "?")
    cells = plain.split(JOINT)
    try:
        return np.array(cells, float)
    except ValueError:
        return np.array([_number(cell) for cell in cells])


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan
