"""The paths of scikit-learn's ensembles, pruned trees and nearest neighbours."""

import copy
from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from evalreport.core import internals
from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Rows
from evalreport.learners.libraries.paths import Path, Sizes, Submodel
from evalreport.metrics.prediction import Array

# What is this near may come out in either order. No distance depends on the number of neighbours,
# but a tree's bounds are rounded. Votes may be added up in single precision.
_NEAR_DISTANCES, _NEAR_VOTES = 1e-12, 1e-6


def _first_members(whole: Any, size: int) -> Any:
    part = copy.copy(whole)
    part.n_estimators = size
    for name in vars(whole).keys() & {"estimators_", "estimators_features_", "estimator_weights_"}:
        setattr(part, name, getattr(whole, name)[:size])
    return part


def _keeps_state(params: Mapping[str, Any]) -> bool:
    return bool(params.get("oob_score") or params.get("warm_start"))


class Pruning(Path):
    """A tree is grown whole, and then cut back."""

    params = ("ccp_alpha",)

    def branch(self, params: Mapping[str, Any]) -> object:
        return () if isinstance(params.get("ccp_alpha"), int | float) else None

    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel]:
        whole, start = copy.copy(estimators[0]), perf_counter()
        whole.ccp_alpha = 0.0
        library_of(whole).fit(whole, rows, checked=True)
        grown, found = perf_counter() - start, []
        for estimator in estimators:
            start = perf_counter()
            pruned = internals.pruned(whole, estimator.ccp_alpha)
            found.append(Submodel(pruned, grown + perf_counter() - start))
        return found


class Neighbours(Path):
    """One search for the most neighbours gives every smaller number, with either weights."""

    params = ("n_neighbors", "weights")

    def branch(self, params: Mapping[str, Any]) -> object:
        return () if params.get("weights", "uniform") in ("uniform", "distance") else None

    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel | None]:
        # From half of the rows, scikit-learn searches in another way.
        most = len(rows.y) // 2 - 2
        if not (served := [each.n_neighbors for each in estimators if each.n_neighbors <= most]):
            return [None] * len(estimators)
        whole, start = copy.copy(estimators[0]), perf_counter()
        whole.n_neighbors = max(served) + 1
        library_of(whole).fit(whole, rows, checked=True)
        seconds, start = perf_counter() - start, perf_counter()
        found = _Neighbours(whole, rows.y, *whole.kneighbors(test))
        shared_seconds, kind = (
            perf_counter() - start,
            _Votes if hasattr(whole, "classes_") else _Means,
        )
        return [
            Submodel(kind(found, each.n_neighbors, each.weights), seconds, shared_seconds)
            if each.n_neighbors <= most
            else None
            for each in estimators
        ]


class _Neighbours:
    """The test rows' neighbours, nearest first, and one more than any candidate takes."""

    def __init__(self, whole: Any, y: Array, distances: Array, indices: Array) -> None:
        self.whole, self.targets = whole, y[indices]
        tied = np.diff(distances, axis=1) <= _NEAR_DISTANCES * (distances[:, 1:] + distances.mean())
        # A tie at the last neighbour is harmless among equal targets, if it ends within sight.
        runs = np.cumsum(np.pad(~tied, ((0, 0), (1, 0))), axis=1)
        harmful = runs == runs[:, -1:]
        row, at = np.nonzero(tied & (self.targets[:, 1:] != self.targets[:, :-1]))
        mixed = np.zeros(distances.shape, bool)
        mixed[row, runs[row, at]] = True
        self.doubtful = tied & (harmful | np.take_along_axis(mixed, runs, axis=1))[:, :-1]
        with np.errstate(divide="ignore"):
            inverse = 1 / distances
        exact = np.isinf(inverse)
        self.by_distance = np.where(exact.any(axis=1, keepdims=True), exact, inverse)


class _Near:
    """A candidate's predictions for the test rows. Where a tie decides, its own search does."""

    def __init__(self, found: _Neighbours, count: int, weights: str) -> None:
        self._own = copy.copy(found.whole)
        self._own.n_neighbors, self._own.weights = count, weights
        self._targets, self._doubtful = found.targets[:, :count], found.doubtful[:, count - 1]
        self._weights = found.by_distance[:, :count] if weights == "distance" else None

    def _settled(self, answers: Array, method: str, x: Any, doubtful: Array) -> Any:
        if not doubtful.any():
            return answers
        ask = getattr(self._own, method)
        # A brute search rounds a distance differently in a smaller matrix.
        if not (internals.searches_row_by_row(self._own) and isinstance(x, np.ndarray)):
            return ask(x)
        answers[doubtful] = ask(x[doubtful])
        return answers


class _Means(_Near):
    def predict(self, x: Any) -> Any:
        means = np.average(self._targets, axis=1, weights=self._weights)
        return self._settled(means, "predict", x, self._doubtful)


class _Votes(_Near):
    def __init__(self, found: _Neighbours, count: int, weights: str) -> None:
        super().__init__(found, count, weights)
        self.classes_ = found.whole.classes_

    def _votes(self) -> Array:
        rows, classes = len(self._targets), len(self.classes_)
        cells = np.searchsorted(self.classes_, self._targets) + classes * np.arange(rows)[:, None]
        weights = None if self._weights is None else self._weights.ravel()
        return np.bincount(cells.ravel(), weights, rows * classes).reshape(rows, classes)

    def predict(self, x: Any) -> Any:
        votes, doubtful = self._votes(), self._doubtful
        if self._weights is not None:
            leading = votes >= (1 - _NEAR_VOTES) * votes.max(axis=1, keepdims=True)
            doubtful = doubtful | (leading.sum(axis=1) > 1)
        return self._settled(self.classes_[votes.argmax(axis=1)], "predict", x, doubtful)

    def predict_proba(self, x: Any) -> Any:
        votes = self._votes()
        shares = votes / votes.sum(axis=1, keepdims=True)
        return self._settled(shares, "predict_proba", x, self._doubtful)


_MEMBERS = Sizes("n_estimators", _first_members, _keeps_state)
# By the name of the class, without "Classifier" or "Regressor".
PATHS: dict[str, Path] = {
    **dict.fromkeys(("RandomForest", "ExtraTrees", "Bagging", "AdaBoost"), _MEMBERS),
    "GradientBoosting": _MEMBERS,
    "HistGradientBoosting": Sizes("max_iter", internals.first_rounds, _keeps_state),
    "DecisionTree": Pruning(),
    "KNeighbors": Neighbours(),
}
