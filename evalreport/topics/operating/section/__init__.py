"""Choosing where to operate: gains and lift, decision curves, and cost against threshold.

Each shows only where the study uses a metric of its kind.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import cast

from evalreport.report import hooks
from evalreport.report.blocks import Block, Blocks, Box, Details, Grid, Paragraph
from evalreport.report.charts.kinds import GREY, MUTED, STROKES
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line, Point
from evalreport.report.figures import Cell, Figure, Key, Row, Table
from evalreport.report.prose import STRETCHED
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.curves import Curves
from evalreport.results.geometry import Curve, heights
from evalreport.results.operating import Thresholds
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, percent
from evalreport.topics.operating.section import thresholds

_TENTHS = [tenth / 10 for tenth in range(11)]
_LISTED_STEPS = 10
Models = Mapping[str, Curves]


def of_dataset(view: DatasetView) -> Blocks:
    return _section(view, view.leaderboard)


def of_model(view: DatasetView, model: str) -> Blocks:
    return _section(view, [model])


def _section(view: DatasetView, models: Sequence[str]) -> Blocks:
    yield from _blocks(view, models, "")
    for cohort in view.dataset.cohorts:
        summary = f"The same on other rows: {view.cohort_title(cohort)}"
        yield Details(summary, list(_blocks(view, models, cohort)))


def _blocks(view: DatasetView, names: Sequence[str], cohort: str) -> Iterator[Block]:
    models = {model: view.curves(model, cohort) for model in names}
    figures = [*_gains(view, models, cohort), *_decision(view, models, cohort)]
    for metric, info in view.dataset.metrics.items():
        figures += _cost(view, models, cohort, metric) if info.builtin == "cost" else ()
    yield Grid(figures)
    if len(names) == 1 and (gains := (only := models[names[0]]).gains):
        title = Paragraph("Rows by tenths, from the highest scores down", "figure-title")
        yield Box("full", [title, _deciles(view, only, gains)])


def _named(view: DatasetView, builtin: str, argument: str) -> list[float]:
    """That argument of each of the study's metrics of one kind."""
    infos = view.dataset.metrics.values()
    return sorted({cast(float, i.params[argument]) for i in infos if i.builtin == builtin})


def _line(view: DatasetView, model: str, curve: Curve) -> Line:
    label = view.short_label(model)
    return Line(curve, view.colours[model], label, label)


def _dot(view: DatasetView, model: str, x: float, y: float, tip: str) -> Point:
    label = view.short_label(model)
    return Point(x, y, view.colours[model], f"{label}: {tip}", series=label)


def _legend(lines: Sequence[Line]) -> list[Key]:
    return list(dict.fromkeys(Key(line.series, line.colour, line.stroke) for line in lines))


def _gains(view: DatasetView, models: Models, cohort: str) -> Iterator[Figure]:
    if not (gains := {model: curves.gains for model, curves in models.items() if curves.gains}):
        return
    lifts = {
        model: Curve(x=c.x[1:], y=[y / x for x, y in zip(c.x[1:], c.y[1:], strict=True)])
        for model, c in gains.items()
    }
    tops, wanted = _named(view, "lift", "top"), f"“{view.positive}”"
    shares, x_title = sorted({*_TENTHS[1:], *tops}), "Share of rows, from the highest scores"
    highest = max(max(curve.y) for curve in lifts.values())
    caught = f"The share of all {wanted} rows that is among those that score highest."
    lifted = f"How many times as common {wanted} is among the rows that score highest as in all."
    for title, y_title, caption, curves, chance, top, places in (
        ("Gains", "Share caught", caught, gains, 0, 1, 3),
        ("Lift", "Lift", lifted, lifts, 1, highest, 2),
    ):
        lines = [_line(view, model, curve) for model, curve in curves.items()]
        dots = [
            _dot(view, model, x, y, f"{number(y, places)} in the top {percent(x)}")
            for model, curve in curves.items()
            for x, y in zip(tops, heights(curve, tops), strict=True)
        ]
        columns = zip(shares, *(heights(curve, shares) for curve in curves.values()), strict=True)
        rows = [[percent(x), *(number(y, places) for y in ys)] for x, *ys in columns]
        yield Figure(
            view.titled(title, cohort),
            f"{caption} Dots mark the share that the study scores. From {view.rows_of(cohort)}.",
            curve_chart(lines, x_title, y_title, [(0, chance), (1, 1)], dots, y_range=(0, top)),
            Table(["Top", *map(view.label, curves)], rows),
            legend=[*_legend(lines), Key("Chance", MUTED, "dash")],
        )


