"""Passes sample weights to the estimators inside scikit-learn's meta-estimators.

Most forward an argument of `fit`. Some, such as threshold classifiers, need metadata routing, which
cannot be used everywhere: AdaBoost and CatBoost do not support it.
"""

import copy
from typing import Any

from evalreport.learners.libraries.library import Rows
from evalreport.learners.nesting import nested_in
from evalreport.usercode.builder import parameters

WEIGHTS = "sample_weight"


def direct_parameter(estimator: Any) -> str | None:
    """The argument of `fit` that takes weights to every final estimator, without routing."""
    kind, finals = type(estimator).__name__, _finals(estimator)
    arguments = set(map(direct_parameter, finals))
    if steps := _attributes(estimator).get("steps"):
        name = arguments.pop()
        return name and f"{steps[-1][0]}__{name}"
    if kind == "TransformedTargetRegressor" or _is_search(estimator):
        return arguments.pop() if arguments else WEIGHTS
    if _attributes(estimator).get("estimators"):
        return WEIGHTS if arguments == {WEIGHTS} else None
    # Unless the inner `fit` has a sample_weight parameter, only the calibration is weighted.
    if kind == "CalibratedClassifierCV" and not all(
        type(final).__name__ == "FrozenEstimator"
        or (WEIGHTS in arguments and WEIGHTS in _fit_parameters(final))
        for final in finals
    ):
        return None
    return WEIGHTS if WEIGHTS in _fit_parameters(estimator) else None


def can_route(estimator: Any) -> bool:
    """Whether metadata routing takes weights to every final estimator."""
    try:
        estimator.get_metadata_routing()
    # In scikit-learn 1.9, RidgeCV with its default scorer asks itself without end. A subclass
    # whose fit has other arguments than its parent's raises ValueError.
    except (AttributeError, NotImplementedError, RecursionError, ValueError):
        return False
    if _is_router(estimator) and (finals := _finals(estimator)):
        return all(map(can_route, finals))
    return WEIGHTS in _fit_parameters(estimator)


def fit_routed(estimator: Any, rows: Rows) -> None:
    """Fits by metadata routing, weighting the final estimators and scorers but no transformer."""
    from sklearn import config_context

    with config_context(enable_metadata_routing=True):
        for inner, *_ in nested_in(estimator):
            _request(inner, wanted=False)
        _request_along(estimator)
        estimator.fit(rows.x, rows.y, sample_weight=rows.weights)


def _request_along(estimator: Any) -> None:
    _request(estimator, wanted=True)
    if _is_router(estimator):
        for final in _finals(estimator):
            _request_along(final)


def _request(estimator: Any, *, wanted: bool) -> None:
    """Sets whether an estimator's fit, score and scorers ask the router for weights."""
    from sklearn.base import is_classifier

    for method in ("fit", "score"):
        request = getattr(estimator, f"set_{method}_request", None)
        if request and WEIGHTS in parameters(request):
            request(sample_weight=wanted)
    scoring = _attributes(estimator).get("scoring")
    # These build their default scorer inside `fit`, so name it to request weights. "warn" is a
    # default too.
    if scoring in (None, "warn") and type(estimator).__name__ in ("RFECV", "LogisticRegressionCV"):
        scoring = "accuracy" if is_classifier(estimator) else "r2"
    if scoring and _is_router(estimator):
        estimator.scoring = _scorer(scoring, wanted=wanted)


def _scorer(scoring: Any, *, wanted: bool) -> Any:
    """A copy of a `scoring` parameter whose scorers ask for weights, or decline them."""
    from sklearn.metrics import get_scorer

    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _scorer(one, wanted=wanted) for name, one in scoring.items()}
    # A factory may hand out the same scorer every time.
    scorer = copy.deepcopy(get_scorer(scoring))
    if hasattr(scorer, "set_score_request"):
        scorer.set_score_request(sample_weight=wanted)
    return scorer


def _finals(estimator: Any) -> list[Any]:
    """The estimators that make a wrapper's predictions: its members, or a pipeline's last step."""
    attributes = _attributes(estimator)
    if steps := attributes.get("steps"):
        return [steps[-1][1]]
    members = [member for _, member in attributes.get("estimators") or ()]
    members += map(attributes.get, ("estimator", "regressor", "final_estimator"))
    return [member for member in members if hasattr(member, "fit")]


def _attributes(estimator: Any) -> dict[str, Any]:
    return getattr(estimator, "__dict__", {})


def _is_search(estimator: Any) -> bool:
    """Whether an estimator is a parameter search, and not TunedThresholdClassifierCV."""
    names = _attributes(estimator).keys()
    return names >= {"refit", "estimator"} and "response_method" not in names


def _fit_parameters(estimator: Any) -> dict[str, Any]:
    return parameters(getattr(type(estimator), "fit", None))


def _is_router(estimator: Any) -> bool:
    """Whether `fit` is scikit-learn's or imblearn's and forwards **params. A user's may not."""
    module = getattr(estimator.fit, "__module__", "")
    return module.startswith(("sklearn.", "imblearn.")) and "**" in _fit_parameters(estimator)
