"""Adapts an estimator's parameters to the class codes, columns and folds that its fit gets."""

import copy
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.dataset import Dataset
from evalreport.learners.layout import Layout
from evalreport.learners.libraries import library_of
from evalreport.learners.nesting import Nested, nested_in
from evalreport.metrics.prediction import Array
from evalreport.resampling.inner import InnerSplitter
from evalreport.tasks.coding import Coding

_USUAL_FOLDS = 5


@dataclass(frozen=True, eq=False)
class FitContext:
    """What `adapt` needs to know of a fit. `rows` are dataset positions, None after a sampler."""

    seed: int
    coding: Coding
    layout: Callable[[], Layout]
    inner: InnerSplitter | None = None
    dataset: Dataset | None = None
    rows: Array | None = None
    # The training matrix or table that `layout` describes, once there is one.
    x: Any = None


def assumes_positive_class(estimator: Any) -> bool:
    """Whether an estimator, or one inside it, takes class 1 for the positive one."""
    return any(
        library_of(inner).assumes_positive_class(inner) for inner, *_ in nested_in(estimator)
    )


def needs_table(estimator: Any) -> bool:
    """Whether an estimator, or one inside it, works only on the unencoded table."""
    return any(
        library_of(inner).needs_table(inner) for inner, same, *_ in nested_in(estimator) if same
    )


def adapt(estimator: Any, context: FitContext) -> Any:
    """Sets seeds, threads, classes, columns and `cv` in place, in nested estimators too."""
    for nested in {id(nested.estimator): nested for nested in nested_in(estimator)}.values():
        library = library_of(nested.estimator)
        library.seed(nested.estimator, context.seed)
        library.confine(nested.estimator)
        library.name_classes(nested.estimator, context.coding)
        if nested.same_columns:
            library.place_columns(nested.estimator, cache(partial(_layout_of, nested, context)))
        if (
            context.inner
            and context.inner.has_structure
            and "cv" in getattr(nested.estimator, "__dict__", ())
        ):
            _set_inner_folds(nested, context, context.inner)
    return estimator


def _layout_of(nested: Nested, context: FitContext) -> Layout:
    """The columns that a nested estimator gets. An imputer drops empty ones, and may add flags."""
    layout, x = context.layout(), context.x
    if nested.imputer is None or x is None:
        return layout
    if not library_of(nested.estimator).names_columns(nested.estimator):
        return layout
    matrix = np.array(x.to_numpy()) if hasattr(x, "columns") else x.copy()
    return layout.after(copy.deepcopy(nested.imputer).fit(matrix), len(layout.sources))


def _set_inner_folds(nested: Nested, context: FitContext, inner: InnerSplitter) -> None:
    """Sets a wrapper's `cv` to folds that respect groups and time, or warns if it cannot."""
    wrapper, dataset, rows = nested.estimator, context.dataset, context.rows
    cv, name = wrapper.cv, type(wrapper).__name__
    if (
        dataset is None
        or cv == "prefit"
        or (inner.in_time and type(cv).__name__ == "TimeSeriesSplit")
    ):
        return
    by_group = "Group" in type(cv).__name__ and dataset.groups is not None
    if (
        rows is not None
        and nested.same_rows
        and library_of(wrapper).takes_folds(wrapper, partition=not inner.in_time)
    ):
        if by_group:
            wrapper.cv = list(cv.split(rows, dataset.strata[rows], dataset.truth.take(rows).groups))
            return
        if cv is None or isinstance(cv, int):
            with suppress(Refused):
                wrapper.cv = inner.positions(dataset, rows, cv or _USUAL_FOLDS)
                return
    if by_group:
        raise Refused(
            f"{name} cannot get the groups for {type(cv).__name__} behind a sampler or another "
            "wrapper."
        )
    kept = "the order of time" if inner.in_time else "groups together"
    warnings.warn(
        f"The inner folds of {name} do not keep {kept}, so what it tunes or calibrates on them is "
        "too hopeful. The test scores are still honest.",
        stacklevel=1,
    )