def _deciles(view: DatasetView, curves: Curves, gains: Curve) -> Table:
    counts = curves.thresholds.counts if curves.thresholds and not view.dataset.weights else None
    rows: list[Row] = []
    for tenth, (before, caught) in enumerate(pairwise(heights(gains, _TENTHS)), 1):
        lift = 10 * (caught - before)
        row: Row = [str(tenth), percent(min(lift * curves.classes[0].share, 1)), number(lift, 2)]
        rows.append([*row, percent(caught), number(10 * caught / tenth, 2)])
        if counts:
            rows[-1].insert(1, number(counts.positives * (caught - before), 1).removesuffix(".0"))
    heads = [f"Share “{view.positive}”", "Lift", "Caught so far", "Lift so far"]
    note = "Rows that tie at the edge of a tenth count in proportion."
    if counts:
        heads.insert(0, f"Rows “{view.positive}”")
        note = f"Tenths of {count(counts.positives + counts.negatives, 'row')}. {note}"
    elif view.dataset.weights:
        note = f"Each tenth has a tenth of the weight. {note}"
    return Table(["Tenth", *heads], rows, notes=[note])


def _above(curve: Curve, floor: float) -> Iterator[Curve]:
    """The pieces of a line that are not below a height."""
    points = [(curve.x[0], curve.y[0])]
    for (x0, y0), (x1, y1) in pairwise(zip(curve.x, curve.y, strict=True)):
        if (y0 < floor) != (y1 < floor):
            points.append((x0 + (x1 - x0) * (floor - y0) / (y1 - y0), floor))
        points.append((x1, y1))
    for shown, piece in groupby(points, lambda point: point[1] >= floor):
        if shown:
            x, y = zip(*piece, strict=True)
            yield Curve(x=list(x), y=list(y))


def _decision(view: DatasetView, models: Models, cohort: str) -> Iterator[Figure]:
    if not (curves := {m: c.net_benefit for m, c in models.items() if c.net_benefit}):
        return
    first = next(iter(curves))
    cuts, share = curves[first].x, models[first].classes[0].share
    everyone = Curve(x=cuts, y=[share - (1 - share) * cut / (1 - cut) for cut in cuts])
    floor, named = -share / 4, _named(view, "net_benefit", "threshold")
    lines = [_line(view, m, piece) for m, curve in curves.items() for piece in _above(curve, floor)]
    lines += [
        Line(part, GREY, "Flag all", "Flag all", "dashed") for part in _above(everyone, floor)
    ]
    ends, places = (0, cuts[-1]), decimals(share)
    dots = [
        _dot(view, model, x, y, f"net benefit {number(y, places)} at {percent(x)}")
        for model, curve in curves.items()
        for x, y in zip(named, heights(curve, named), strict=True)
        if y >= floor
    ]
    step = round(cuts[-1], 1 if cuts[-1] > 0.5 else 6) / _LISTED_STEPS
    listed = sorted({*(cut for cut in cuts[1:] if round(cut / step, 6).is_integer()), *named})
    columns = zip(listed, *(heights(c, listed) for c in (*curves.values(), everyone)), strict=True)
    rows = [[percent(x), *(number(y, places) for y in (*ys, 0))] for x, *ys in columns]
    yield Figure(
        view.titled("Decision curve", cohort),
        f"Net benefit is the “{view.positive}” rows that are caught, less the false alarms at the "
        "threshold's odds, for each row. A model is of use at the thresholds where it lies above "
        f"both flagging all and flagging none. Dots mark the study's. From {view.rows_of(cohort)}.",
        curve_chart(
            lines,
            "Threshold probability",
            "Net benefit",
            [(0, 0), (cuts[-1], 0)],
            dots,
            x_range=ends,
            y_range=(floor, share),
        ),
        Table(["Threshold", *map(view.label, curves), "Flag all", "Flag none"], rows),
        legend=[*_legend(lines), Key("Flag none", MUTED, "dash")],
    )


