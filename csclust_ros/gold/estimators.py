"""The Python interface, in scikit-learn's manner. It checks the input; the rest only computes."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from csclust_ros.errors import InputError
from csclust_ros.gold.client import Client, lumped_objects
from csclust_ros.gold.columns import checked_table, numbered, order_of
from csclust_ros.gold.model import Model
from csclust_ros.gold.server import fit_model
from csclust_ros.gold.settings import GoldSettings
from csclust_ros.gold.summary import Summary

log = logging.getLogger(__name__)


class GoldClient(BaseEstimator):
    """One client: it summarises its rows, and labels them once the server's model is back.

    `method` is "default" or "paper". `metric` names the columns that share one unit: "auto" for
    those named like x, y and z, "all", "none", or names with commas between. No clusterlet has
    fewer than `min_count` distinct rows.

    After `fit`, `summary_` is all that goes to the server. It is None if there are too few rows.
    """

    def __init__(
        self,
        *,
        method: str = "default",
        metric: str = "auto",
        min_count: int = 3,
        random_state: int | None = 0,
    ) -> None:
        self.method, self.metric = method, metric
        self.min_count, self.random_state = min_count, random_state

    @classmethod
    def of(cls, settings: GoldSettings) -> GoldClient:
        return cls(
            method=settings.method,
            metric=settings.metric,
            min_count=settings.min_count,
            random_state=settings.seed,
        )

    def fit(
        self, X: ArrayLike, y: None = None, *, columns: Sequence[str] | None = None
    ) -> GoldClient:
        """X is (rows, features), in any units. A data frame names its own columns."""
        names, rows = checked_table(X, columns)
        self._client = client = Client.of(rows, names, _settings(self))
        self.columns_, self.clusterlets_, self.summary_ = names, client.clusterlets, client.summary
        return self

    def label(self, model: Model) -> np.ndarray:
        """The cluster (rows,) of each row that was fitted."""
        return model.clusters[self.leaves(model)]

    def hierarchy(self, model: Model) -> np.ndarray:
        """The labels (rows, levels) of each row that was fitted, from fine to coarse."""
        return model.levels.T[self.leaves(model)]

    def leaves(self, model: Model) -> np.ndarray:
        """The model's leaf (rows,) for each row that was fitted."""
        check_is_fitted(self)
        return self._client.leaves(model)


class GoldServer(BaseEstimator):
    """The server: it clusters the clients' summaries. `n_clusters` is found when None.

    After `fit`, `model_` is all that goes back to the clients. `n_clusters_` is lower than
    `n_clusters` if the summaries do not hold as many. `cluster_centers_` is (clusters, features).
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "default",
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters, self.method, self.random_state = n_clusters, method, random_state

    @classmethod
    def of(cls, settings: GoldSettings) -> GoldServer:
        return cls(settings.clusters, method=settings.method, random_state=settings.seed)

    def fit(self, summaries: Iterable[Summary | None], y: None = None) -> GoldServer:
        """None stands for a client that sent nothing. Columns are matched by name."""
        settings = _settings(self)
        sent = [summary for summary in summaries if summary is not None]
        if not all(isinstance(summary, Summary) for summary in sent):
            raise InputError("the server is fitted to summaries: each GoldClient's summary_")
        self.model_, warning = fit_model(sent, settings)
        if warning:
            log.warning("%s", warning)
        self.n_clusters_, self.cluster_centers_ = len(self.model_.counts), self.model_.centres
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster (rows,) of each row, on its own and whoever holds it."""
        check_is_fitted(self)
        (names, rows), wanted = checked_table(X), self.model_.columns
        if names != numbered(len(wanted)):
            rows = rows[:, order_of(wanted, names, "X")]
        return self.model_.clusters[self.model_.leaves_of(rows)]


class Gold(BaseEstimator):
    """Clients and server in one process, with the parameters of both.

    After `fit`, `labels_` has an array (rows,) for each client, and `hierarchy_` an array
    (rows, levels), from fine to coarse. `clients_` and `server_` are the fitted parties.

    >>> near, far = np.random.default_rng(0).normal([[[0]], [[20]]], size=(2, 100, 2))
    >>> Gold().fit([near, np.r_[near[:50], far]]).n_clusters_
    2
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "default",
        metric: str = "auto",
        min_count: int = 3,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters, self.method, self.metric = n_clusters, method, metric
        self.min_count, self.random_state = min_count, random_state

    def fit(
        self, tables: Iterable[ArrayLike], y: None = None, *, columns: Sequence[str] | None = None
    ) -> Gold:
        """`tables` has an array or data frame (rows, features) for each client."""
        settings, clients = _settings(self), list[GoldClient]()
        for number, table in enumerate(tables):
            try:
                clients.append(GoldClient.of(settings).fit(table, columns=columns))
            except InputError as error:
                raise InputError(f"client {number}: {error}") from None
            order_of(clients[0].columns_, clients[-1].columns_, f"client {number}")
        server = GoldServer.of(settings).fit(client.summary_ for client in clients)
        self.clients_, self.server_ = clients, server
        self.model_, self.n_clusters_ = server.model_, server.n_clusters_
        self.cluster_centers_ = server.cluster_centers_
        if advice := lumped_objects([client._client for client in clients], self.model_):
            log.warning("%s", advice)
        leaves = [client.leaves(self.model_) for client in clients]
        self.labels_ = [self.model_.clusters[own] for own in leaves]
        self.hierarchy_ = [self.model_.levels.T[own] for own in leaves]
        return self

    def fit_predict(
        self, tables: Iterable[ArrayLike], y: None = None, *, columns: Sequence[str] | None = None
    ) -> list[np.ndarray]:
        return self.fit(tables, columns=columns).labels_

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.server_.predict(X)


def _settings(estimator: BaseEstimator) -> GoldSettings:
    names = {"n_clusters": "clusters", "random_state": "seed"}
    given = {names.get(name, name): value for name, value in estimator.get_params().items()}
    if given["seed"] is None:  # scikit-learn's way of asking for fresh draws
        given["seed"] = np.random.default_rng().integers(2**63)
    return GoldSettings(**given)
