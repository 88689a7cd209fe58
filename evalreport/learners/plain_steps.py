"""Pipeline steps that are made of scikit-learn's, pandas' and Python's own parts.

They pickle with no code of ours, so a model that holds them loads without evalreport.
scikit-learn is imported late, since a study of outside predictions never needs it.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np


def applying(function: Any, **options: object) -> Any:
    """A step that calls a function on its input."""
    from sklearn.preprocessing import FunctionTransformer

    return FunctionTransformer(function, kw_args=options or None)


def getting(attribute: str) -> Any:
    """A step that takes an attribute of its input."""
    return applying(operator.attrgetter(attribute))


def calling(method: str, *arguments: object, **options: object) -> Any:
    """A step that calls a method of its input, such as "str.replace"."""
    if arguments or not options:
        return applying(operator.methodcaller(method, *arguments, **options))
    # skops loses the keywords of a methodcaller.
    return chained(getting(method), applying(operator.call, **options))


def chained(*steps: Any) -> Any:
    """Chains steps and pipelines into one flat pipeline."""
    from sklearn.pipeline import make_pipeline

    # Flat, since scikit-learn takes several times as long to print each further level.
    flat = (getattr(step, "steps", [("", step)]) for step in steps)
    return make_pipeline(*(step for named in flat for _, step in named))


def on_table(*steps: Any) -> Any:
    """Wraps DataFrame-to-DataFrame steps in one transformer with a short repr."""
    from sklearn.preprocessing import FunctionTransformer

    # With its argument excluded, vectorize only calls the function. Unlike a bound method or a
    # partial, it does not print what it holds, which here would take minutes.
    function = np.vectorize(chained(*steps).transform, excluded={0}, doc="")
    vars(function).pop("__wrapped__", None)
    return FunctionTransformer(function, feature_names_out="one-to-one")


def by_column(*steps: Any) -> Any:
    """Like `on_table`, but each column goes through the steps by itself."""
    return on_table(calling("apply", chained(*steps).transform))


def substituting(substitutions: Sequence[tuple[str, str]]) -> list[Any]:
    """The steps that put a series of text through regular expressions."""
    return [calling("str.replace", pat=old, repl=new, regex=True) for old, new in substitutions]


def one_hot(values: Sequence[float]) -> list[Any]:
    """The steps that one-hot encode a series of numbers. Those not in `values` are ignored."""
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(
        categories=[[*map(float, values)]], handle_unknown="ignore", sparse_output=False
    )
    return [
        calling("fillna", -1),
        calling("to_numpy", "float64"),
        calling("reshape", -1, 1),
        encoder,
    ]
