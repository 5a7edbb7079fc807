"""GOLD through its Python interface. The paper method's stages are in test_gold_paper.py."""

import json
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from csclust_ros.benchmarks.baselines.k_fed import k_fed
from csclust_ros.benchmarks.gold_cases import UCI_SETS, Federation, blob_federation, blobs, read_uci
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.errors import BadPacket, InputError
from csclust_ros.gold import (
    Gold,
    GoldClient,
    GoldServer,
    Model,
    Summary,
    ledger,
    non_icd_degree,
    non_icd_split,
)
from csclust_ros.gold.ids import inherit_ids

SEED = 500_000
METHODS = pytest.mark.parametrize("method", ["default", "paper"])


def quality(case, fitted):
    return ari(case.truth, np.concatenate(fitted.labels_)[: len(case.truth)])


def around(centres, rows=60, deviation=0.3, seed=SEED):
    points = np.repeat(np.array(centres, float), rows, axis=0)
    return points + np.random.default_rng(seed).normal(0, deviation, points.shape)


@pytest.mark.parametrize("k, clients", [(1, 8), (2, 8), (3, 8), (7, 8), (15, 8), (1, 80), (12, 80)])
def test_separate_blobs_are_counted_and_found(k, clients):
    case = blob_federation(SEED + k, k, clients)
    fitted = Gold().fit(case.tables)
    assert fitted.n_clusters_ == k and quality(case, fitted) >= 0.99


def test_the_default_beats_k_fed_on_the_uci_sets(data):
    scores = []
    for name in UCI_SETS:
        case = Federation.split(*read_uci(data / f"uci/{name}.csv"), 8, SEED)
        fits = [Gold(case.classes, method=m).fit(case.tables) for m in ("default", "paper")]
        baseline = ari(case.truth, np.concatenate(k_fed(case.tables, case.classes, SEED)))
        scores.append([*(quality(case, fit) for fit in fits), baseline])
    default, paper, baseline = np.mean(scores, axis=0)
    # One seed's mean is up to 0.02 from that of five, which the benchmark holds to 0.20.
    assert default >= baseline + 0.02 and paper >= 0.18


@METHODS
@pytest.mark.parametrize("k", [1, 2, 4])
def test_both_methods_find_k_and_a_hierarchy_from_fine_to_coarse(method, k):
    case = blob_federation(SEED, k, 8)
    fitted = Gold(method=method).fit(case.tables)
    assert fitted.n_clusters_ == k and quality(case, fitted) >= 0.9
    sizes = fitted.model_.level_sizes
    assert len(sizes) >= 2 and sizes == sorted(set(sizes), reverse=True)
    assert [levels.shape for levels in fitted.hierarchy_] == [
        (len(t), len(sizes)) for t in case.tables
    ]


def test_the_default_hierarchy_nests_and_holds_the_clusters():
    tables = [around([(0, 0), (4, 0), (30, 0), (34, 0)], seed=seed) for seed in range(3)]
    fitted = Gold(metric="all").fit(tables)
    levels, labels = np.concatenate(fitted.hierarchy_).T, np.concatenate(fitted.labels_)
    assert fitted.model_.counts.sum() == sum(c.summary_.counts.sum() for c in fitted.clients_)
    assert fitted.model_.level_sizes == [16, 8, 4, 2] and (levels[2] == labels).all()
    assert ari(levels[3], np.concatenate(tables)[:, 0] > 15) == 1
    for fine, coarse in pairwise(levels):
        assert len(set(zip(fine, coarse, strict=True))) == len(set(fine))


@METHODS
def test_units_offsets_and_constant_columns_do_not_matter(method):
    case = blob_federation(SEED, 4, 5)
    plain = Gold(4, method=method).fit(case.tables)
    scales, offsets = np.array([2.0**20, 2.0**-20, 1, 64]), np.array([0, 0, 5e6, -3])
    odd = Gold(4, method=method).fit(table * scales + offsets for table in case.tables)
    assert ari(np.concatenate(plain.labels_), np.concatenate(odd.labels_)) >= 0.999
    assert (odd.cluster_centers_ - offsets) / scales == pytest.approx(
        plain.cluster_centers_, abs=0.01
    )
    padded = Gold(method=method).fit(np.c_[table, [0.1] * len(table)] for table in case.tables)
    assert padded.n_clusters_ == 4 and (padded.cluster_centers_[:, -1] == 0.1).all()


def test_metric_columns_share_one_scale():
    corridor = [(3 * place, 0, 0) for place in range(20)]
    tables = [around(corridor, 15, (0.2, 0.2, 0.001), seed) for seed in range(4)]
    fitted = Gold().fit(tables, columns=["x", "y", "z"])
    assert len(set(fitted.model_.factors)) == 1
    assert ari(np.tile(np.repeat(range(20), 15), 4), np.concatenate(fitted.labels_)) == 1
    x, y, other = Gold().fit(tables, columns=["x [m]", "pos_y", "intensity"]).model_.factors
    assert x == y < other / 100


