"""GOLD beside k-FED and central k-means: quality, quality against lambda, and time."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans

from csclust_ros.benchmarks.baselines.k_fed import k_fed
from csclust_ros.benchmarks.figures import (
    ISOLATION,
    Bench,
    Curve,
    Figure,
    Panel,
    Plot,
    Result,
    Spread,
    Table,
)
from csclust_ros.benchmarks.gold_cases import UCI_SETS, Federation, blob_federation, blobs, read_uci
from csclust_ros.benchmarks.gold_observations import observations
from csclust_ros.benchmarks.metrics import ari, central_labels
from csclust_ros.gold import Gold, GoldClient, non_icd_degree
from csclust_ros.gold.cells import MAX_CELLS

CLIENTS = 8
METHODS = ("Default", "Paper", "k-FED", "Central k-means")
SMALL_SETS = ("ecoli", "user_knowledge", "vehicle")
LAMBDA_SETS = ("ecoli", "landsat", "pendigits")
SHUFFLED = (1.0, 0.6, 0.3, 0.1, 0.0)


def figures(bench: Bench) -> Iterator[Result]:
    yield from _uci(bench) if bench.data else ["The UCI rows need --data."]
    yield from _unseen(bench)
    yield from _blobs(bench)
    yield from observations(bench)
    yield from _against_lambda(bench) if bench.data else []
    yield from _speed(bench)
    if bench.quick:
        return
    if find_spec("rclpy") and find_spec("csclust_ros.msg"):
        yield from _aggregator(bench)
    else:
        yield "The aggregator's rows need ROS 2."


def scores(case: Federation, seed: int, given: bool = True) -> list[float]:
    """The ARI of each of METHODS, then whether GOLD's two have the true k. Baselines are told k."""
    k, fits = case.classes, []
    for method in ("default", "paper"):
        fits.append(Gold(k if given else None, method=method, random_state=seed).fit(case.tables))
    found = [
        np.concatenate(labels)
        for labels in (*(fit.labels_ for fit in fits), k_fed(case.tables, k, seed))
    ]
    found.append(central_labels(np.concatenate(case.tables), k))
    return [ari(case.truth, labels) for labels in found] + [fit.n_clusters_ == k for fit in fits]


def _split_scores(seed: int, data: tuple[np.ndarray, np.ndarray]) -> list[float]:
    return scores(Federation.split(*data, CLIENTS, seed), seed)[: len(METHODS)]


def _uci(bench: Bench) -> Iterator[Result]:
    names = SMALL_SETS if bench.quick else UCI_SETS
    sets = (read_uci(bench.file(f"uci/{name}.csv")) for name in names)
    runs = np.array([bench.each(5, partial(_split_scores, data=data)) for data in sets])
    rows = zip((*names, "mean"), (*runs, runs.mean(axis=0)), strict=True)
    yield Table(
        "gold-uci",
        f"ARI on UCI sets, with {CLIENTS} clients, the Non-ICD split and k given.",
        ("Data set", *METHODS),
        [(name, *map(Spread.of, own.T)) for name, own in rows],
    )
    if not bench.quick:  # the targets are for all ten sets
        default, paper, baseline, _ = runs.mean(axis=(0, 1)).tolist()
        yield Figure("UCI sets: the default's ARI less k-FED's", default - baseline, ">= 0.02")
        yield Figure("UCI sets: the paper method's ARI", paper, ">= 0.2")


def _dealt_scores(seed: int, data: tuple[np.ndarray, np.ndarray]) -> list[float]:
    """Of the default and k-FED, with the Non-ICD split and then with rows dealt at random."""
    split, found = Federation.split(*data, CLIENTS, seed), []
    for case in (split, split.shuffled(1, seed)):
        ours = Gold(case.classes, random_state=seed).fit_predict(case.tables)
        for labels in (ours, k_fed(case.tables, case.classes, seed)):
            found.append(ari(case.truth, np.concatenate(labels)))
    return found


def _unseen(bench: Bench) -> Iterator[Result]:
    paths = sorted(bench.data.glob("unseen/*.csv")) if bench.data else []
    if not paths:
        yield "The rows on unseen tables need labelled sets in the folder unseen of --data."
        return
    runs = [bench.each(5, partial(_dealt_scores, data=read_uci(path))) for path in paths]
    means = np.mean(runs, axis=1)
    rows = zip((*(path.stem for path in paths), "mean"), (*means, means.mean(axis=0)), strict=True)
    yield Table(
        "gold-unseen",
        f"ARI on sets that were not used in tuning, with {CLIENTS} clients and k given.",
        ("Data set", "Default", "k-FED", "At random: default", "At random: k-FED"),
        [(name, *own.tolist()) for name, own in rows],
    )
    gain, at_random = (means[:, ::2] - means[:, 1::2]).T
    yield Figure("Unseen sets: the default's ARI less k-FED's", gain.mean(), ">= 0.03")
    yield Figure("The same on its worst set", gain.min(), ">= -0.15")
    yield Figure("With rows dealt at random: in the mean", at_random.mean())
    yield Figure("With rows dealt at random: on its worst set", at_random.min())


