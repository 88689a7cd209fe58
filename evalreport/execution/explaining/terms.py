"""The terms of a linear model as a card lists them, with each category against a reference."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.explaining.dependence import levels
from evalreport.execution.fits import Equation
from evalreport.metrics.prediction import Array
from evalreport.results.base import CoefficientScale


class TermKey(NamedTuple):
    """Names a term. `category` and `reference` are codes of its column."""

    kind: Literal["intercept", "slope", "category", "missing"]
    column: str | None = None
    category: int | None = None
    reference: int | None = None


def reference_categories(
    columns: Mapping[str, Column], trainings: Sequence[Array]
) -> dict[str, int]:
    """The code of each categorical column's reference, given the training rows of every fit.

    Among the categories that the most fits see, it is the first of two, or else the commonest.
    """
    references = {}
    for name, column in columns.items():
        if column.categories is None or not len(codes := levels(column)):
            continue
        fits = np.sum([np.isin(codes, column.values[rows]) for rows in trainings], axis=0)
        rows = np.bincount(column.values + 1)[codes + 1] * ((codes >= 0).sum() > 2)
        best = max(range(len(codes)), key=lambda i: (fits[i], codes[i] >= 0, rows[i]))
        references[name] = int(codes[best])
    return references


def reference_class(dataset: Dataset, scale: CoefficientScale) -> int | None:
    """The negative class or, for a multinomial model, the commonest."""
    task = dataset.task
    if others := [code for code in range(len(task.classes)) if code not in task.judged]:
        return others[0]
    return int(dataset.truth.class_rows.argmax()) if scale == "log_odds" else None


def terms_of(
    equation: Equation, dataset: Dataset, references: Mapping[str, int]
) -> dict[TermKey, Array]:
    """Each term's value for each output of the equation, the intercept first."""
    intercept, terms = np.array(equation.intercept), {}
    for name, values in equation.terms.items():
        column = dataset.columns[name]
        if column.categories is None:
            terms[TermKey("slope", name)], terms[TermKey("missing", name)] = np.array(values)
        elif name in references:
            by_code = dict(zip(levels(column).tolist(), np.array(values), strict=True))
            base = by_code.pop(references[name])
            intercept = intercept + base
            for code, value in by_code.items():
                terms[TermKey("category", name, code, references[name])] = value - base
    return {TermKey("intercept"): intercept, **terms}
