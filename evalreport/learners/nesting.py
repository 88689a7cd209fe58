"""Finds the estimators inside an estimator, and tells which get its table unchanged."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalreport.learners.redacting import without_data
from evalreport.usercode.builder import nested_parameters

_DEEPEST = 12
# scikit-learn takes several times as long to print each further level.
_DEEPEST_PRINTED = 4
_DEEPEST_OUTLINED = 1


class Nested(NamedTuple):
    """An estimator, and whether it is fitted on the very columns and rows of the outermost."""

    estimator: Any
    same_columns: bool = True
    same_rows: bool = True
    # The first of scikit-learn's imputers that the columns pass on their way to it.
    imputer: Any = None


def is_sampler(step: object) -> bool:
    # imbalanced-learn's pipeline has the method too, whatever it holds.
    return hasattr(step, "fit_resample") and not hasattr(step, "steps")


def _is_estimator(value: object) -> bool:
    return hasattr(value, "fit") and not isinstance(value, type)


def steps_of(estimator: Any) -> Iterator[Any]:
    """The steps of a pipeline and of those inside it, in order, or else the estimator itself."""
    if type(estimator).__name__ != "Pipeline" or not hasattr(estimator, "steps"):
        yield estimator
        return
    for _, step in estimator.steps:
        yield from steps_of(step) if _is_estimator(step) else ()


def printed(estimator: Any) -> str:
    """The estimator's repr, or an outline of its top levels if it is deeply nested."""
    estimator = without_data(estimator)
    deep = _is_deeper(estimator, _DEEPEST_PRINTED)
    text = "\n".join(_outline("", estimator, 0)) if deep else repr(estimator)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)[:2_000]


def _parts(estimator: Any) -> dict[str, Any]:
    parameters = nested_parameters(estimator).items()
    return {key: value for key, value in parameters if "__" not in key and _is_estimator(value)}


def _is_deeper(estimator: Any, levels: int) -> bool:
    return levels < 0 or any(_is_deeper(part, levels - 1) for part in _parts(estimator).values())


def _outline(label: str, estimator: Any, depth: int) -> Iterator[str]:
    parts = _parts(estimator)
    if not parts:
        yield f"{label}{estimator!r}"
    elif depth > _DEEPEST_OUTLINED:
        yield f"{label}{type(estimator).__name__}(…)"
    else:
        yield f"{label}{type(estimator).__name__}"
        for key, value in parts.items():
            yield from _outline(f"{'  ' * (depth + 1)}{key}: ", value, depth + 1)


def nested_in(estimator: Any, depth: int = _DEEPEST) -> Iterator[Nested]:
    """Yields an estimator, and then every estimator nested in it."""
    yield Nested(estimator)
    if not depth:
        return
    for child in _children(estimator):
        for inner in nested_in(child.estimator, depth - 1):
            same_columns = child.same_columns and inner.same_columns
            same_rows = child.same_rows and inner.same_rows
            yield Nested(inner.estimator, same_columns, same_rows, child.imputer or inner.imputer)


def _children(estimator: Any) -> Iterator[Nested]:
    attributes = getattr(estimator, "__dict__", {})
    # Searches, calibration, stacking and bagging fit on parts of the rows.
    rows = attributes.keys().isdisjoint({"cv", "max_samples"})
    columns = attributes.get("max_features", 1.0) == 1.0
    for key, value in attributes.items():
        if _is_estimator(value):
            yield Nested(value, columns and key not in ("final_estimator", "transformer"), rows)
        elif key in ("steps", "estimators", "transformer_list", "transformers") and isinstance(
            value, list | tuple
        ):
            members = [
                pair[1] for pair in value if isinstance(pair, list | tuple) and len(pair) > 1
            ]
            imputer = None
            for member in filter(_is_estimator, members):
                yield Nested(member, columns and key != "transformers", rows, imputer)
                if key == "steps":
                    columns = columns and keeps_columns(member)
                    rows = rows and not is_sampler(member)
                    if imputer is None and hasattr(member, "keep_empty_features"):
                        imputer = member


def keeps_columns(step: Any) -> bool:
    """Whether features can be followed through a step: a sampler, imputer or one-to-one step."""
    from sklearn.base import OneToOneFeatureMixin

    return (
        is_sampler(step)
        or isinstance(step, OneToOneFeatureMixin)
        or type(step).__name__.endswith("Imputer")
    )


def wraps(estimator: Any) -> bool:
    """Whether an estimator holds other estimators or functions, which it may run or change."""
    wrapping = {
        "estimator",
        "estimators",
        "steps",
        "regressor",
        "func",
        "transformers",
        "transformer_list",
    }
    return not wrapping.isdisjoint(vars(estimator))
