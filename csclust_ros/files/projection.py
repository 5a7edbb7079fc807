"""A map from states of many dimensions to their two principal components, and its file."""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.documents import checked_json
from csclust_ros.files.table import MAX_MAGNITUDE
from csclust_ros.protocol.arena import Arena

PROJECTION_FORMAT = 1
MAX_DIMENSIONS = 2000
MAX_PROJECTION_BYTES = 2_000_000
MARGIN = 0.05  # of the longer side, for states beyond those that were fitted
ENOUGH_VARIANCE = 0.6
AXES = ("x", "y", "z")


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    columns: tuple[str, ...]
    centre: np.ndarray  # (columns,)
    scaling: np.ndarray  # (columns,) that each is divided by
    components: np.ndarray  # (2, columns), orthonormal
    explained_variance: np.ndarray  # (2,) as parts of the whole
    arena: Arena

    @classmethod
    def fit(cls, columns: Sequence[str], states: np.ndarray, standardise: bool) -> Projection:
        """From typical `states` (n, columns)."""
        if not 2 <= len(columns) <= MAX_DIMENSIONS:
            raise InputError(
                f"a projection needs 2 to {MAX_DIMENSIONS} columns, not {len(columns)}"
            )
        varying = np.ptp(states, axis=0) > 0
        centre, spread = np.where(varying, states.mean(axis=0), states[0]), states.std(axis=0)
        scaling = np.where(varying & (spread > 0) & standardise, spread, 1.0)
        scaled = (states - centre) / scaling
        variances, axes = np.linalg.eigh(scaled.T @ scaled)
        if not variances[-1] > 0:
            raise InputError("a projection needs states that differ, but all are the same")
        components = axes.T[:-3:-1].copy()
        # An axis has no direction of its own, so processors could choose differently.
        components *= np.sign(components[[0, 1], np.abs(components).argmax(axis=1)])[:, None]
        explained = variances[:-3:-1].clip(0) / variances.clip(0).sum()
        arena = Arena.around(scaled @ components.T)
        bounds = np.array(astuple(arena)) + MARGIN * arena.side * np.array([-1, -1, 1, 1])
        arena = Arena(*(float(f"{bound:.4g}") for bound in bounds))
        return cls(tuple(columns), centre, scaling, components, explained, arena)

    @property
    def name(self) -> str:
        """Differs between projections that give different points."""
        numbers = np.r_[self.centre, self.scaling, self.components.ravel()] + 0.0
        return f"pca_{zlib.crc32(repr((self.columns, numbers.tolist())).encode()):08x}"

    @property
    def warning(self) -> str:
        if (kept := self.explained_variance.sum()) >= ENOUGH_VARIANCE:
            return ""
        return (
            f"the projection keeps only {100 * kept:.0f} % of the variance, so groups that differ "
            "in the rest will merge: fit it to the columns that matter"
        )

    def to_plane(self, states: np.ndarray) -> np.ndarray:
        """States (..., columns) -> points (..., 2)."""
        return (states - self.centre) / self.scaling @ self.components.T

    def from_plane(self, points: np.ndarray) -> np.ndarray:
        """The states that lie in the components' plane at these points."""
        return points @ self.components * self.scaling + self.centre

    def to_json(self) -> str:
        fields = {"format": PROJECTION_FORMAT, "columns": self.columns}
        fields |= {name: getattr(self, name).tolist() for name in _shapes(len(self.columns))}
        fields["arena"] = astuple(self.arena)
        lines = (f' "{name}": {json.dumps(value)}' for name, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"


def read_projection(path: Path | str) -> Projection:
    path, what = Path(path).expanduser(), "a projection from csclust project"
    with checked_json(path, what, PROJECTION_FORMAT, MAX_PROJECTION_BYTES) as fields:
        listed = fields["columns"] if isinstance(fields["columns"], list) else []
        columns = tuple(name.strip().lower() for name in listed if isinstance(name, str))
        if not 2 <= len(set(columns) - {""}) == len(listed):
            raise ValueError("columns must be two or more different names")
        arrays = {name: _array(fields, name, shape) for name, shape in _shapes(len(listed)).items()}
        if not (arrays["scaling"] >= 1 / MAX_MAGNITUDE).all():
            raise ValueError("scaling must be positive")
        if not np.allclose(arrays["components"] @ arrays["components"].T, np.eye(2), atol=1e-3):
            raise ValueError("components must be orthonormal")
        return Projection(columns, **arrays, arena=Arena(*_array(fields, "arena", (4,)).tolist()))


def axis_places(columns: Sequence[str], source: str) -> list[int]:
    """Where `columns` are among x, y and z, which are all that `source` has."""
    if not set(columns) <= set(AXES):
        raise InputError(f"{source} gives only x, y and z, not the columns {', '.join(columns)}")
    return [AXES.index(name) for name in columns]


def _shapes(columns: int) -> dict[str, tuple[int, ...]]:
    return {
        "centre": (columns,),
        "scaling": (columns,),
        "components": (2, columns),
        "explained_variance": (2,),
    }


def _array(fields: dict[str, Any], name: str, shape: tuple[int, ...]) -> np.ndarray:
    array = np.array(fields[name], object)
    if array.shape != shape or not all(
        type(value) in (int, float) and abs(value) <= MAX_MAGNITUDE for value in array.flat
    ):
        raise ValueError(f"{name} must be {' x '.join(map(str, shape))} finite numbers")
    return array.astype(float)
