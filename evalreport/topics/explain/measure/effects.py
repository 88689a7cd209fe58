"""How each column moves a model's predictions: coefficients and partial dependence, over splits."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.execution.explaining.dependence import grid, levels
from evalreport.execution.fits import Equation, Responses
from evalreport.execution.phases import Fits
from evalreport.metrics.prediction import Array
from evalreport.results.explain import (
    ClassTerms,
    Coefficients,
    ColumnDependence,
    Dependence,
    Importance,
    Response,
    Term,
)
from evalreport.stats.disclosure import FEWEST_ROWS, is_aggregate

TOP_COLUMNS = 6
_UNLIKE = "The splits chose models of different kinds, whose numbers are on different scales."
# The fields that name a term, and its values by fit and class.
_Named = tuple[dict[str, Any], Array]


def coefficients(experiment: Experiment, outer: Fits) -> Coefficients | None:
    """A linear model's coefficients, over the splits that rank the models and any refit."""
    fits = [result.equation for result in outer.results if result.equation]
    if not fits:
        return None
    if reason := _reason(fits):
        return Coefficients(reason=reason)
    dataset, splits = experiment.dataset, len(experiment.splits.splits)
    named = _terms(dataset, fits)
    listed = {(what.get("column"), what["kind"]) for what, _ in named}
    against = _reference_class(dataset, fits[0])
    equations = []
    for output, label in _outputs(dataset):
        if output != against:
            terms = [
                _term(
                    what, values[:, output] - (0 if against is None else values[:, against]), splits
                )
                for what, values in named
                if what["kind"] != "missing" or np.nan_to_num(values).any()
            ]
            equations.append(ClassTerms(label=label, terms=terms))
    return Coefficients(
        scale=fits[0].scale,
        equations=equations,
        against=None if against is None else dataset.task.labels[against],
        splits=splits,
        penalised=any(fit.penalised for fit in fits),
        imputed=[
            what["column"]
            for what, values in named
            if what["kind"] == "missing" and not np.nan_to_num(values).any()
        ],
        abridged=[name for name in fits[0].terms if _is_abridged(dataset, name, listed)],
    )


def _terms(dataset: Dataset, fits: Sequence[Equation]) -> list[_Named]:
    """The intercept and all other terms, with each column's categories against one reference."""
    intercept = np.array([fit.intercept for fit in fits])
    named: list[_Named] = []
    for name in fits[0].terms:
        column = dataset.columns[name]
        values = np.array([fit.terms[name] for fit in fits]).swapaxes(0, 1)
        if column.categories is None:
            if is_aggregate(column.values):
                named.append(({"kind": "slope", "column": name}, values[0]))
            # Only a missing-value term that rests on enough rows, or is zero, can be published.
            is_public = column.missing.sum() >= FEWEST_ROWS or not np.nan_to_num(values[1]).any()
            if is_public and not np.isnan(values[1]).all():
                named.append(({"kind": "missing", "column": name}, values[1]))
            continue
        if not len(codes := levels(column)):
            continue
        base = _reference(column, codes, (~np.isnan(values[:, :, 0])).sum(axis=1))
        labels = Column(codes, column.categories).spelt
        what = {"kind": "category", "column": name, "reference": labels[base]}
        intercept = intercept + values[base]
        named += [
            (what | {"category": label}, values[level] - values[base])
            for level, label in enumerate(labels)
            if level != base
        ]
    return [({"kind": "intercept"}, intercept), *named]


def _reference(column: Column, codes: Array, fits: Array) -> int:
    """The reference category, as a position in `codes`.

    `fits` counts the fits that saw each category. Among those seen by the most, the reference is
    the first of two, or else the commonest.
    """
    rows = [(column.values == code).sum() if (codes >= 0).sum() > 2 else 0 for code in codes]
    return max(range(len(codes)), key=lambda level: (fits[level], codes[level] >= 0, rows[level]))


