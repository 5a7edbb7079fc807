"""GOLD on what robots really observe: repeats, rounded values and many objects."""

import numpy as np
import pytest

from csclust_ros.benchmarks.gold_cases import Federation, objects, repeated, rounded
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.gold import Gold, GoldClient, server
from csclust_ros.gold.objects import outvoted
from csclust_ros.gold.summary import Clusterlets

SEED = 500_000
XY = ["x", "y"]


def fitted(case, **options):
    gold = Gold(**options).fit(case.tables, columns=XY)
    return gold, ari(case.truth, np.concatenate(gold.labels_))


@pytest.mark.parametrize("method", ["default", "paper"])
def test_repeated_rows_give_the_result_of_the_rows_taken_once(method):
    (rows,) = repeated(SEED, 1, 100, 0, shared=False).tables
    once = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    first, second = (Gold(method=method).fit([table]).model_.to_dict() for table in (once, rows))
    assert first == second


def test_min_count_counts_distinct_rows():
    assert GoldClient().fit([[1.5, 2], [-0.0, 7], [0.0, 7]] * 50).summary_ is None


@pytest.mark.parametrize(("clients", "shared"), [(1, False), (8, False), (8, True), (60, True)])
@pytest.mark.parametrize("noise", [0, 0.001, 0.01])
def test_landmarks_that_are_seen_again_form_two_blobs(clients, shared, noise):
    assert fitted(repeated(SEED, clients, 80, noise, shared))[1] >= 0.95


@pytest.mark.parametrize("noise", [0.03, 0.1])
def test_landmarks_whose_repeats_run_into_each_other_still_form_two_blobs(noise):
    qualities = [fitted(repeated(SEED + n, 8, 60, noise, shared=True))[1] for n in range(10)]
    assert np.mean(qualities) >= 0.95


@pytest.mark.parametrize("noise", [0.01, 0.1])
def test_many_clients_with_few_landmarks_each_form_two_blobs(noise):
    assert min(fitted(repeated(SEED + n, 150, 20, noise, shared=True))[1] for n in range(3)) >= 0.95


@pytest.mark.parametrize(
    ("others", "shift", "spacing", "is_outvoted"),
    [(8, 0, 0.5, True), (1, 0, 0.5, False), (8, 20, 0.5, False), (8, 0, 0.02, False)],
    ids=["many find a cluster there", "one against one", "elsewhere", "one tight cluster"],
)
def test_a_client_that_finds_objects_where_most_find_a_cluster_is_outvoted(
    others, shift, spacing, is_outvoted
):
    """Its 16 clusterlets have a deviation of 0.01, and each other client has one of 1."""
    means = np.r_[np.zeros((others, 2)), shift + spacing * np.indices((4, 4)).reshape(2, -1).T]
    deviations = np.r_[np.ones(others), np.full(16, 0.01)]
    lets = Clusterlets(np.full(others + 16, 5.0), means, np.outer(deviations**2, (1, 1)))
    owners = np.r_[np.arange(others), np.full(16, others)]
    assert outvoted(lets, owners).tolist() == [False] * others + [is_outvoted] * 16


def test_close_objects_in_two_rooms_are_not_taken_for_repeats():
    rng = np.random.default_rng(SEED)
    places = 6 * np.array([(x + room, y) for room in (0, 20) for x in range(4) for y in range(4)])
    seen = [np.flatnonzero(rng.random(len(places)) < 0.5).repeat(15) for _ in range(8)]
    tables = [rng.normal(places[own]) for own in seen]
    assert fitted(Federation(tables, np.concatenate(seen)))[1] >= 0.95


@pytest.mark.parametrize("noise", [0, 0.001])
def test_a_summary_gives_no_repeated_row_away(noise):
    (rows,) = repeated(SEED, 1, 100, noise, shared=False).tables
    summary = GoldClient().fit(rows, columns=XY).summary_
    assert summary.variances.sum(axis=1).min() > 1e-3 and 90 <= summary.counts.sum() <= 100


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("clients", [1, 20])
def test_rounded_values_and_counts(clients, counts):
    gold, quality = fitted(rounded(SEED, clients, counts))
    assert gold.n_clusters_ == 2 and quality >= 0.95


@pytest.mark.parametrize(("count", "clients"), [(40, 4), (300, 1), (1000, 8)])
def test_many_objects_with_k_found_or_given(count, clients, caplog):
    case = objects(SEED, count, clients, looks=10, share=0.3)
    for clusters in (None, count):
        gold, quality = fitted(case, n_clusters=clusters)
        assert gold.n_clusters_ == count and quality >= 0.99
    sizes = gold.model_.level_sizes
    assert not caplog.text and sizes == sorted(sizes, reverse=True) and count in sizes


def test_reaching_a_cap_is_said_aloud(monkeypatch, caplog):
    monkeypatch.setattr(server, "MAX_GOLD_CLUSTERS", 100)
    assert fitted(objects(SEED, 150, 1, 10, 1))[0].n_clusters_ == 100
    assert "may hold more clusters than the 100 found" in caplog.text


@pytest.mark.parametrize("count", [10, 300])
def test_a_trackers_rows_need_min_count_1_and_the_message_says_so(count, caplog):
    case = objects(SEED, count, 8, looks=1, share=1)
    assert fitted(case, min_count=1)[1] >= 0.95 and not caplog.text
    fitted(case)
    assert "set min_count to 1" in caplog.text


def test_a_tight_cluster_beside_a_wide_one_with_k_given():
    rng, truth = np.random.default_rng(SEED), np.r_[np.zeros(5000, int), np.ones(100, int)]
    rows = rng.normal(np.outer(truth, (18, 0)), np.where(truth, 0.1, 3)[:, None])
    assert fitted(Federation([rows], truth), n_clusters=2)[1] >= 0.99


def test_skewed_and_correlated_columns_are_not_cut_into_a_core_and_a_halo():
    from sklearn.datasets import load_breast_cancer

    rows, truth = load_breast_cancer(return_X_y=True)
    cases = [Federation.split(rows, truth, 8, SEED + n) for n in range(4)]
    scores = [ari(c.truth, np.concatenate(Gold(2).fit_predict(c.tables))) for c in cases]
    assert np.mean(scores) >= 0.55  # k-FED has about 0.7, and a core and a halo 0.25
