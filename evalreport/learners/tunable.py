"""Tells whether an unfitted estimator has parameters to tune, and whether it tunes them itself."""

import math
from typing import Any

from evalreport.learners.nesting import nested_in

# Estimators that are ordinarily used as they come, and wrappers that add nothing to tune.
_PLAIN = {
    *("LinearRegression", "BayesianRidge", "ARDRegression", "IsotonicRegression"),
    *("LinearDiscriminantAnalysis", "QuadraticDiscriminantAnalysis", "NearestCentroid"),
    *("GaussianNB", "DummyClassifier", "DummyRegressor", "FrozenEstimator"),
    *("Pipeline", "TransformedTargetRegressor", "CalibratedClassifierCV"),
    *("OneVsRestClassifier", "OneVsOneClassifier", "VotingClassifier", "VotingRegressor"),
    *("FixedThresholdClassifier", "TunedThresholdClassifierCV"),
}
_NOT_OF_THE_MODEL = {"random_state", "seed", "verbose", "n_jobs"}


def is_tunable(estimator: Any) -> bool:
    """Whether an estimator, or one that predicts inside it, has a parameter worth a search."""
    nested = (inner for inner, *_ in nested_in(estimator))
    return any(hasattr(inner, "predict") and _has_parameters(inner) for inner in nested)


def tunes_itself(estimator: Any) -> bool:
    """Whether an estimator is or holds a search, or chooses its own penalty as RidgeCV does."""
    kinds = (type(inner) for inner, *_ in nested_in(estimator))
    return any(
        kind.__name__.endswith("SearchCV")
        or (
            kind.__module__.startswith("sklearn.linear_model.")
            and kind.__name__.endswith(("CV", "IC"))
        )
        for kind in kinds
    )


def _has_parameters(estimator: Any) -> bool:
    name, params = type(estimator).__name__, getattr(estimator, "__dict__", {})
    if name == "LogisticRegression":
        return params.get("C") != math.inf and params.get("penalty", "") is not None
    return name not in _PLAIN and bool(params.keys() - _NOT_OF_THE_MODEL)
