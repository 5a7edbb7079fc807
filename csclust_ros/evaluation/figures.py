"""A benchmark's inputs and its results."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True, slots=True)
class Bench:
    first_seed: int
    quick: bool = False
    data: Path | None = None
    baseline: Path | None = None

    def seeds(self, scenes: int) -> range:
        return range(
            self.first_seed, self.first_seed + (-(-scenes // 10) if self.quick else scenes)
        )

    def mean(self, scenes: int, measure: Callable[[int], tuple[float, ...]]) -> list[float]:
        """The means of what `measure` returns for each seed."""
        seeds = tqdm(self.seeds(scenes), leave=False, disable=None)
        return np.mean([measure(seed) for seed in seeds], axis=0).tolist()

    def file(self, name: str) -> Path:
        if self.data is None:
            raise InputError(f"this part needs --data, a folder with {name}")
        return self.data / name
