"""A benchmark's inputs and its results."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from csclust_ros.errors import InputError

COMPARISONS = {">=": operator.ge, "<=": operator.le}
ISOLATION = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": "88"}
TABLE_HEAD = "| What | Measured | Target | Met | Scalars |\n|---|---|---|---|---|"


@dataclass(frozen=True, slots=True)
class Figure:
    what: str
    value: float
    target: str = ""  # such as ">= 0.99"
    megascalars: float | None = None

    @property
    def met(self) -> bool:
        comparison, bound = self.target.split()
        return bool(COMPARISONS[comparison](self.value, float(bound)))

    def table_row(self) -> str:
        verdict = ("yes" if self.met else "**no**") if self.target else ""
        traffic = "" if self.megascalars is None else f"{self.megascalars:.3g}M"
        return f"| {self.what} | {self.value:.4g} | {self.target} | {verdict} | {traffic} |"


class Spread(NamedTuple):
    mean: float
    deviation: float = np.nan  # the sample's standard deviation, if there is one

    @classmethod
    def of(cls, values: np.ndarray) -> Spread:
        return cls(float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else np.nan)


Cell = str | float | Spread


@dataclass(frozen=True, slots=True)
class Table:
    name: str  # of its file
    caption: str  # empty for a table that is too long to print, and goes to its file only
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True, slots=True)
class Curve:
    name: str
    points: Sequence[tuple[float, Spread]]
    family: str  # curves of a family have one colour
    published: bool = False


@dataclass(frozen=True, slots=True)
class Panel:
    across: str
    up: str
    curves: Sequence[Curve]
    logarithmic: str = ""  # "x", "y" or both
    limits: tuple[float, float] | None = None  # of the vertical axis


@dataclass(frozen=True, slots=True)
class Plot:
    name: str  # of its file
    title: str
    panels: Sequence[Panel]


Result = Figure | Table | Plot | str  # text is a remark, such as why a row is missing


@dataclass(frozen=True, slots=True)
class Bench:
    first_seed: int
    quick: bool = False
    data: Path | None = None

    def seeds(self, scenes: int) -> range:
        return range(
            self.first_seed, self.first_seed + (-(-scenes // 10) if self.quick else scenes)
        )

    def mean(self, scenes: int, measure: Callable[[int], tuple[float, ...]]) -> list[float]:
        """The means of what `measure` returns for each seed."""
        return self.each(scenes, measure).mean(axis=0).tolist()

    def each(self, scenes: int, measure: Callable[[int], Iterable[float]]) -> np.ndarray:
        """A row for each seed, of what `measure` returns."""
        seeds = tqdm(self.seeds(scenes), leave=False, disable=None)
        return np.array([list(measure(seed)) for seed in seeds], float)

    def file(self, name: str) -> Path:
        if self.data is None:
            raise InputError(f"this part needs --data, a folder with {name}")
        return self.data / name
