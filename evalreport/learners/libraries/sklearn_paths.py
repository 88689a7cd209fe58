"""Shortcuts that get many search candidates from one fit, for ensembles, pruned trees and k-NN."""

import copy
from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from evalreport.core import internals
from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.ensemble_path import Sizes
from evalreport.learners.libraries.library import Rows, SharedFit, Submodel
from evalreport.metrics.prediction import Array

# Distances or votes this close, as a share, count as tied: a tree's bounds are rounded, and votes
# may be added up in single precision.
_NEAR_DISTANCES, _NEAR_VOTES = 1e-12, 1e-6


def _first_members(whole: Any, size: int) -> Any:
    part = copy.copy(whole)
    part.n_estimators = size
    for name in vars(whole).keys() & {"estimators_", "estimators_features_", "estimator_weights_"}:
        setattr(part, name, getattr(whole, name)[:size])
    return part


def _keeps_state(params: Mapping[str, Any]) -> bool:
    return bool(params.get("oob_score") or params.get("warm_start"))


class Pruning(SharedFit):
    """Cost-complexity pruning: a tree is grown once, and cut back to each `ccp_alpha`."""

    params = ("ccp_alpha",)

    def branch(self, params: Mapping[str, Any]) -> object:
        return () if isinstance(params.get("ccp_alpha"), int | float) else None

    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel]:
        whole, start = copy.copy(estimators[0]), perf_counter()
        whole.ccp_alpha = 0.0
        library_of(whole).fit(whole, rows)
        growing_seconds, submodels = perf_counter() - start, []
        for estimator in estimators:
            start = perf_counter()
            pruned = internals.pruned(whole, estimator.ccp_alpha)
            submodels.append(Submodel(pruned, growing_seconds + perf_counter() - start))
        return submodels


class Neighbours(SharedFit):
    """Queries neighbours once at the largest k, and reuses them for each k and weighting."""

    params = ("n_neighbors", "weights")

    def branch(self, params: Mapping[str, Any]) -> object:
        return () if params.get("weights", "uniform") in ("uniform", "distance") else None

    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel | None]:
        # At k of half the rows or more, scikit-learn switches to brute force, so those are fitted
        # alone.
        most = len(rows.y) // 2 - 2
        counts = [knn.n_neighbors for knn in estimators if knn.n_neighbors <= most]
        if not counts:
            return [None] * len(estimators)
        whole, start = copy.copy(estimators[0]), perf_counter()
        whole.n_neighbors = max(counts) + 1
        library_of(whole).fit(whole, rows)
        fit_seconds, start = perf_counter() - start, perf_counter()
        search = _NeighbourSearch(whole, rows.y, *whole.kneighbors(test))
        search_seconds = perf_counter() - start
        kind = _NearestVotes if hasattr(whole, "classes_") else _NearestMeans
        return [
            Submodel(kind(search, knn.n_neighbors, knn.weights), fit_seconds, search_seconds)
            if knn.n_neighbors <= most
            else None
            for knn in estimators
        ]


class _NeighbourSearch:
    """The test rows' neighbours, nearest first, up to one more than the largest k.

    `tie_matters[k - 1]` says whether a tie in distance could change a prediction from k neighbours.
    """

    def __init__(self, whole: Any, y: Array, distances: Array, indices: Array) -> None:
        self.whole, self.targets = whole, y[indices]
        tied = np.diff(distances, axis=1) <= _NEAR_DISTANCES * (distances[:, 1:] + distances.mean())
        # A run of ties is harmless among equal targets, if it ends before the last neighbour found.
        runs = np.cumsum(np.pad(~tied, ((0, 0), (1, 0))), axis=1)
        open_ended = runs == runs[:, -1:]
        row, rank = np.nonzero(tied & (self.targets[:, 1:] != self.targets[:, :-1]))
        mixed = np.zeros(distances.shape, bool)
        mixed[row, runs[row, rank]] = True
        harmful = open_ended | np.take_along_axis(mixed, runs, axis=1)
        self.tie_matters = np.any(tied & harmful[:, :-1], axis=0)
        with np.errstate(divide="ignore"):
            inverse = 1 / distances
        exact = np.isinf(inverse)
        self.distance_weights = np.where(exact.any(axis=1, keepdims=True), exact, inverse)


class _Nearest:
    """Predicts for one k from the shared neighbour query, and queries again if ties matter."""

    def __init__(self, search: _NeighbourSearch, count: int, weights: str) -> None:
        self._estimator = copy.copy(search.whole)
        self._estimator.n_neighbors, self._estimator.weights = count, weights
        self._targets, self._tie_matters = search.targets[:, :count], search.tie_matters[count - 1]
        self._weights = search.distance_weights[:, :count] if weights == "distance" else None


class _NearestMeans(_Nearest):
    def predict(self, x: Any) -> Any:
        if self._tie_matters:
            return self._estimator.predict(x)
        return np.average(self._targets, axis=1, weights=self._weights)


class _NearestVotes(_Nearest):
    @property
    def classes_(self) -> Any:
        return self._estimator.classes_

    def _votes(self) -> Array:
        rows, classes = len(self._targets), len(self.classes_)
        cells = np.searchsorted(self.classes_, self._targets) + classes * np.arange(rows)[:, None]
        weights = None if self._weights is None else self._weights.ravel()
        return np.bincount(cells.ravel(), weights, rows * classes).reshape(rows, classes)

    def predict(self, x: Any) -> Any:
        votes = self._votes()
        leading = votes >= (1 - _NEAR_VOTES) * votes.max(axis=1, keepdims=True)
        too_close = self._weights is not None and (leading.sum(axis=1) > 1).any()
        if self._tie_matters or too_close:
            return self._estimator.predict(x)
        return self.classes_[votes.argmax(axis=1)]

    def predict_proba(self, x: Any) -> Any:
        if self._tie_matters:
            return self._estimator.predict_proba(x)
        votes = self._votes()
        return votes / votes.sum(axis=1, keepdims=True)


_MEMBERS = Sizes("n_estimators", _first_members, _keeps_state)
# By the name of the class, without "Classifier" or "Regressor".
PATHS: dict[str, SharedFit] = {
    **dict.fromkeys(("RandomForest", "ExtraTrees", "Bagging", "AdaBoost"), _MEMBERS),
    "GradientBoosting": _MEMBERS,
    "HistGradientBoosting": Sizes("max_iter", internals.first_rounds, _keeps_state),
    "DecisionTree": Pruning(),
    "KNeighbors": Neighbours(),
}
