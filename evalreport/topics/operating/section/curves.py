"""Gains and lift, decision curves, and cost against threshold, for one model or several."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import cast

from evalreport.report.charts.kinds import GREY, MUTED, STROKES
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line, Point
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, line_keys
from evalreport.report.prose import STRETCHED
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.curves import Curves
from evalreport.results.geometry import Curve, heights
from evalreport.results.operating import Thresholds
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, joined, percent
from evalreport.topics.operating.section import thresholds

_TENTHS = [tenth / 10 for tenth in range(11)]
_LISTED_STEPS = 10
Models = Mapping[str, Curves]


def _named(view: DatasetView, builtin: str, argument: str) -> list[float]:
    """The values that the study gives one argument of a built-in metric, in order."""
    infos = view.dataset.metrics.values()
    return sorted({cast(float, i.params[argument]) for i in infos if i.builtin == builtin})


def _line(view: DatasetView, model: str, curve: Curve) -> Line:
    label = view.short_label(model)
    return Line(curve, view.colours[model], label, label)


def _dot(view: DatasetView, model: str, x: float, y: float, tip: str) -> Point:
    label = view.short_label(model)
    return Point(x, y, view.colours[model], f"{label}: {tip}", series=label)


def gains_figures(view: DatasetView, models: Models, test_set: TestSetView) -> Iterator[Figure]:
    gains = {model: curves.gains for model, curves in models.items() if curves.gains}
    if not gains:
        return
    lifts = {
        model: Curve(x=c.x[1:], y=[y / x for x, y in zip(c.x[1:], c.y[1:], strict=True)])
        for model, c in gains.items()
    }
    tops, wanted = _named(view, "lift", "top"), f"“{view.positive}”"
    shares, x_title = sorted({*_TENTHS[1:], *tops}), "Share of rows, the likeliest first"
    highest = max(max(curve.y) for curve in lifts.values())
    caught = f"The share of all {wanted} rows that is among those ranked likeliest."
    lifted = f"How many times as common {wanted} is among the rows ranked likeliest as in all."
    falling = [view.label(model) for model in gains if _flags_low(models[model])]
    order = f" For {joined(falling, 'models')}, the lowest scores come first." if falling else ""
    for key, title, y_title, caption, curves, chance, top, places in (
        ("gains", "Gains", "Share caught", caught, gains, 0, 1, 3),
        ("lift", "Lift", "Lift", lifted, lifts, 1, highest, 2),
    ):
        lines = [_line(view, model, curve) for model, curve in curves.items()]
        dots = [
            _dot(view, model, x, y, f"{number(y, places)} in the top {percent(x)}")
            for model, curve in curves.items()
            for x, y in zip(tops, heights(curve, tops), strict=True)
        ]
        table = Table.of(
            TableColumn("Top", map(percent, shares)),
            *(
                TableColumn(view.label(m), [number(y, places) for y in heights(c, shares)])
                for m, c in curves.items()
            ),
        )
        yield Figure(
            test_set.titled(title),
            f"{caption}{order} Dots mark the share that the study scores. From {test_set.rows}.",
            curve_chart(lines, x_title, y_title, [(0, chance), (1, 1)], dots, y_range=(0, top)),
            table,
            key=test_set.titled(key),
            legend=[*line_keys(lines), Key("Chance", MUTED, "dash")],
        )


def deciles_table(view: DatasetView, curves: Curves, gains: Curve) -> Table:
    counts = curves.thresholds.counts if curves.thresholds and not view.dataset.weights else None
    before, caught = zip(*pairwise(heights(gains, _TENTHS)), strict=True)
    shares = [end - start for start, end in zip(before, caught, strict=True)]
    rates = [min(10 * share * curves.classes[0].share, 1) for share in shares]
    note = "Rows that tie at the edge of a tenth count in proportion."
    positives, order = None, "lowest scores up" if _flags_low(curves) else "highest scores down"
    if counts:
        positives = TableColumn(
            f"Rows “{view.positive}”", [_rows(counts.positives * s) for s in shares]
        )
        note = f"Tenths of {count(counts.positives + counts.negatives, 'row')}. {note}"
    elif view.dataset.weights:
        note = f"Each tenth has a tenth of the weight. {note}"
    return Table.of(
        TableColumn("Tenth", map(str, range(1, 11))),
        positives,
        TableColumn(f"Share “{view.positive}”", map(percent, rates)),
        TableColumn("Lift", [number(10 * share, 2) for share in shares]),
        TableColumn("Caught so far", map(percent, caught)),
        TableColumn(
            "Lift so far", [number(10 * share / tenth, 2) for tenth, share in enumerate(caught, 1)]
        ),
        notes=[note],
        key="rows-by-tenths-from-the-highest-scores-down",
        title=f"Rows by tenths, from the {order}",
    )


def _flags_low(curves: Curves) -> bool:
    return curves.thresholds is not None and curves.thresholds.at_most


def _rows(rows: float) -> str:
    """A number of rows, with a decimal only where ties have split one."""
    rows = abs(round(rows, 1))
    return f"{rows:,.{0 if rows.is_integer() else 1}f}"


def _above(curve: Curve, floor: float) -> Iterator[Curve]:
    """The pieces of a curve that are at or above `floor`."""
    points = [(curve.x[0], curve.y[0])]
    for (x0, y0), (x1, y1) in pairwise(zip(curve.x, curve.y, strict=True)):
        if (y0 < floor) != (y1 < floor):
            points.append((x0 + (x1 - x0) * (floor - y0) / (y1 - y0), floor))
        points.append((x1, y1))
    for shown, piece in groupby(points, lambda point: point[1] >= floor):
        if shown:
            x, y = zip(*piece, strict=True)
            yield Curve(x=list(x), y=list(y))


def decision_figure(view: DatasetView, models: Models, test_set: TestSetView) -> Iterator[Figure]:
    curves = {m: c.net_benefit for m, c in models.items() if c.net_benefit}
    if not curves:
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
    benefits = [(view.label(model), heights(curve, listed)) for model, curve in curves.items()]
    benefits += [("Flag all", heights(everyone, listed)), ("Flag none", [0.0] * len(listed))]
    table = Table.of(
        TableColumn("Threshold", map(percent, listed)),
        *(TableColumn(name, [number(y, places) for y in ys]) for name, ys in benefits),
    )
    yield Figure(
        test_set.titled("Decision curve"),
        f"Net benefit is the “{view.positive}” rows that are caught, less the false alarms at the "
        "threshold's odds, for each row. A model is of use at the thresholds where it lies above "
        f"both flagging all and flagging none. Dots mark the study's. From {test_set.rows}.",
        curve_chart(
            lines,
            "Threshold probability",
            "Net benefit",
            [(0, 0), (cuts[-1], 0)],
            dots,
            x_range=ends,
            y_range=(floor, share),
        ),
        table,
        key=test_set.titled("decision-curve"),
        legend=[*line_keys(lines), Key("Flag none", MUTED, "dash")],
    )


def cost_figure(
    view: DatasetView, models: Models, test_set: TestSetView, metric: str
) -> Iterator[Figure]:
    every = {m: c.thresholds for m, c in models.items() if c.thresholds and c.thresholds.costs}
    # Decision scores have a scale each, so they cannot share an axis.
    drawn = {m: t for m, t in every.items() if t.scale == "probability" or len(every) == 1}
    if not drawn:
        return
    first, title = next(iter(drawn.values())), view.metric_title(metric)
    ends = first.ends
    plain = {"Flag all": first.costs[metric].all, "Flag none": first.costs[metric].none}
    places, lines, dots = decimals(min(plain.values())), [], []
    for model, sweep in drawn.items():
        values = sweep.costs[metric].values
        lines.append(_line(view, model, Curve(x=sweep.thresholds, y=values)))
        if sweep.used is not None:
            cost = values[sweep.thresholds.index(sweep.used)]
            dots.append(
                _dot(view, model, sweep.used, cost, f"{number(cost, places)} as it is used")
            )
    # Scale to the cheaper of flagging all and flagging none. The other would flatten the curves.
    top = max([1.5 * min(plain.values()), *(dot.y for dot in dots)]) or max(plain.values()) or 1
    lines = [replace(line, curve=piece) for line in lines for piece in _below(line.curve, top)]
    for (name, cost), stroke in zip(plain.items(), STROKES[1:], strict=True):
        if cost <= top:
            lines.append(Line(Curve(x=list(ends), y=[cost, cost]), GREY, name, name, stroke))
    stretched = any(thresholds.is_stretched(models[model]) for model in drawn)
    caption = (
        f"The mean cost of a row. Flagging all costs {number(plain['Flag all'], places)}, and "
        f"flagging none {number(plain['Flag none'], places)}."
        f"{' A dot marks the threshold in use.' if dots else ''}"
        f"{STRETCHED if stretched else ''} From {test_set.rows}: the lowest point will "
        "look better here than on new rows."
    )
    if len(drawn) < len(every):
        caption += " Models without probabilities are drawn on their cards."
    yield Figure(
        test_set.titled(f"{title} against threshold"),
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
        legend=line_keys(lines),
        key=test_set.titled(f"{title}-against-threshold"),
    )


def _below(curve: Curve, ceiling: float) -> Iterator[Curve]:
    for piece in _above(Curve(x=curve.x, y=[-y for y in curve.y]), -ceiling):
        yield Curve(x=piece.x, y=[-y for y in piece.y])


def _cost_table(
    view: DatasetView, models: Mapping[str, Thresholds], metric: str, places: int
) -> Table:
    """For one model, cost by threshold. For several, the cost at the used and cheapest ones."""
    in_use, cheapest = [], []
    for sweep in models.values():
        values = sweep.costs[metric].values
        lowest = values.index(min(values))
        if len(models) == 1:
            listed = sorted({*thresholds.listed(sweep), lowest})
            costs = [
                Cell(number(values[i], places), "lowest" if i == lowest else "") for i in listed
            ]
            return Table.of(
                TableColumn("Threshold", [thresholds.heading(sweep, i) for i in listed]),
                TableColumn(view.metric_title(metric), costs),
            )
        used = None if sweep.used is None else sweep.thresholds.index(sweep.used)
        in_use.append(_cost_cell(sweep, values, used, places))
        cheapest.append(_cost_cell(sweep, values, lowest, places))
    return Table.of(
        TableColumn("Model", map(view.cell, models)),
        TableColumn("As it is used", in_use),
        TableColumn("Lowest", cheapest),
    )


def _cost_cell(sweep: Thresholds, values: Sequence[float], index: int | None, places: int) -> Cell:
    if index is None:
        return Cell(number(None))
    where = thresholds.threshold_text(sweep.thresholds[index])
    return Cell(number(values[index], places), f"threshold {where}")
