"""An adapter for each library of estimators: all that is particular to it."""

import importlib
from functools import cache

from evalreport.learners.libraries.library import Library

# Each is a package's name, and that of our module whose LIBRARY adapts it.
LIBRARIES = ("catboost", "lightgbm", "sklearn", "xgboost")


def library_of(estimator: object) -> Library:
    """The adapter for the nearest of an estimator's classes that has one."""
    kind: type = type(estimator)
    return library_for(kind)


@cache
def library_for(estimator: type) -> Library:
    """The same for a class."""
    packages = (kind.__module__.partition(".")[0] for kind in estimator.__mro__)
    name = next((package for package in packages if package in LIBRARIES), "library")
    library: Library = importlib.import_module(f"{__name__}.{name}").LIBRARY
    return library
