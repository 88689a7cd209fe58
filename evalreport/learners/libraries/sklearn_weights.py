"""How sample weights reach the estimators inside scikit-learn's wrappers.

Most wrappers hand on an argument of `fit`. Some, such as those that set a threshold, take weights
only by metadata routing, which cannot serve for all: AdaBoost and CatBoost have none.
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
    taken = set(map(direct_parameter, finals))
    if steps := _held(estimator).get("steps"):
        return (name := taken.pop()) and f"{steps[-1][0]}__{name}"
    if kind == "TransformedTargetRegressor" or _is_search(estimator):
        return taken.pop() if taken else WEIGHTS
    if _held(estimator).get("estimators"):
        return WEIGHTS if taken == {WEIGHTS} else None
    # Unless its estimator names the argument, it would weigh only the calibration.
    if kind == "CalibratedClassifierCV" and not all(
        type(final).__name__ == "FrozenEstimator" or (WEIGHTS in taken and WEIGHTS in _takes(final))
        for final in finals
    ):
        return None
    return WEIGHTS if WEIGHTS in _takes(estimator) else None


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
    return WEIGHTS in _takes(estimator)


def fit_routed(estimator: Any, rows: Rows) -> None:
    """Fits with weights for the final estimators and their scorers, and for no step before them."""
    from sklearn import config_context

    with config_context(enable_metadata_routing=True):
        for inner, *_ in nested_in(estimator):
            _request(inner, wanted=False)
        _request_along(estimator)
        estimator.fit(rows.x, rows.y, sample_weight=rows.weights)


def _request_along(estimator: Any) -> None:
    _request(estimator, wanted=True)
    for final in _finals(estimator) if _is_router(estimator) else ():
        _request_along(final)


def _request(estimator: Any, *, wanted: bool) -> None:
    from sklearn.base import is_classifier

    for method in ("fit", "score"):
        request = getattr(estimator, f"set_{method}_request", None)
        if request and WEIGHTS in parameters(request):
            request(sample_weight=wanted)
    scoring = _held(estimator).get("scoring")
    # These make their default scorer anew, so it can request nothing. "warn" is a default too.
    if scoring in (None, "warn") and type(estimator).__name__ in ("RFECV", "LogisticRegressionCV"):
        scoring = "accuracy" if is_classifier(estimator) else "r2"
    if scoring and _is_router(estimator):
        estimator.scoring = _scorer(scoring, wanted=wanted)


def _scorer(scoring: Any, *, wanted: bool) -> Any:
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
    """The estimators that a wrapper predicts by: a pipeline's last step, and not its others."""
    held = _held(estimator)
    if steps := held.get("steps"):
        return [steps[-1][1]]
    members = [member for _, member in held.get("estimators") or ()]
    members += map(held.get, ("estimator", "regressor", "final_estimator"))
    return [member for member in members if hasattr(member, "fit")]


def _held(estimator: Any) -> dict[str, Any]:
    return getattr(estimator, "__dict__", {})


def _is_search(estimator: Any) -> bool:
    """A tuned threshold has `refit` too."""
    return _held(estimator).keys() >= {"refit", "estimator"} and "response_method" not in _held(
        estimator
    )


def _takes(estimator: Any) -> dict[str, Any]:
    return parameters(getattr(type(estimator), "fit", None))


def _is_router(estimator: Any) -> bool:
    """Whether it hands its fit's arguments on. A fit of the user's own might drop them."""
    module = getattr(estimator.fit, "__module__", "")
    return module.startswith(("sklearn.", "imblearn.")) and "**" in _takes(estimator)