def _term(what: dict[str, Any], values: Array, splits: int) -> Term:
    """A term's summary over the splits. `values` has one for each split, and then any refit's."""
    refit = values[-1] if len(values) > splits else None
    learnt = values[:splits][~np.isnan(values[:splits])]
    if not len(learnt):
        return Term(**what, refit=refit)
    return Term(
        **what,
        value=learnt.mean(),
        spread=learnt.std(ddof=1) if len(learnt) > 1 else None,
        least=learnt.min(),
        most=learnt.max(),
        splits=len(learnt),
        refit=refit,
    )


def _reference_class(dataset: Dataset, fit: Equation) -> int | None:
    """The negative class or, for a multinomial model, the commonest."""
    task = dataset.task
    if others := [code for code in range(len(task.classes)) if code not in task.judged]:
        return others[0]
    return int(dataset.truth.class_rows.argmax()) if fit.scale == "log_odds" else None


def _is_abridged(dataset: Dataset, name: str, listed: Collection[tuple[Any, str]]) -> bool:
    """Whether some of a column's terms rest on too few rows to be listed, or are too many."""
    column = dataset.columns[name]
    if column.categories is not None:
        return _count_levels(column) > len(levels(column))
    kinds = ("slope", "missing") if column.missing.any() else ("slope",)
    return any((name, kind) not in listed for kind in kinds)


def dependence(dataset: Dataset, scored: Fits, ranked: Importance | None) -> Dependence | None:
    """Partial dependence on the most important columns, averaged over the splits."""
    pairs = [
        (f, r.responses) for f, r in zip(scored.fits, scored.results, strict=True) if r.responses
    ]
    if not pairs or ranked is None:
        return None
    fits = [responses for _, responses in pairs]
    if reason := _reason(fits):
        return Dependence(reason=reason)
    weights = [dataset.truth.relative_weights[fit.split.test].sum() for fit, _ in pairs]
    columns = list(islice(_varied(dataset, fits, weights, ranked), TOP_COLUMNS))
    if not columns:
        return Dependence(reason="No column has two values that every split could try.")
    rows = sum(fit.rows for fit in fits)
    return Dependence(scale=fits[0].scale, columns=columns, rows=rows, splits=len(fits))


def _varied(
    dataset: Dataset, fits: Sequence[Responses], weights: Sequence[float], ranked: Importance
) -> Iterator[ColumnDependence]:
    """Partial dependence by column, most important first, at the values that every split tried."""
    for name in (importance.column for importance in ranked.columns):
        if not all(name in fit.means for fit in fits):
            continue
        column, means = dataset.columns[name], np.array([fit.means[name] for fit in fits])
        shared = ~np.isnan(means).any(axis=(0, 2))
        if shared.sum() < 2:
            continue
        means, points = means[:, shared], Column(grid(column)[shared], column.categories)
        responses = [
            Response(
                label=label,
                mean=np.average(means[..., output], axis=0, weights=weights).tolist(),
                least=means[..., output].min(axis=0).tolist(),
                most=means[..., output].max(axis=0).tolist(),
            )
            for output, label in _outputs(dataset)
        ]
        if column.categories is None:
            yield ColumnDependence(column=name, numbers=points.values.tolist(), responses=responses)
        else:
            yield ColumnDependence(
                column=name,
                categories=points.spelt.tolist(),
                left_out=_count_levels(column) - len(points.values),
                responses=responses,
            )


def _reason(fits: Sequence[Equation] | Sequence[Responses]) -> str | None:
    """Why nothing can be shown, or None. One failed fit is enough, to avoid a biased subset."""
    if reasons := [fit.reason for fit in fits if fit.reason]:
        some = f" That holds for {len(reasons)} of its {len(fits)} fits."
        return reasons[0] + (some if len(reasons) < len(fits) else "")
    return _UNLIKE if len({fit.scale for fit in fits}) > 1 else None


def _outputs(dataset: Dataset) -> list[tuple[int, str | None]]:
    """The position and the label of each class to explain, or of a numeric target."""
    task = dataset.task
    return [(code, task.labels[code]) for code in task.judged] if task.classes else [(0, None)]


def _count_levels(column: Column) -> int:
    return 0 if column.categories is None else len(np.unique(column.values))
