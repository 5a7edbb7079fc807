"""Labelled tables, dealt out to clients, on which GOLD is measured."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csclust_ros.files.table import read_numeric_table
from csclust_ros.gold.splits import min_max, non_icd_split

UCI_SETS = (
    *("cardiotocography", "ecoli", "hcv_egypt", "landsat", "letter"),
    *("pendigits", "user_knowledge", "vehicle", "wine_quality", "yeast"),
)
BLOB_FEATURES, BLOB_GAP = 4, 8.0  # the gap is in deviations


@dataclass(frozen=True, slots=True)
class Federation:
    tables: list[np.ndarray]
    truth: np.ndarray  # (rows,) of all tables in turn

    @classmethod
    def split(cls, rows: np.ndarray, labels: np.ndarray, clients: int, seed: int) -> Federation:
        parts = non_icd_split(rows, labels, clients, seed)
        return cls([rows[part] for part in parts], labels[np.concatenate(parts)])

    @property
    def classes(self) -> int:
        return len(np.unique(self.truth))

    def shuffled(self, share: float, seed: int) -> Federation:
        """The same sizes, with this share of the rows dealt again at random."""
        rng, order = np.random.default_rng(seed), np.arange(len(self.truth))
        moved = rng.permutation(order)[: round(share * len(order))]
        order[np.sort(moved)] = moved
        ends = np.cumsum([len(table) for table in self.tables])[:-1]
        return Federation(np.split(np.concatenate(self.tables)[order], ends), self.truth[order])


def read_uci(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Rows, scaled from 0 to 1 for the baselines' sake, and their labels."""
    table = read_numeric_table(path)
    rows = table.rows([name for name in table.columns if name != "label"])
    return min_max(rows), np.unique(list(table.cells("label")), return_inverse=True)[1]


def blobs(seed: int, clusters: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of equal Gaussians that lie well apart, and their labels."""
    rng, centres = np.random.default_rng(seed), np.empty((0, BLOB_FEATURES))
    while len(centres) < clusters:
        drawn = rng.uniform(0, 2 * BLOB_GAP * clusters ** (1 / BLOB_FEATURES), (1, BLOB_FEATURES))
        if (np.linalg.norm(centres - drawn, axis=1) >= BLOB_GAP).all():
            centres = np.r_[centres, drawn]
    labels = np.arange(rows) % clusters
    return centres[labels] + rng.standard_normal((rows, BLOB_FEATURES)), labels


def blob_federation(seed: int, clusters: int, clients: int, rows: int = 300) -> Federation:
    """`rows` is the mean for a client."""
    return Federation.split(*blobs(seed, clusters, clients * rows), clients, seed)
