"""Every use of another library's private API. Most have a fallback in case it is removed.

Libraries are imported lazily, so that this module is fast to import.
"""

import copy
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

_LOKYS = ("joblib.externals.loky", "loky")


def _private(name: str) -> Any:
    """Imports an object by its dotted name. Returns None if it does not exist."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return None


def constraints(kind: type) -> dict[str, list[Any]]:
    """What scikit-learn allows for each parameter of a class. Empty where it does not say."""
    declared = getattr(kind, "_parameter_constraints", {})
    return {key: allowed for key, allowed in declared.items() if isinstance(allowed, list)}


def validate_parameter(kind: type, key: str, value: Any) -> None:
    """Raises the ValueError that a fit would for this value, if scikit-learn's validator exists."""
    if validate := _validator():
        validate(constraints(kind), {key: value}, kind.__name__)


@cache
def _validator() -> Any:
    return _private("sklearn.utils._param_validation:validate_parameter_constraints")


def allowed_words(kind: type, key: str) -> list[str]:
    """The strings that scikit-learn allows for a parameter."""
    options = (getattr(allowed, "options", ()) for allowed in constraints(kind).get(key, ()))
    return sorted(word for words in options for word in words if isinstance(word, str))


def is_limit(kind: type, key: str, value: float, *, upper: bool) -> bool:
    """Whether `value` is the upper (or lower) bound that scikit-learn allows for a parameter."""
    side = "right" if upper else "left"
    return any(getattr(allowed, side, None) == value for allowed in constraints(kind).get(key, ()))


def inherits_parameters(kind: object) -> bool:
    """Whether a class that takes any keyword names its parameters in its bases, as XGBoost's do."""
    return hasattr(kind, "_get_param_names")


def declared_type(estimator: object) -> object:
    """The kind that an estimator declared before scikit-learn had tags, such as "classifier"."""
    return getattr(estimator, "_estimator_type", None)


def set_classes(classifier: Any, labels: Any) -> None:
    """Replaces a fitted classifier's `classes_`. Raises `AttributeError` if that is read-only."""
    try:
        classifier.classes_ = labels
    except AttributeError:
        # In scikit-learn 1.6, a ridge classifier's `classes_` is a property of its binarizer.
        classifier._label_binarizer = copy.copy(classifier._label_binarizer)
        classifier._label_binarizer.classes_ = labels


def scorer_parts(scorer: object) -> tuple[Any, dict[str, Any]]:
    """The metric inside a scorer from `make_scorer`, and the dict of its arguments, uncopied."""
    return getattr(scorer, "_score_func", None), getattr(scorer, "_kwargs", {})


def takes_one_column(transformer: object) -> bool:
    """Whether a transformer takes a Series and not a table, as skrub's encoders do."""
    return bool(getattr(transformer, "__single_column_transformer__", False))


# By module, the methods through which all of a classifier's kinds of prediction pass.
_SHARED_WORK = {
    "sklearn.neighbors._classification": ("predict_proba", "kneighbors"),
    "sklearn.ensemble._forest": ("predict_proba",),
    "sklearn.ensemble._hist_gradient_boosting.gradient_boosting": ("_raw_predict",),
}


def shares_work(estimator: Any) -> bool:
    """Whether `computing_once` applies. Such an estimator never changes the rows that it gets."""
    return type(estimator).__module__ in _SHARED_WORK


@contextmanager
def computing_once(estimator: Any) -> Iterator[None]:
    """Has `predict`, `predict_proba` and `decision_function` share their work on the same rows."""
    shared = _SHARED_WORK.get(type(estimator).__module__, ())
    names = [name for name in shared if hasattr(estimator, name)]
    for name in names:
        setattr(estimator, name, _cache_last_result(getattr(estimator, name)))
    try:
        yield
    finally:
        for name in names:
            delattr(estimator, name)


def _cache_last_result(compute: Any) -> Any:
    """Wraps a method to cache its last result. Its argument must not change between calls."""
    last = list[Any]()

    def remembering(x: Any, *arguments: Any, **options: Any) -> Any:
        if arguments:
            return compute(x, *arguments, **options)
        if not last or last[0] is not x or last[1] != options:
            last[:] = x, options, compute(x, **options)
        return copy.deepcopy(last[2])

    return remembering


def first_rounds(boosting: Any, rounds: int) -> Any:
    """A copy of fitted histogram boosting that keeps only its first rounds."""
    part = copy.copy(boosting)
    part._predictors = boosting._predictors[:rounds]
    return part


def pruned(tree: Any, alpha: float) -> Any:
    """A copy of a fitted tree, pruned to this `ccp_alpha`."""
    part = copy.copy(tree)
    part.ccp_alpha = alpha
    part._prune_tree()
    return part


def start_resource_trackers() -> None:
    """Starts the resource trackers before any worker, so that Ctrl-C cannot interrupt them."""
    # Otherwise a select.py in the working folder would shadow the standard module, and be run.
    os.putenv("PYTHONSAFEPATH", "1")
    try:
        for package in ("multiprocessing", "loky.backend"):
            if start := _private(f"{package}.resource_tracker:ensure_running"):
                start()
    finally:
        if "PYTHONSAFEPATH" not in os.environ:
            os.unsetenv("PYTHONSAFEPATH")


def is_class_token(text: str) -> bool:
    """Whether a string is the random id by which cloudpickle knows a class that it has pickled."""
    pickling = sys.modules["cloudpickle.cloudpickle"]
    return text in getattr(pickling, "_DYNAMIC_CLASS_TRACKER_BY_ID", ())


def default_output(transformer: Any, container: str) -> None:
    """Does for one transformer what `sklearn.set_config(transform_output=...)` does for all.

    Its own `set_output` would raise if it holds a transformer that lacks that method.
    """
    if hasattr(transformer, "_sklearn_auto_wrap_output_keys"):
        vars(transformer).setdefault("_sklearn_output_config", {"transform": container})


def sets_output(transformer: Any) -> bool:
    """Whether `set_output` has been called on a transformer."""
    return hasattr(transformer, "_sklearn_output_config")


@contextmanager
def keeping_joblib_workers() -> Iterator[None]:
    """Gives the caller back the joblib workers that `leave_joblib_workers` takes in the block."""
    modules = [sys.modules.get(f"{package}.reusable_executor") for package in _LOKYS]
    executors = [(module, getattr(module, "_executor", None)) for module in modules]
    try:
        yield
    finally:
        for module, executor in executors:
            if executor:
                vars(module)["_executor"] = executor


@lru_cache(maxsize=1)
def leave_joblib_workers(user: object) -> None:
    """Makes joblib start new workers when `user` changes, since old ones keep stale modules.

    The old workers are not stopped, as a call may still be using them. They exit when unused.
    """
    for package in _LOKYS:
        module = sys.modules.get(f"{package}.reusable_executor")
        if getattr(module, "_executor", None):
            vars(module)["_executor"] = None