def test_wide_tables_and_unequal_clusters():
    rng = np.random.default_rng(SEED)
    centres, truth = rng.normal(0, 2, (5, 120)), np.arange(600) % 5
    wide = np.split(centres[truth] + rng.normal(size=(600, 120)), 4)
    assert ari(truth, np.concatenate(Gold().fit_predict(wide))) == 1
    # The five rows are too few for a sample of the rest to meet.
    rows = np.r_[around([(0, 0)], 60_000, 3), around([(18, 0)], 500, 0.1), around([(0, 60)], 5)]
    assert Gold(metric="all").fit([rows]).model_.counts.tolist()[1:] == [500, 5]


@METHODS
@pytest.mark.parametrize("min_count", [3, 20])
def test_no_clusterlet_is_small_and_each_describes_its_rows(method, min_count):
    rows = np.r_[around([(0, 0), (9, 9)]), [[500, -500]]]
    client = GoldClient(method=method, min_count=min_count).fit(rows)
    summary = client.summary_
    assert summary.counts.min() >= min_count and summary.counts.sum() >= 110
    assert not np.isin(summary.means, rows).any()
    for number, count in enumerate(summary.counts):
        own = rows[client.clusterlets_ == number]
        assert len(own) == count and summary.means[number] == pytest.approx(own.mean(axis=0))
        assert summary.variances[number] == pytest.approx(own.var(axis=0))


@METHODS
def test_a_small_client_sends_nothing_and_still_gets_labels(method):
    tables = [around([(0, 0), (9, 9)]), [[0.1, 0], [9, 9.2]], np.empty((0, 2))]
    fitted = Gold(2, method=method).fit(tables)
    assert [client.summary_ is None for client in fitted.clients_] == [False, True, True]
    first, small, empty = fitted.labels_
    assert small.tolist() == [first[0], first[-1]] and first[0] != first[-1] and not len(empty)


def test_tiny_clients_and_one_in_other_units_do_not_skew_the_rest():
    case = blob_federation(SEED, 6, 8)
    mixed = np.random.default_rng(SEED).permutation(np.concatenate(case.tables))
    fitted = Gold().fit([*case.tables, *np.split(mixed[:240], 60)])
    assert fitted.n_clusters_ == 6 and quality(case, fitted) >= 0.99
    assert quality(case, Gold().fit([*case.tables, 1000 * case.tables[0]])) >= 0.99


def test_the_parties_work_apart_over_json():
    rows = around([(0, 100), (9, 109)])
    clients = [
        GoldClient().fit(rows, columns=["a", "b"]),
        GoldClient().fit(rows[:, ::-1], columns=["b", "a"]),
    ]
    sent = [Summary.from_dict(json.loads(json.dumps(c.summary_.to_dict()))) for c in clients]
    server = GoldServer().fit(sent)
    model = Model.from_dict(json.loads(json.dumps(server.model_.to_dict())))
    labels = clients[0].label(model)
    assert ari(labels, rows[:, 0] > 4) == 1 and (clients[1].label(model) == labels).all()
    assert server.predict([[9, 109]]) == labels[-1]
    assert model.centres[labels[0]] == pytest.approx((0, 100), abs=0.2)
    assert clients[0].hierarchy(model).shape == (120, len(model.levels))


def test_a_data_frame_names_its_columns():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(around([(0, 100), (9, 109)]), columns=["a", "b"])
    fitted = Gold().fit([frame, frame[["b", "a"]]])
    assert fitted.model_.columns == ("a", "b") and fitted.n_clusters_ == 2
    assert (fitted.predict(frame[["b", "a"]]) == fitted.labels_[0]).all()


@METHODS
def test_one_seed_fixes_every_draw(method):
    tables = np.random.default_rng(SEED).random((3, 100, 3))
    gold = Gold(5, method=method, random_state=7)
    with pytest.raises(NotFittedError):
        gold.predict(tables[0])
    one, same = (clone(gold).fit(tables).model_.to_dict() for _ in range(2))
    assert one == same != gold.set_params(random_state=8).fit(tables).model_.to_dict()


@pytest.mark.parametrize(
    "options, tables, cause",
    [
        ({}, [[[1, 2], [3, np.nan]]], r"client 0: X\[1, 1\] = nan"),
        ({}, [[1, 2, 3]], r"shape \(3,\)"),
        ({}, [[["a"]]], "real numbers"),
        ({}, [np.ones((4, 2)), np.ones((4, 3))], "client 1 has other columns: it adds '3'"),
        ({}, [np.ones((2, 2))], "no client has min_count distinct rows"),
        ({}, [np.ones((3, 1025))], "1 to 1024"),
        ({"n_clusters": 0}, [], "clusters = 0"),
        ({"method": "best"}, [], "default or paper"),
        ({"metric": "x"}, [np.ones((3, 2))], "metric names 'x'"),
    ],
)
def test_bad_input_names_its_cause(options, tables, cause):
    with pytest.raises(InputError, match=cause):
        Gold(**options).fit(tables)


