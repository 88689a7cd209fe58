"""Adapters for estimator libraries: scikit-learn, XGBoost, LightGBM and CatBoost."""

import importlib
from functools import cache

from evalreport.learners.libraries.library import Library

# Each is the name of a library, and of the module here whose `LIBRARY` is its adapter.
LIBRARIES = ("catboost", "lightgbm", "sklearn", "xgboost")


def library_of(estimator: object) -> Library:
    """The adapter for an estimator."""
    kind: type = type(estimator)
    return library_for(kind)


@cache
def library_for(estimator: type) -> Library:
    """The adapter for a class of estimators, by the nearest of its bases that has one."""
    packages = (kind.__module__.partition(".")[0] for kind in estimator.__mro__)
    name = next((package for package in packages if package in LIBRARIES), "library")
    library: Library = importlib.import_module(f"{__name__}.{name}").LIBRARY
    return library
