"""The folder that csclust gold writes, and what it prints."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csclust_ros.files.documents import checked_json
from csclust_ros.files.text import MAX_FILE_BYTES
from csclust_ros.gold.columns import checked_array
from csclust_ros.gold.model import Model
from csclust_ros.gold.settings import CLIENT, SERVER, GoldSettings
from csclust_ros.gold.summary import FORMAT, Summary

SAMPLE_ROWS = 5000
MAX_PRINTED_COLUMNS = 6


@dataclass(frozen=True, slots=True)
class GoldResults:
    model: Model
    leaf_rows: np.ndarray  # (leaves,) how many rows each has
    axes: tuple[str, str]
    isotropic: bool  # whether both axes have one unit
    points: np.ndarray  # (n, 2) a sample of the rows
    leaves: np.ndarray  # (n,) of those


def write_gold_results(
    folder: Path,
    settings: GoldSettings,
    model: Model,
    paths: Sequence[Path],
    tables: Sequence[np.ndarray],
    summaries: Sequence[Summary | None],
    leaves: Sequence[np.ndarray],
) -> None:
    """There is a path, a table, a summary and the rows' leaves for each client."""
    _write_labels(folder / "labels.csv", ["cluster"], model.clusters[None], leaves)
    names = [f"level_{level}" for level in range(len(model.levels))]
    _write_labels(folder / "hierarchy.csv", names, model.levels, leaves)
    all_leaves = np.concatenate(leaves)
    rows = np.bincount(model.clusters[all_leaves], minlength=len(model.counts))
    report = {
        "format": FORMAT,
        "settings": {name: getattr(settings, name) for name in SERVER + CLIENT},
        "columns": model.columns,
        "clusters_given": settings.clusters is not None,
        "clusters": [
            {"rows": count, "centre": centre}
            for count, centre in zip(rows.tolist(), model.centres.tolist(), strict=True)
        ],
        "levels": model.level_sizes,
        "clients": [
            {"file": str(path), "rows": len(table), "counts": s.counts.tolist() if s else []}
            for path, table, s in zip(paths, tables, summaries, strict=True)
        ],
    }
    metric = next(summary.metric for summary in summaries if summary)
    sample = _sample(model, metric, np.concatenate(tables), all_leaves)
    for name, document in (("report", report), ("model", model.to_dict()), ("sample", sample)):
        text = json.dumps(document, indent=1 if name == "report" else None)
        (folder / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def read_gold_results(folder: Path) -> GoldResults:
    with checked_json(folder / "model.json", "a model", FORMAT, MAX_FILE_BYTES) as document:
        model = Model.from_dict(document)
    with checked_json(folder / "sample.json", "a sample", FORMAT, MAX_FILE_BYTES) as sample:
        count, (across, up) = len(model.leaves), map(str, sample["axes"])
        points = checked_array("points", sample["points"], (None, 2))
        return GoldResults(
            model,
            checked_array("leaf_rows", sample["leaf_rows"], (count,), 0),
            (across, up),
            bool(sample["isotropic"]),
            points,
            checked_array("leaves", sample["leaves"], (len(points),), 0, count - 1).astype(int),
        )


def cluster_lines(model: Model, leaves: np.ndarray) -> list[str]:
    rows, lines = np.bincount(model.clusters[leaves], minlength=len(model.counts)), []
    # Enough digits to tell centres apart, however far from zero they lie.
    spreads = np.ptp(model.centres, axis=0) + model.deviations.max(axis=0)
    ratios = np.abs(model.centres).max(axis=0) / np.where(spreads > 0, spreads, np.inf)
    digits = np.clip(4 + np.log10(ratios + 1), 4, 17).astype(int)[:MAX_PRINTED_COLUMNS]
    for number, centre in enumerate(model.centres):
        values = [f"{value:.{kept}g}" for value, kept in zip(centre, digits, strict=False)]
        values += ["..."] * (len(centre) > len(values))
        lines.append(f"{number:7}  {rows[number]:9}  ({', '.join(values)})")
    return ["cluster       rows  centre", *lines]


def _write_labels(
    path: Path, names: list[str], labels: np.ndarray, leaves: Sequence[np.ndarray]
) -> None:
    endings = [",".join(map(str, own)) + "\n" for own in labels.T.tolist()]
    with path.open("w", newline="", encoding="utf-8") as file:
        file.write(",".join(["client", "row", *names]) + "\n")
        for client, own in enumerate(leaves):
            file.writelines(f"{client},{row},{endings[n]}" for row, n in enumerate(own.tolist()))


def _sample(model: Model, metric: np.ndarray, rows: np.ndarray, leaves: np.ndarray) -> dict:
    """Some rows in two dimensions, for pictures. Small clusters keep some of theirs."""
    order = np.random.default_rng(0).permutation(len(rows))
    clusters = model.clusters[leaves[order]]
    few = [order[clusters == cluster][:20] for cluster in range(len(model.counts))]
    chosen = np.unique(np.concatenate([order[:SAMPLE_ROWS], *few]))
    varying = np.flatnonzero(model.factors > 0)
    if len(varying) == 2 or (len(varying) == 3 and metric[varying].all()):
        axes, points = [model.columns[n] for n in varying[:2]], rows[chosen][:, varying[:2]]
        isotropic = bool(metric[varying].all())
    elif len(varying) < 2:
        column, isotropic = model.factors.argmax(), False
        axes = [model.columns[column], "row, of all files"]
        points = np.c_[rows[chosen, column], chosen]
    else:
        scaled = model.project(rows[chosen])
        scaled -= scaled.mean(axis=0)
        points = scaled @ np.linalg.eigh(scaled.T @ scaled)[1][:, :-3:-1]
        axes, isotropic = ["first principal axis", "second principal axis"], True
    return {
        "format": FORMAT,
        "leaf_rows": np.bincount(leaves, minlength=len(model.leaves)).tolist(),
        "axes": axes,
        "isotropic": isotropic,
        "points": points.tolist(),
        "leaves": leaves[chosen].tolist(),
    }
