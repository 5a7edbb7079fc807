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
from csclust_ros.files.layout import CLOCKS, without_unit
from csclust_ros.files.staging import GOLD_FILES, check_output, staged
from csclust_ros.gold.client import Client, lumped_objects
from csclust_ros.gold.columns import checked_table, metric_columns, order_of, shown
from csclust_ros.gold.results import cluster_lines, write_gold_results
from csclust_ros.gold.server import fit_model
from csclust_ros.gold.settings import GoldSettings, listed

log = logging.getLogger(__name__)


def gold(options: Namespace) -> None:
    settings = GoldSettings(**given_settings(options, GoldSettings))
    check_output(options.out, GOLD_FILES, options.files)
    ignored, chosen = (listed(names.lower()) for names in (options.ignore, options.columns))
    columns, tables = _read(options.files, ignored, chosen)
    rows = sum(map(len, tables))
    if (settings.clusters or 0) > rows:
        raise InputError(f"clusters = {settings.clusters}, but there are only {rows} rows")
    with staged(options.out) as folder:
        clients = []
        for path, table in zip(
            options.files, tqdm(tables, "clients", leave=False, disable=None), strict=True
        ):
            try:
                names, checked = checked_table(table, columns)
                clients.append(Client.of(checked, names, settings))
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
        summaries = [client.summary for client in clients]
        model, warning = fit_model([summary for summary in summaries if summary], settings)
        leaves = [client.leaves(model) for client in clients]
        write_gold_results(folder, settings, model, options.files, tables, summaries, leaves)
    if silent := summaries.count(None):
        message = "%d of the clients sent nothing: they have under %d distinct rows"
        log.warning(message, silent, settings.min_count)
    for line in filter(None, (warning, lumped_objects(clients, model))):
        log.warning("%s", line)
    how = "found" if settings.clusters is None else "given"
    print(f"Clients: {len(tables):,}. Rows: {rows:,}. Columns: {shown(columns)}")
    levels = ", ".join(map(str, model.level_sizes))
    print(f"Clusters: {len(model.counts)} ({how}). Levels of the hierarchy: {levels}")
    print("\n".join(cluster_lines(model, np.concatenate(leaves))))


def _read(
    paths: Sequence[Path], ignored: Sequence[str], chosen: Sequence[str]
) -> tuple[list[str], list[np.ndarray]]:
    """The first file's columns, and every file's rows in that order."""
    columns: list[str] = []
    tables, unmatched = [], set(ignored)
    for path in tqdm(paths, "files", leave=False, disable=None):
        names, rows, header = read_features(path, ignored, chosen)
        unmatched -= {*header, *map(without_unit, header)}
        columns = columns or names
        tables.append(rows[:, order_of(columns, names, f"{path}, unlike {paths[0]},")])
    if unmatched:
        raise InputError(f"--ignore names {shown(sorted(unmatched))}, which no file has")
    if not chosen:
        _refuse_bookkeeping(columns, tables)
    return columns, tables


def _refuse_bookkeeping(columns: list[str], tables: list[np.ndarray]) -> None:
    """A time, or a number for each file, would be clustered like any other column."""
    fixed = np.array([(table == table[0]).all(axis=0) for table in tables])
    by_file = fixed.all(axis=0) & (np.ptp([table[0] for table in tables], axis=0) > 0)
    by_file &= ~metric_columns(columns, "auto") & (not fixed.all())
    for column, name in enumerate(columns):
        is_time = without_unit(name) in ("t", *CLOCKS) and all(
            (np.diff(table[:, column]) >= 0).all() for table in tables
        )
        if is_time or by_file[column]:
            what = "is a time" if is_time else "has one value for each file, like an id"
            raise InputError(
                f"the column {name!r} {what}: leave it out with --ignore, or keep it with --columns"
            )
