"""FCPL, MCPL and REMC, and each fault of their published description."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from csclust_ros.benchmarks.gold_cases import blobs
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.gold import Gold, learning
from csclust_ros.gold.remc import remc, silhouette
from csclust_ros.gold.summary import Clusterlets

SEED = 500_000


def rng():
    return np.random.default_rng(SEED)


def plain_cpl(points, seeds, eta):
    """The update rules as written, with every centre and weight recomputed from scratch."""
    x = points / np.sqrt(points.var(axis=0).mean())
    labels = np.full(len(x), -1)
    labels[rng().choice(len(x), seeds, replace=False)] = range(seeds)
    t, beta, h = np.ones(seeds), np.ones(seeds), np.full((seeds, x.shape[1]), 1 / x.shape[1])
    for number in range(1, 32):
        before = labels.copy()
        for i in range(len(x)):
            live = np.unique(labels[labels >= 0])
            centres = np.array([x[labels == j].mean(axis=0) for j in live])
            a = (1 - t[live] / t[live].sum()) / (1 + np.exp(5 - 10 * beta[live]))
            a *= np.exp(-0.5 * (h[live] * (x[i] - centres) ** 2).sum(axis=1))
            v, r = np.argsort(-a)[:2]
            beta[live[v]] += eta
            beta[live[r]] -= eta * a[r] / a[v]
            t[live[v]] += 1
            labels[i] = live[v]
        if (labels == before).all() or number == 31:
            return labels
        labels[np.bincount(labels)[labels] == 1] = -1
        for j in np.unique(labels[labels >= 0]):
            inside, outside = x[labels == j], x[labels != j]
            s, z = (side.var(axis=0, ddof=1) + 1e-12 for side in (inside, outside))
            gap = (inside.mean(axis=0) - outside.mean(axis=0)) ** 2
            f = np.sqrt(1 - np.sqrt(2 * np.sqrt(s * z) / (s + z)) * np.exp(-gap / (4 * (s + z))))
            g = np.exp(-0.5 * (inside - inside.mean(axis=0)) ** 2).mean(axis=0)
            h[j] = f * g / (f @ g)


@pytest.mark.parametrize("eta", [0.05, 0.005])
def test_the_compiled_rules_equal_the_written_ones(eta):
    points, truth = blobs(SEED, 4, 90)
    found = learning.cpl(points, 30, rng(), eta)
    assert ari(found, plain_cpl(points, 30, eta)) == 1
    assert 4 <= found.max() + 1 < 30 and np.bincount(found).min() >= 2
    # The nearest centre wins, not the farthest, so no clusterlet spans two blobs.
    assert all(len(set(truth[found == label])) == 1 for label in set(found))


def test_the_data_scale_and_a_constant_feature_do_not_collapse_a_client():
    points, truth = blobs(SEED, 3, 200)
    labels = learning.fcpl(points, rng())
    assert (learning.fcpl(points / 1024, rng()) == labels).all()
    padded = learning.fcpl(np.c_[points, np.ones(200)], rng())
    assert all(len(set(truth[padded == label])) == 1 for label in set(padded))


def test_the_seeds_are_capped_so_that_time_is_linear(monkeypatch):
    seeds = []
    monkeypatch.setattr(learning, "cpl", lambda x, k, *_: seeds.append(k) or np.zeros(1, int))
    for stage in (learning.fcpl, learning.mcpl):
        for rows in (11, 5000):
            stage(np.zeros((rows, 1)), rng())
    assert seeds == [6, 128, 6, 256]


def test_mcpl_passes_k_on_and_it_falls_strictly(monkeypatch):
    seeds, cpl = [], learning.cpl
    monkeypatch.setattr(learning, "cpl", lambda x, k, *rest: seeds.append(k) or cpl(x, k, *rest))
    sizes = (learning.mcpl(blobs(SEED, 5, 400)[0], rng()).max(axis=1) + 1).tolist()
    assert len(sizes) >= 2 and sizes == sorted(set(sizes), reverse=True)
    assert seeds == [200, *sizes][: len(seeds)]


def test_renaming_codes_leaves_the_partition_unchanged():
    draws = rng()
    for _ in range(5):
        lets = Clusterlets.of(draws.random((40, 2)))  # equal counts make ties between modes
        codes = np.array([draws.integers(size, size=40) for size in (9, 5, 3)])
        renamed = np.array([draws.permutation(50)[level] for level in codes])
        assert (remc(codes, lets, 4, rng()) == remc(renamed, lets, 4, rng())).all()


def test_remc_follows_the_codes_and_the_counts():
    means, codes = np.array([[0.0], [1], [4], [9], [10]]), np.array([[0, 0, 1, 1, 1]] * 2)
    lets = Clusterlets.of(means)
    assert ari(remc(codes, lets, 2, rng()), [0, 0, 1, 1, 1]) == 1  # k-means puts the 4 on the left
    # Now the 4 outweighs the rest of its side, so both modes are equal and distance decides.
    heavy = Clusterlets(np.array([1.0, 1, 50, 50, 50]), means, lets.variances)
    assert ari(remc(codes, heavy, 2, rng()), [0, 0, 0, 1, 1]) == 1


def test_remc_leaves_no_cluster_empty_however_few_codes_there_are():
    lets = Clusterlets.of(rng().random((30, 2)))
    for codes in (np.zeros((2, 30), int), rng().integers(3, size=(2, 30))):
        assert set(remc(codes, lets, 6, rng())) == set(range(6))


def test_the_silhouette_of_a_worked_case():
    means = np.array([[0.0], [2], [10]])
    found = silhouette(cdist(means, means), np.array([1.0, 3, 4]), np.array([0, 0, 1]))
    assert found == pytest.approx(((10 - 1.5) / 10 + 3 * (8 - 0.5) / 8) / 8)


@pytest.mark.parametrize("k", [None, 5])
def test_one_row_clients_and_two_centroids(k):
    fitted = Gold(k, method="paper", min_count=1).fit([[[0, 0]], [[5, 5]]])
    assert fitted.n_clusters_ == 2 and sorted(np.concatenate(fitted.labels_)) == [0, 1]
    assert Gold(k, method="paper", min_count=1).fit([np.ones((9, 2))] * 3).n_clusters_ == 1


def test_a_row_takes_its_clusterlets_label():
    fitted = Gold(4, method="paper").fit(rng().random((3, 200, 2)))
    for client, labels in zip(fitted.clients_, fitted.labels_, strict=True):
        assert all(
            len(set(labels[client.clusterlets_ == n])) == 1
            for n in range(len(client.summary_.counts))
        )


def test_it_loads_where_numba_has_no_folder_for_its_cache(tmp_path):
    (tmp_path / "file").touch()
    only_this_folder = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    code = "from csclust_ros.gold.learning import compile_now; compile_now()"
    subprocess.run([sys.executable, "-c", code], env=os.environ | only_this_folder, check=True)
