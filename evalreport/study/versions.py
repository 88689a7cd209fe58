"""The versions of the libraries that a study's numbers depend on, found without importing them."""

from collections.abc import Mapping
from functools import cache
from importlib import metadata

from evalreport.study.code import code_names
from evalreport.study.study import Study

_ALWAYS = ("evalreport", "scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas")


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def library_versions(study: Study) -> dict[str, str]:
    modules = {
        name.partition(".")[0] for name in code_names(study.spec.model_dump()) if "." in name
    }
    others = [_distributions().get(module, []) for module in modules - {"sklearn", "imblearn"}]
    names = [*_ALWAYS, *sorted(name for found in others for name in found)]
    return {name: metadata.version(name) for name in names}
