"""GOLD on what robots observe, with k unknown, beside DBSCAN on the pooled rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.cluster import DBSCAN

from csclust_ros.benchmarks.figures import Bench, Figure, Result
from csclust_ros.benchmarks.gold_cases import OBJECT_NOISE, Federation, objects, repeated, rounded
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.gold import Gold

Case = Callable[[int], Federation]
SAMPLES: dict[str, Case] = {
    "Landmarks repeated exactly, 8 clients": lambda seed: repeated(seed, 8, 60, 0, True),
    "With noise of 1 % of a blob's deviation": lambda seed: repeated(seed, 8, 60, 0.01, True),
    "With noise of 3 %": lambda seed: repeated(seed, 8, 60, 0.03, True),
    "With noise of 10 %": lambda seed: repeated(seed, 8, 60, 0.1, True),
    "Rounded values": lambda seed: rounded(seed, 8, counts=False),
    "Counts": lambda seed: rounded(seed, 8, counts=True),
}
CROWD: Case = partial(repeated, clients=1000, landmarks=30, noise=0.01, shared=True)


def observations(bench: Bench) -> Iterator[Result]:
    for what, case in SAMPLES.items():
        scores = bench.each(20, partial(_scores, case=case, min_count=3, with_dbscan=False))
        yield Figure(f"{what}: ARI", scores.mean(), ">= 0.95")
    if not bench.quick:
        scores = bench.each(2, partial(_scores, case=CROWD, min_count=3, with_dbscan=False))
        yield Figure(
            "Landmarks repeated with noise of 1 %, 1000 clients: ARI", scores.mean(), ">= 0.95"
        )
    for count in (30, 300, 1000)[: 2 if bench.quick else None]:
        for what, looks, share, least in (("ten rows", 10, 0.3, 3), ("one row", 1, 0.7, 1)):
            case = partial(objects, count=count, clients=8, looks=looks, share=share)
            ours, dbscan = bench.each(10, partial(_scores, case=case, min_count=least)).mean(axis=0)
            yield Figure(
                f"{count} objects, {what} a client: ARI (DBSCAN {dbscan:.3f})", ours, ">= 0.95"
            )


def _scores(seed: int, case: Case, min_count: int, with_dbscan: bool = True) -> list[float]:
    """DBSCAN is told the objects' noise, which GOLD is not."""
    made = case(seed)
    gold = Gold(min_count=min_count, random_state=seed)
    found = [np.concatenate(gold.fit_predict(made.tables, columns=["x", "y"]))]
    if with_dbscan:
        found.append(
            DBSCAN(4 * OBJECT_NOISE, min_samples=1).fit_predict(np.concatenate(made.tables))
        )
    return [ari(made.truth, labels) for labels in found]
