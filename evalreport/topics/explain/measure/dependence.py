"""Partial dependence: how each column moves a model's predictions, over the splits."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.explaining.dependence import grid
from evalreport.execution.fits import Responses
from evalreport.execution.phases import Fits
from evalreport.results.explain import ColumnDependence, Dependence, Importance, Response
from evalreport.topics.explain.measure.fits import count_levels, outputs, why_none

TOP_COLUMNS = 6


def dependence(dataset: Dataset, scored: Fits, ranked: Importance | None) -> Dependence | None:
    """Partial dependence on the most important columns, averaged over the splits."""
    pairs = [
        (f, r.responses) for f, r in zip(scored.fits, scored.results, strict=True) if r.responses
    ]
    if not pairs or ranked is None:
        return None
    fits = [responses for _, responses in pairs]
    if reason := why_none(fits):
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
            for output, label in outputs(dataset)
        ]
        if column.categories is None:
            yield ColumnDependence(column=name, numbers=points.values.tolist(), responses=responses)
        else:
            yield ColumnDependence(
                column=name,
                categories=points.spelt.tolist(),
                left_out=count_levels(column) - len(points.values),
                responses=responses,
            )
