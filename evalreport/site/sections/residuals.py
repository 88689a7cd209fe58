"""Where a regressor goes wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from evalreport.report.blocks import Blocks, Details, Grid, Only, Paragraph
from evalreport.report.charts.kinds import Corners, DensityChart
from evalreport.report.figures import Cell, Figure, Table, TableColumn, titled
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.mistakes import Density, ErrorBand
from evalreport.results.rounding import MOST_PLACES, decimals, number, own_places
from evalreport.results.wording import count, range_text, shorten
from evalreport.site.sections.data import bin_names, histogram

MOST_CELLS = 400
# An error below this share of the target's size comes from floating-point arithmetic.
_NOISE = 1e-12


def _coarser(grid: Density) -> Density:
    """The grid with its cells merged two by two. An odd bin at the end stands alone."""
    merged: Counter[tuple[int, int]] = Counter()
    for i, j, rows in grid.cells:
        merged[i // 2, j // 2] += rows
    return grid.model_copy(
        update={
            "x_edges": [*grid.x_edges[:-1:2], grid.x_edges[-1]],
            "y_edges": [*grid.y_edges[:-1:2], grid.y_edges[-1]],
            "cells": [(i, j, rows) for (i, j), rows in merged.items()],
        }
    )


def _scale_notes(grid: Density) -> str:
    """A caption's sentences on any logarithmic axis, and on rows that are off the scale."""
    notes = ""
    if grid.x_knee and grid.y_knee:
        notes = " Both axes are logarithmic away from zero."
    elif grid.x_knee or grid.y_knee:
        notes = f" The {'x' if grid.x_knee else 'y'} axis is logarithmic away from zero."
    return notes + (f" Off this scale: {count(grid.outside, 'row')}." if grid.outside else "")


def _density(
    grid: Density, x_title: str, y_title: str, fill: str, guide: Corners
) -> tuple[DensityChart, Table]:
    while len(grid.cells) > MOST_CELLS:
        grid = _coarser(grid)
    xs, ys = bin_names(grid.x_edges), bin_names(grid.y_edges)
    tips = [f"{count(rows, 'row')}: {xs[i]}, {ys[j]}" for i, j, rows in grid.cells]
    counts = {(i, j): count(rows) for i, j, rows in grid.cells}
    across, down = sorted({i for i, _ in counts}), sorted({j for _, j in counts}, reverse=True)
    table = Table.of(
        TableColumn(Cell(y_title, f"{x_title} across"), [ys[j] for j in down]),
        *(TableColumn(xs[i], [counts.get((i, j), "") for j in down]) for i in across),
    )
    return DensityChart(grid, tips, x_title, y_title, fill, guide), table


def of_model(view: DatasetView, model: str) -> Blocks:
    result = view.dataset.models[model]
    residuals = result.residuals
    if residuals is None:
        return
    bands = [band for band in residuals.by_size if band.mae is not None]
    size = max(map(abs, residuals.predicted_by_actual.x_edges))
    is_exact = bool(bands) and max(band.mae or 0 for band in bands) <= _NOISE * size
    if not result.void:
        exact = f"On {view.internal.rows}, it has no error beyond rounding."
        yield Paragraph(exact if is_exact else _answer(view, bands))
    against_actual = _against_actual(view, model, residuals.predicted_by_actual)
    if is_exact:
        # A chart of its residuals would show only noise.
        yield Grid([against_actual])
        return
    yield Grid([against_actual, _against_predicted(view, model, residuals.residual_by_predicted)])
    if bands:
        by_size = _by_size(view, model, bands)
        yield Details(by_size.title, [by_size])
    caption = f"Right of zero, it predicted too little. From {view.internal.rows}."
    axis, fill = "Actual minus predicted", view.colours[model]
    spread = histogram("residuals", "Residuals", caption, residuals.histogram, axis, fill, 0)
    yield Only("html", [Details("How the residuals are spread", [Grid([spread])])])
    yield Only("markdown", titled(replace(spread.table, title=spread.title)))


