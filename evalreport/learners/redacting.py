"""Takes the data out of an estimator's parameters, before it is printed on a card."""

import copy
import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Number
from typing import Any

# Past these lengths, a dict, a list of text or a list of numbers is more likely data than settings.
_MOST_PAIRS, _MOST_TEXTS, _MOST_NUMBERS = 4, 4, 12
_LONGEST_REPR, _DEEPEST = 200, 30


@dataclass(frozen=True, repr=False)
class _Summary:
    text: str

    def __repr__(self) -> str:
        return f"<{self.text}>"


def without_data(value: Any, depth: int = _DEEPEST) -> Any:
    """An estimator or a parameter, with only the type and size of any table in it."""
    if value is None or isinstance(value, str | Number | type) or inspect.isfunction(value):
        return value
    kind, inner = type(value).__name__, partial(without_data, depth=depth - 1)
    if not depth or inspect.ismethod(value):
        return _Summary(getattr(value, "__qualname__", kind))
    if hasattr(value, "fit"):
        return _estimator(value, depth)
    if isinstance(value, partial):
        keywords = {key: inner(item) for key, item in value.keywords.items()}
        return partial(value.func, *map(inner, value.args), **keywords)
    if isinstance(value, Collection) and _is_data(value):
        return _Summary(f"{kind} of {len(value):,}")
    if type(value) is dict:
        return {key: inner(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(inner, value))
    return value if len(repr(value)) <= _LONGEST_REPR else _Summary(kind)


def _is_data(items: Any) -> bool:
    if hasattr(items, "columns") or hasattr(items, "name") or getattr(items, "ndim", 1) > 1:
        return True
    if getattr(items, "ndim", 1) == 0:
        return False
    if isinstance(items, Mapping):
        # A search's grid has the names of parameters for keys, and lists for values.
        return len(items) > _MOST_PAIRS and not all(isinstance(v, list) for v in items.values())
    if len(items) <= _MOST_TEXTS:
        return False
    # A pipeline's steps are pairs that hold estimators.
    if any(isinstance(item, tuple) and any(hasattr(x, "fit") for x in item) for item in items):
        return False
    return len(items) > _MOST_NUMBERS or not all(isinstance(item, Number) for item in items)


def _estimator(estimator: Any, depth: int) -> Any:
    if not hasattr(estimator, "__dict__"):
        return _Summary(type(estimator).__name__)
    bare = copy.copy(estimator)
    for key, value in vars(estimator).items():
        if key == "transformers" and isinstance(value, list):
            # The names of columns are public.
            parts = ((part[0], without_data(part[1], depth - 1), *part[2:]) for part in value)
            vars(bare)[key] = [*parts]
        elif not (key.startswith("_") or key.endswith("_")):
            vars(bare)[key] = without_data(value, depth - 1)
    return bare