@pytest.mark.parametrize(
    "change",
    [{"format": 2}, {"counts": [0]}, {"variances": [[-1.0]]}, {"means": [[np.inf]]}, {"more": 1}],
)
def test_a_damaged_summary_is_refused(change):
    with pytest.raises(InputError):
        Summary.from_dict(GoldClient().fit([[1], [2], [4]]).summary_.to_dict() | change)


@pytest.mark.filterwarnings("error")
@METHODS
@given(data=st.data(), k=st.none() | st.integers(1, 9), width=st.integers(1, 3))
def test_any_finite_tables_get_labels(method, data, k, width):
    values = st.sampled_from([0, 1, 1e-40, -1e50, 1e50]) | st.floats(-1e6, 1e6)
    table = arrays(float, st.tuples(st.integers(3, 30), st.just(width)), elements=values)
    tables = data.draw(st.lists(table, min_size=1, max_size=4))
    least = data.draw(st.integers(1, min(3, len(np.unique(tables[0] + 0.0, axis=0)))))
    fitted = Gold(k, method=method, min_count=least).fit(tables)
    assert 1 <= fitted.n_clusters_ <= (k or 120)
    for rows, labels in zip(tables, fitted.labels_, strict=True):
        assert len(labels) == len(rows) and 0 <= labels.min() <= labels.max() < fitted.n_clusters_


def test_the_default_method_does_not_load_numba():
    code = "from csclust_ros.gold import Gold; import sys; Gold().fit([[[1], [2], [3]]]); "
    subprocess.run([sys.executable, "-c", code + "sys.exit('numba' in sys.modules)"], check=True)


@pytest.mark.parametrize("clients", [1, 8, 300])
def test_the_split_uses_each_row_once_and_leaves_no_client_empty(clients):
    parts = non_icd_split(*blobs(SEED, 6, 300), clients, SEED)
    assert len(parts) == clients and min(map(len, parts)) >= 1
    assert sorted(np.concatenate(parts)) == list(range(300))


def test_lambda_runs_from_alike_to_disjoint():
    case = blob_federation(SEED, 8, 8)
    degrees = [non_icd_degree(case.shuffled(share, SEED).tables) for share in (1, 0.5, 0)]
    assert degrees[0] < 0.2 < degrees[1] < degrees[2] < 1
    near, far = around([(0, 0)]), around([(99, 99)], 200)
    assert non_icd_degree([near, far]) == pytest.approx(1, abs=0.01)
    assert non_icd_degree([near]) == 0
    assert non_icd_degree([near, far, far + 1e-3]) == pytest.approx(2 / 3, abs=0.01)


def summary_at(x, columns=("x", "y")):
    return GoldClient(min_count=1).fit(np.full((1, 2), x), columns=columns).summary_


def test_the_ledger_keeps_each_clients_newest_summary():
    held = ledger.Ledger()

    def after(boot, sequence, x):
        changed = held.offer("a", boot, sequence, summary_at(x), 0)
        return changed, held.agreeing()[0]["a"].means[0, 0]

    assert after(7, 2, 20) == (True, 20)
    assert after(7, 2, 21) == after(7, 1, 10) == after(7, 3, 20) == (False, 20)
    assert after(5, 1, 50) == (True, 50)  # restarted
    assert after(7, 3, 20) == after(7, 4, 40) == (False, 50)  # late, from before the restart
    assert after(7, 5, 45) == (True, 45)  # so boot 7 is the one that still runs
    assert held.offer("a", 7, 6, None, 0) and held.agreeing() == ({}, [])


def test_the_ledger_outvotes_expires_and_has_a_limit(monkeypatch):
    held = ledger.Ledger()
    for now, (name, columns) in enumerate({"odd": "uv", "b": "xy", "a": "yx"}.items()):
        held.offer(name, 0, 0, summary_at(0, tuple(columns)), now)
    chosen, others = held.agreeing()
    assert (list(chosen), others) == (["a", "b"], ["odd"])
    monkeypatch.setattr(ledger, "MAX_CLIENTS", 3)
    with pytest.raises(BadPacket):
        held.offer("c", 0, 0, summary_at(0), 2)
    assert held.expire(6.5, 5) == ["odd", "b"] and held.offer("c", 0, 0, summary_at(0), 7)
    assert held.expire(-100, 5) == [] and held.expire(-94, 5) == ["a", "c"]


def test_ids_follow_clusters_that_grow_move_leave_and_return():
    memory = None

    def ids(**sizes):
        nonlocal memory
        xs = {"a": 0, "b": 10, "c": 20, "moved_b": 13, "d": 90}
        rows = np.concatenate([around([(xs[name], 0)], n) for name, n in sizes.items()])
        server = GoldServer().fit([GoldClient(metric="all").fit(rows).summary_])
        memory = inherit_ids(server.model_, memory)
        return memory.ids[server.predict([(xs[name], 0) for name in sizes])].tolist()

    assert ids(a=90, b=60, c=30) == [0, 1, 2]
    assert ids(a=30, moved_b=60, c=90) == [0, 1, 2]
    assert ids(b=60, c=30, d=200) == [1, 2, 3]
    assert ids(a=40, d=30) == [0, 3]