def _against_actual(view: DatasetView, model: str, grid: Density) -> Figure | None:
    if not grid.cells:
        return None
    target = shorten(view.dataset.target, 28)
    diagonal = [(x, x) for x in (grid.x_edges[0], grid.x_edges[-1])]
    return Figure(
        "Predicted against actual",
        f"Perfect predictions lie on the dashed line. From {view.internal.rows}."
        + _scale_notes(grid),
        *_density(grid, f"Actual {target}", f"Predicted {target}", view.colours[model], diagonal),
        key="predicted-against-actual",
        detail="Stronger cells hold more rows.",
    )


def _against_predicted(view: DatasetView, model: str, grid: Density) -> Figure | None:
    if not grid.cells:
        return None
    target = shorten(view.dataset.target, 28)
    level = [(x, 0.0) for x in (grid.x_edges[0], grid.x_edges[-1])]
    return Figure(
        "Residuals against predicted",
        "A residual is actual minus predicted. An even band round zero is healthy."
        + _scale_notes(grid),
        *_density(grid, f"Predicted {target}", "Residual", view.colours[model], level),
        key="residuals-against-predicted",
        detail="A curve is a pattern that the model misses, and a funnel shows where its errors "
        f"are larger. Stronger cells hold more rows. From {view.internal.rows}.",
    )


def _band_names(bands: Sequence[ErrorBand]) -> list[str]:
    """Each band's range of the target, with decimals enough that no two ends print alike."""
    ends = {end for band in bands for end in (band.low, band.high) if end is not None}
    widths = [b.high - b.low for b in bands if b.low is not None and b.high is not None]
    places = decimals(min(ends, default=None), 0, median(widths or [0]))
    while len({number(end, places) for end in ends}) < len(ends) and places < MOST_PLACES:
        places += 1

    def name(low: str | None, high: str | None) -> str:
        return f"{low} or more" if low and high is None else range_text(low, high)

    def text(end: float | None) -> str | None:
        return None if end is None else number(end, places)

    return [name(text(band.low), text(band.high)) for band in bands]


def _errors(
    bands: Sequence[ErrorBand], values: Sequence[float | None], signed: bool = False
) -> list[str]:
    """Errors as text, to the decimals of the bands' usual error unless that would erase one."""
    places = decimals(median(band.mae or 0 for band in bands))
    return [number(x, own_places(x, None, None, places), signed=signed) for x in values]


def _answer(view: DatasetView, bands: Sequence[ErrorBand]) -> str:
    """How the mean error depends on the size of the target."""
    if len(bands) < 2:
        return ""
    maes = [band.mae or 0 for band in bands]
    errors, names, target = _errors(bands, maes), _band_names(bands), view.dataset.target
    best, worst = maes.index(min(maes)), maes.index(max(maes))
    if errors[best] == errors[worst]:
        return f"Its mean absolute error is {errors[best]} for small and large “{target}” alike."
    return (
        f"Its mean absolute error is largest, {errors[worst]}, where the actual “{target}” is "
        f"{names[worst]}. It is smallest, {errors[best]}, where that is {names[best]}."
    )


def _by_size(view: DatasetView, model: str, bands: Sequence[ErrorBand]) -> Table:
    names = map(Cell, _band_names(bands), (count(band.rows, "row") for band in bands))
    baselines = [band.baseline_mae for band in bands]
    compared = model != view.baseline and any(mae is not None for mae in baselines)
    note = (
        f"From {view.internal.rows}. MAE is the mean absolute error, and RMSE the root of the mean "
        "squared one. A residual is actual minus predicted. Grouped by the actual value, its mean "
        "tends to rise from low to high even for a good model, so a slope alone is no fault."
    )
    if compared and view.baseline == BASELINE and not view.dataset.naive_baseline:
        note += " The baseline's constant is hard to beat in the band that holds it."
    return Table.of(
        TableColumn(f"Actual {view.dataset.target}", names),
        TableColumn("MAE", _errors(bands, [band.mae for band in bands])),
        TableColumn(Cell("MAE", view.baseline_word), _errors(bands, baselines))
        if compared
        else None,
        TableColumn("RMSE", _errors(bands, [band.rmse for band in bands])),
        TableColumn("Mean residual", _errors(bands, [band.bias for band in bands], signed=True)),
        notes=[note],
        key="error-by-size-of-the-target",
        title="Error by size of the target",
    )
