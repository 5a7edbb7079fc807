"""csclust gold: each file is a client, and the server sees only their summaries."""

from __future__ import annotations

import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from csclust_ros.cli.parser import given_settings
from csclust_ros.errors import InputError
from csclust_ros.files.features import read_features
from csclust_ros.files.staging import staged
from csclust_ros.gold import GoldClient, GoldServer
from csclust_ros.gold.columns import order_of, shown
from csclust_ros.gold.results import cluster_lines, write_gold_results
from csclust_ros.gold.settings import GoldSettings, listed

log = logging.getLogger(__name__)


def gold(options: Namespace) -> None:
    settings = GoldSettings(**given_settings(options, GoldSettings))
    columns, tables = _read(options.files, [name.lower() for name in listed(options.ignore)])
    rows = sum(map(len, tables))
    if (settings.clusters or 0) > rows:
        raise InputError(f"clusters = {settings.clusters}, but there are only {rows} rows")
    with staged(options.out) as folder:
        clients = []
        for path, table in zip(
            options.files, tqdm(tables, "clients", leave=False, disable=None), strict=True
        ):
            try:
                clients.append(GoldClient.of(settings).fit(table, columns=columns))
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
        summaries = [client.summary_ for client in clients]
        model = GoldServer.of(settings).fit(summaries).model_
        leaves = [client.leaves(model) for client in clients]
        write_gold_results(folder, settings, model, options.files, tables, summaries, leaves)
    found = len(model.counts)
    if silent := summaries.count(None):
        log.warning(
            "%d of the clients sent nothing: they have under %d rows", silent, settings.min_count
        )
    if found < (settings.clusters or 0):
        log.warning("the summaries hold only %d of the %d clusters", found, settings.clusters)
    how = "found" if settings.clusters is None else "given"
    print(f"Clients: {len(tables):,}. Rows: {rows:,}. Columns: {shown(columns)}")
    levels = ", ".join(map(str, model.level_sizes))
    print(f"Clusters: {found} ({how}). Levels of the hierarchy: {levels}")
    print("\n".join(cluster_lines(model, np.concatenate(leaves))))


def _read(paths: Sequence[Path], ignored: list[str]) -> tuple[list[str], list[np.ndarray]]:
    """The first file's columns, and every file's rows in that order."""
    columns: list[str] = []
    tables = []
    for path in tqdm(paths, "files", leave=False, disable=None):
        names, rows = read_features(path, ignored)
        columns = columns or names
        tables.append(rows[:, order_of(columns, names, f"{path}, unlike {paths[0]},")])
    return columns, tables