def _cost(view: DatasetView, models: Models, cohort: str, metric: str) -> Iterator[Figure]:
    every = {m: c.thresholds for m, c in models.items() if c.thresholds and c.thresholds.costs}
    # Decision scores have a scale each, so they cannot share an axis.
    drawn = {m: t for m, t in every.items() if t.scale == "probability" or len(every) == 1}
    if not drawn:
        return
    first, title = next(iter(drawn.values())), view.metric_title(metric)
    ends = (0, 1) if first.scale == "probability" else (first.thresholds[0], first.thresholds[-1])
    plain = {"Flag all": first.costs[metric].all, "Flag none": first.costs[metric].none}
    places, lines, dots = decimals(min(plain.values())), [], []
    for model, found in drawn.items():
        values = found.costs[metric].values
        lines.append(_line(view, model, Curve(x=found.thresholds, y=values)))
        if found.used is not None:
            cost = values[found.thresholds.index(found.used)]
            dots.append(
                _dot(view, model, found.used, cost, f"{number(cost, places)} as it is used")
            )
    # The dearer way to do without a model would flatten all that matters.
    top = max([1.5 * min(plain.values()), *(dot.y for dot in dots)]) or max(plain.values()) or 1
    lines = [replace(line, curve=piece) for line in lines for piece in _below(line.curve, top)]
    for (name, cost), stroke in zip(plain.items(), STROKES[1:], strict=True):
        if cost <= top:
            lines.append(Line(Curve(x=list(ends), y=[cost, cost]), GREY, name, name, stroke))
    stretched = any(thresholds.is_stretched(models[model]) for model in drawn)
    caption = (
        f"The mean cost of a row. Flagging all costs {number(plain['Flag all'], places)}, and "
        f"flagging none {number(plain['Flag none'], places)}. A dot marks the threshold in use."
        f"{STRETCHED if stretched else ''} From {view.rows_of(cohort)}: the lowest point will "
        "look better here than on new rows."
    )
    if len(drawn) < len(every):
        caption += " Models without probabilities are drawn on their cards."
    yield Figure(
        view.titled(f"{title} against threshold", cohort),
        caption,
        curve_chart(
            lines,
            f"Threshold on the {first.scale}",
            title,
            points=dots,
            x_range=ends,
            y_range=(0, top),
            stretched="x" if stretched else "",
        ),
        _cost_table(view, every, metric, places),
        legend=_legend(lines),
    )


def _below(curve: Curve, ceiling: float) -> Iterator[Curve]:
    for piece in _above(Curve(x=curve.x, y=[-y for y in curve.y]), -ceiling):
        yield Curve(x=piece.x, y=[-y for y in piece.y])


def _cost_table(
    view: DatasetView, models: Mapping[str, Thresholds], metric: str, places: int
) -> Table:
    """One model's cost at many thresholds, or each of several models' at two."""
    rows: list[Row] = []
    for model, found in models.items():
        values = found.costs[metric].values
        lowest = values.index(min(values))
        if len(models) == 1:
            for at in sorted({*thresholds.listed(found), lowest}):
                cost = Cell(number(values[at], places), "lowest" if at == lowest else "")
                rows.append([thresholds.heading(found, at), cost])
            return Table(["Threshold", view.metric_title(metric)], rows)
        used = None if found.used is None else found.thresholds.index(found.used)
        rows.append([view.cell(model), *(_at(found, values, at, places) for at in (used, lowest))])
    return Table(["Model", "As it is used", "Lowest"], rows)


def _at(found: Thresholds, values: Sequence[float], at: int | None, places: int) -> Cell:
    if at is None:
        return Cell(number(None))
    where = thresholds.threshold_text(found.thresholds[at])
    return Cell(number(values[at], places), f"threshold {where}")


def beside_curves(view: DatasetView, model: str, cohort: str) -> Blocks:
    """The chart to choose a threshold by. The final and external sets must not choose one."""
    if not cohort:
        yield thresholds.figure(view, model)


PARTS = [
    DatasetSection("operating", "Where to operate", of_dataset, after="curves"),
    CardSection("operating", "Where to operate", of_model, after="curves"),
    hooks.CURVES_OF_MODEL.answered_by(beside_curves),
]
