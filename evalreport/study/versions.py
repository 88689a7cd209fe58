"""The versions of the libraries that a study's numbers depend on, found without importing them."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from typing import Any

from evalreport.study.study import Study

_ALWAYS = ("evalreport", "scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas")
_CODE_KEYS = ("estimator", "function", "factory", "loader")


def dotted_names(value: Any) -> Iterator[str]:
    """Every dotted name of code in part of a study, at any depth."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            if key in _CODE_KEYS and isinstance(item, str) and "." in item:
                yield item
            yield from dotted_names(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from dotted_names(item)


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def library_versions(study: Study) -> dict[str, str]:
    modules = {name.partition(".")[0] for name in dotted_names(study.spec.model_dump())}
    others = [_distributions().get(module, []) for module in modules - {"sklearn", "imblearn"}]
    names = [*_ALWAYS, *sorted(name for found in others for name in found)]
    return {name: metadata.version(name) for name in names}