def _blobs(bench: Bench) -> Iterator[Result]:
    every = range(2, 16)
    fleets = {8: [2, 8, 15]} if bench.quick else {8: [*every] * 5, 100: every, 1000: [2, 8, 15]}
    means = {}
    for clients, counts in fleets.items():
        seeds = enumerate(counts, bench.first_seed)
        runs = [scores(blob_federation(seed, k, clients), seed, given=False) for seed, k in seeds]
        means[clients] = [len(runs), *np.mean(runs, axis=0).tolist()]
    yield Table(
        "gold-blobs",
        "ARI on 2 to 15 separate blobs. GOLD finds k; the baselines are given it.",
        ("Clients", "Scenes", *METHODS, "Default: k right", "Paper: k right"),
        [(clients, *row) for clients, row in means.items()],
    )
    for clients, row in means.items():
        yield Figure(f"Blobs, {clients} clients: ARI", row[1], ">= 0.99")
        yield Figure(f"Blobs, {clients} clients: share with k right", row[-2], ">= 0.95")


def _shuffled_scores(seed: int, data: tuple[np.ndarray, np.ndarray], share: float) -> list[float]:
    case = Federation.split(*data, CLIENTS, seed).shuffled(share, seed)
    return [non_icd_degree(case.tables, seed), *scores(case, seed)[: len(METHODS)]]


def _against_lambda(bench: Bench) -> Iterator[Result]:
    rows: list[tuple[str | float, ...]] = []
    panels, shares = [], SHUFFLED[:: 2 if bench.quick else 1]
    for name in LAMBDA_SETS[: 1 if bench.quick else None]:
        data = read_uci(bench.file(f"uci/{name}.csv"))
        runs = [bench.each(5, partial(_shuffled_scores, data=data, share=s)).T for s in shares]
        rows += [(name, s, *run.mean(axis=1).tolist()) for s, run in zip(shares, runs, strict=True)]
        curves = [
            Curve(method, [(run[0].mean(), Spread.of(run[place])) for run in runs], method)
            for place, method in enumerate(METHODS, 1)
        ]
        panels.append(Panel(f"Lambda of {name}", "ARI", curves))
    caption = "ARI against lambda, as a share of the Non-ICD split's rows is dealt again at random."
    yield Table("gold-lambda", caption, ("Data set", "Shuffled", "Lambda", *METHODS), rows)
    yield Plot("gold-lambda", "Quality as the clients grow more unlike", panels)


def _cpu_seconds(work: Callable[[np.ndarray], object], rows: np.ndarray) -> float:
    began = time.process_time()
    work(rows)
    return time.process_time() - began


def _speed(bench: Bench) -> Iterator[Result]:
    count = 100_000 if bench.quick else 1_000_000
    rows = np.hstack([blobs(bench.first_seed + half, 10, count)[0] for half in range(2)])
    paper, ours = GoldClient(method="paper").fit, _cpu_seconds(GoldClient().fit, rows[:100_000])
    even = np.random.default_rng(bench.first_seed).random((4000, 8))  # blobs settle far sooner
    paper(rows[:10])
    yield Figure(
        "FCPL on 4000 uniform rows of 8 features, compiled: CPU seconds",
        _cpu_seconds(paper, even),
        "<= 1",
    )
    yield Figure("Client with 100,000 rows of 8 features: CPU seconds", ours)
    if not bench.quick:
        theirs = _cpu_seconds(KMeans(MAX_CELLS, n_init=1, random_state=0).fit, rows[:100_000])
        yield Figure(
            "The same, over scikit-learn's KMeans with as many centres", ours / theirs, "<= 0.2"
        )
        million = _cpu_seconds(GoldClient().fit, rows)
        yield Figure(
            "A million rows, over ten times the time of 100,000", million / ours / 10, "<= 1.2"
        )


def _aggregator(bench: Bench) -> Iterator[Result]:
    from csclust_ros.benchmarks.gold_crowd import send_and_wait
    from csclust_ros.nodes.runtime import keep_discovery_on_localhost, ros_context

    case = blob_federation(bench.first_seed, 15, 1000)
    summaries = [s for table in case.tables if (s := GoldClient().fit(table).summary_)]
    command = [sys.executable, "-m", "csclust_ros", "gold-aggregator"]
    with patch.dict(os.environ, ISOLATION):
        keep_discovery_on_localhost()
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as aggregator:
            try:
                with ros_context([]) as context:
                    model, delay = send_and_wait(context, summaries)
            finally:
                aggregator.terminate()
    assert model
    what = f"Aggregator with {len(summaries)} client nodes"
    yield Figure(f"{what}: seconds from the last summary to the result", delay, "<= 5")
    labels = model.clusters[model.leaves_of(np.concatenate(case.tables))]
    yield Figure(f"{what}: ARI", ari(case.truth, labels), ">= 0.99")
