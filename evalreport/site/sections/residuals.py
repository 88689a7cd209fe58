"""Where a regressor goes wrong."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from evalreport.report.blocks import Blocks, Grid
from evalreport.report.charts.kinds import GREY, Corners, DensityChart, DotChart, IntervalRow
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.mistakes import Density, ErrorBand
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, range_text, shorten
from evalreport.site.sections.data import bin_names, histogram

MOST_CELLS = 400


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
        which = "horizontal" if grid.x_knee else "vertical"
        notes = f" The {which} axis is logarithmic away from zero."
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


def of_model(view: DatasetView, model: str, rows: str) -> Blocks:
    """The figures of a model's residuals. `rows` is the captions' phrase for their source."""
    residuals = view.dataset.models[model].residuals
    if residuals is None or not residuals.predicted_by_actual.cells:
        return
    fill, target = view.colours[model], shorten(view.dataset.target, 28)
    source = f"From {rows}."
    fit, left = residuals.predicted_by_actual, residuals.residual_by_predicted
    diagonal = [(x, x) for x in (fit.x_edges[0], fit.x_edges[-1])]
    level = [(x, 0.0) for x in (left.x_edges[0], left.x_edges[-1])]
    caption = f"Right of zero, the model predicted too little; left of it, too much. {source}"
    spread = histogram(
        "residuals", "Residuals", caption, residuals.histogram, "Actual minus predicted", fill, 0
    )
    if model == BASELINE:
        yield Grid([spread])
        return
    against_actual = Figure(
        "Predicted against actual",
        "Perfect predictions lie on the dashed line. Stronger cells hold more rows. "
        f"{source}{_scale_notes(fit)}",
        *_density(fit, f"Actual {target}", f"Predicted {target}", fill, diagonal),
        key="predicted-against-actual",
    )
    against_predicted = Figure(
        "Residuals against predicted",
        "A residual is actual minus predicted. An even band round zero is healthy; a curve or "
        f"a funnel is a pattern that the model misses. {source}{_scale_notes(left)}",
        *_density(left, f"Predicted {target}", "Residual", fill, level),
        key="residuals-against-predicted",
    )
    bands = [band for band in residuals.by_size if band.mae is not None]
    by_size = _by_size(view, model, bands) if bands else None
    yield Grid([against_actual, against_predicted, spread, by_size])


def _by_size(view: DatasetView, model: str, bands: Sequence[ErrorBand]) -> Figure:
    colour, target = view.colours[model], view.dataset.target
    places = decimals(median(band.mae or 0 for band in bands))
    ends = [end for band in bands for end in (band.low, band.high) if end is not None]
    widths = [b.high - b.low for b in bands if b.low is not None and b.high is not None]
    edge_places = decimals(min(ends, default=None), 0, median(widths or [0]))
    dots = []
    for band in bands:
        low, high = (
            None if end is None else number(end, edge_places) for end in (band.low, band.high)
        )
        name = number(band.low) if low and band.low == band.high else range_text(low, high)
        mae, baseline = number(band.mae, places), number(band.baseline_mae, places)
        size = count(band.rows, "row")
        tip = f"{name}: MAE {mae}, baseline {baseline}; {size}"
        value, tick = band.mae or 0, band.baseline_mae
        dots.append(IntervalRow(name, value, mae, tip, colour, detail=size, baseline=tick))
    note = (
        "A residual is actual minus predicted. Grouped by the actual value, its mean rises from "
        "low to high for any imperfect model, so a slope alone is no fault."
    )
    legend = [Key("This model", colour)]
    if any(dot.baseline is not None for dot in dots):
        legend.append(Key(view.baseline_word, GREY, "tick"))
    is_constant = view.baseline == BASELINE and not view.dataset.naive_baseline
    constant = " The baseline's constant is hard to beat in the band that holds it."
    return Figure(
        "Error by size of the target",
        f"The mean absolute error in bands of the actual “{target}”."
        f"{constant if is_constant else ''} From {view.internal.rows}.",
        DotChart(dots, "Mean absolute error", reference=0),
        Table.of(
            TableColumn(f"Actual {target}", [Cell(dot.label, dot.detail) for dot in dots]),
            TableColumn("MAE", [dot.text for dot in dots]),
            TableColumn("Baseline's MAE", [number(band.baseline_mae, places) for band in bands]),
            TableColumn("RMSE", [number(band.rmse, places) for band in bands]),
            TableColumn(
                "Mean residual", [number(band.bias, places, signed=True) for band in bands]
            ),
            notes=[note],
        ),
        legend=legend,
        key="error-by-size-of-the-target",
    )
