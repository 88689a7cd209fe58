"""Every use of another library's private parts. Each has a plain route for when the part is gone.

Libraries are imported late, so that this module costs nothing to import.
"""

import copy
import inspect
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

_SKLEARN_TREES = "sklearn.tree._classes"
# These turn their seed into a generator once, at the start of a fit.
_SEEDED_ONCE = (_SKLEARN_TREES, "sklearn.svm._classes")
# Where these estimators spend their time, whichever kind of prediction is asked of them.
_SHARED_CALLS = {
    "sklearn.ensemble._forest": "predict_proba",
    "sklearn.ensemble._bagging": "predict_proba",
    "sklearn.ensemble._gb": "decision_function",
    "sklearn.ensemble._hist_gradient_boosting.gradient_boosting": "_raw_predict",
    "sklearn.neighbors._classification": "predict_proba kneighbors",
}


def _private(name: str) -> Any:
    """The object of that dotted name, or None."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return None


def constraints(kind: type) -> dict[str, list[Any]]:
    """What scikit-learn allows for each parameter of a class. Empty where it does not say."""
    declared = getattr(kind, "_parameter_constraints", {})
    return {key: allowed for key, allowed in declared.items() if isinstance(allowed, list)}


def validate_parameter(kind: type, key: str, value: Any) -> None:
    """Raises the ValueError that the start of a fit would. Else the fit itself raises it."""
    if validate := _validator():
        validate(constraints(kind), {key: value}, kind.__name__)


def can_validate() -> bool:
    return _validator() is not None


@cache
def _validator() -> Any:
    return _private("sklearn.utils._param_validation:validate_parameter_constraints")


def allowed_words(kind: type, key: str) -> list[str]:
    options = (getattr(allowed, "options", ()) for allowed in constraints(kind).get(key, ()))
    return sorted(word for words in options for word in words if isinstance(word, str))


def is_limit(kind: type, key: str, value: float, *, upper: bool) -> bool:
    """Whether a parameter can go no further than this value."""
    side = "right" if upper else "left"
    return any(getattr(allowed, side, None) == value for allowed in constraints(kind).get(key, ()))


def inherits_parameters(kind: object) -> bool:
    """Whether a class that takes any keyword names its parameters in its bases, as XGBoost's do."""
    return hasattr(kind, "_get_param_names")


def declared_type(estimator: object) -> object:
    """ "classifier" or "regressor", as estimators said it before scikit-learn had tags."""
    return getattr(estimator, "_estimator_type", None)


def set_classes(classifier: Any, labels: Any) -> None:
    """Gives a fitted classifier other labels. Raises `AttributeError` where it cannot take them."""
    try:
        classifier.classes_ = labels
    except AttributeError:
        # The ridge classifiers of scikit-learn 1.6 only pass on those of their binarizer.
        classifier._label_binarizer = copy.copy(classifier._label_binarizer)
        classifier._label_binarizer.classes_ = labels


def scorer_parts(scorer: object) -> tuple[Any, dict[str, Any]]:
    """The metric behind what make_scorer made, and the very dict of its arguments."""
    return getattr(scorer, "_score_func", None), getattr(scorer, "_kwargs", {})


def takes_one_column(transformer: object) -> bool:
    """Whether it is one of skrub's encoders, which take a Series and not a table."""
    return bool(getattr(transformer, "__single_column_transformer__", False))


def seeds_once(estimator: object) -> bool:
    return type(estimator).__module__ in _SEEDED_ONCE


def can_skip_checks(estimator: Any) -> bool:
    """Whether it is a tree whose fit, with `check_input=False`, takes a float32 array as it is."""
    return type(estimator).__module__ == _SKLEARN_TREES and _takes_check_input(estimator.__class__)


@cache
def _takes_check_input(kind: Any) -> bool:
    return "check_input" in inspect.signature(kind.fit).parameters


@contextmanager
def computing_once(estimator: Any) -> Iterator[None]:
    """Classes, probabilities and scores of one matrix share the work that they have in common."""
    shared = _SHARED_CALLS.get(type(estimator).__module__, "").split()
    names = [name for name in shared if hasattr(estimator, name)]
    for name in names:
        setattr(estimator, name, _remembering(getattr(estimator, name)))
    try:
        yield
    finally:
        for name in names:
            delattr(estimator, name)


def _remembering(compute: Any) -> Any:
    """A method that keeps its last answer, for a matrix that cannot change."""
    import numpy as np

    last = list[Any]()

    def remembering(x: Any, *arguments: Any, **options: Any) -> Any:
        if arguments or not isinstance(x, np.ndarray) or x.flags.writeable:
            return compute(x, *arguments, **options)
        if not last or last[0] is not x or last[1] != options:
            last[:] = x, options, compute(x, **options)
        return copy.deepcopy(last[2])

    return remembering


def first_rounds(boosting: Any, rounds: int) -> Any:
    """Fitted histogram boosting, cut to so many rounds. If this raises, each is fitted alone."""
    part = copy.copy(boosting)
    part._predictors = boosting._predictors[:rounds]
    return part


def pruned(tree: Any, alpha: float) -> Any:
    """A fitted tree, pruned to this `ccp_alpha`. If this raises, each is fitted alone."""
    part = copy.copy(tree)
    part.ccp_alpha = alpha
    part._prune_tree()
    return part


def searches_row_by_row(neighbours: object) -> bool:
    """Whether a row's neighbours cannot depend on which other rows are asked for with it."""
    return getattr(neighbours, "_fit_method", None) in ("kd_tree", "ball_tree")


def start_resource_trackers() -> None:
    """Starts the helpers that a worker's start would. Else Ctrl-C can hit it while it starts."""
    # Else a select.py in the working folder would stand in for Python's, and be run.
    os.putenv("PYTHONSAFEPATH", "1")
    try:
        for package in ("multiprocessing", "loky.backend"):
            if start := _private(f"{package}.resource_tracker:ensure_running"):
                start()
    finally:
        if "PYTHONSAFEPATH" not in os.environ:
            os.unsetenv("PYTHONSAFEPATH")


@lru_cache(maxsize=1)
def leave_joblib_workers(user: object) -> None:
    """Has joblib start new workers when the `user` changes, since the old keep their modules.

    They are not stopped, as a call may still be using them. They end once none does.
    """
    for package in ("joblib.externals.loky", "loky"):
        module = sys.modules.get(f"{package}.reusable_executor")
        if getattr(module, "_executor", None):
            vars(module)["_executor"] = None
