"""csclust project."""

from __future__ import annotations

import logging
from argparse import Namespace
from dataclasses import astuple
from pathlib import Path

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.features import read_features
from csclust_ros.files.layout import CLOCKS, without_unit
from csclust_ros.files.positions import read_states
from csclust_ros.files.projection import AXES, Projection, read_projection
from csclust_ros.files.spawn import SPAWN_SUFFIXES
from csclust_ros.files.staging import staged

log = logging.getLogger(__name__)


def project(options: Namespace) -> None:
    out = options.out
    columns, states = _states(options.states, [c.strip().lower() for c in options.columns or ()])
    if out.is_dir() or (out.exists() and out.samefile(options.states)):
        raise InputError(f"--out {out} is {'a folder' if out.is_dir() else 'the input'}")
    if out.is_file() and out.stat().st_size:
        try:
            read_projection(str(out))
        except InputError:
            raise InputError(f"--out {out} exists and is not a projection") from None
    lengths = set(columns) <= set(AXES)
    standardise = not lengths if options.scaling == "auto" else options.scaling == "standard"
    projection = Projection.fit(columns, states, standardise)
    with staged(out.parent) as folder:
        (folder / out.name).write_text(projection.to_json(), encoding="utf-8")
    scaling = "standardised" if standardise else "in their own units"
    print(f"{len(states):,} states of {', '.join(columns)}, {scaling}")
    print("Variance kept: {:.1f} % + {:.1f} %".format(*100 * projection.explained_variance))
    print(f"Arena: {list(astuple(projection.arena))}")
    if projection.warning:
        log.warning("%s", projection.warning)


def _states(path: Path, columns: list[str]) -> tuple[list[str], np.ndarray]:
    if not columns and path.suffix.lower() not in SPAWN_SUFFIXES:
        names, states, _ = read_features(path, ignored=("t", *CLOCKS))
        if names == [str(place + 1) for place in range(len(names))]:
            raise InputError(f"{path} has no header, but a projection needs the columns' names")
        bare = [without_unit(name) for name in names]
        return (bare if len(set(bare) - {""}) == len(names) else names), states
    columns = columns or list(AXES)
    if len(set(columns) - {""}) < len(columns):
        raise InputError(f"--columns {' '.join(columns)}, but they must be different names")
    return columns, read_states(path, columns).rows(columns)
