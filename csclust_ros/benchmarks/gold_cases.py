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
OBJECT_GAP, OBJECT_NOISE = 2.0, 0.15  # [m]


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


def repeated(seed: int, clients: int, landmarks: int, noise: float, shared: bool) -> Federation:
    """Two blobs of landmarks, each of which a client sees 2 to 12 times. `landmarks` is for each.

    If they are `shared`, all clients draw theirs from one set that is three times as large.
    """
    rng = np.random.default_rng(seed)
    labels = np.arange(landmarks * (3 if shared else clients)) % 2
    places = rng.normal(8 * labels[:, None], 1, (len(labels), 2))
    seen = [
        rng.permutation(len(places))[:landmarks] if shared else np.arange(landmarks) + n * landmarks
        for n in range(clients)
    ]
    seen = [rng.permutation(own.repeat(rng.integers(2, 13, landmarks))) for own in seen]
    tables = [places[own] + noise * rng.standard_normal((len(own), 2)) for own in seen]
    return Federation(tables, labels[np.concatenate(seen)])


def rounded(seed: int, clients: int, counts: bool) -> Federation:
    """Two blobs of whole numbers: rounded Gaussians, or Poisson counts."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=300 * clients)
    if counts:
        rows = rng.poisson(np.array([(3, 25), (25, 3)])[labels]).astype(float)
    else:
        rows = np.rint(rng.normal(8 * labels[:, None], 1, (len(labels), 2)))
    return Federation(np.split(rows, clients), labels)


def objects(seed: int, count: int, clients: int, looks: int, share: float) -> Federation:
    """Objects at least OBJECT_GAP apart, each seen `looks` times by a `share` of the clients."""
    rng, side = np.random.default_rng(seed), 2.5 * OBJECT_GAP * count**0.5
    places = np.empty((0, 2))
    while len(places) < count:
        drawn = rng.uniform(0, side, (1, 2))
        if (np.linalg.norm(places - drawn, axis=1) >= OBJECT_GAP).all():
            places = np.r_[places, drawn]
    sees = rng.random((clients, count)) < share
    sees[rng.integers(clients, size=count), np.arange(count)] = True
    seen = [rng.permutation(np.flatnonzero(own).repeat(looks)) for own in sees]
    tables = [places[own] + rng.normal(0, OBJECT_NOISE, (len(own), 2)) for own in seen]
    return Federation(tables, np.concatenate(seen))
