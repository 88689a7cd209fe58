"""Reliability diagrams: how often an event happens, against the probability that it was given."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from evalreport.report.charts.kinds import GREY, MUTED
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line, Point, XYChart
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.formats import span
from evalreport.report.prose import STRETCHED
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.calibration import Calibration, CalibrationBin
from evalreport.results.geometry import Curve, Spread
from evalreport.results.rounding import number, with_interval
from evalreport.results.wording import count

_TITLE = "Predicted and observed"
_DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]
_PERFECT = Key("Perfect calibration", MUTED, "dash")
# The width of a histogram bar, and the distance from 0 or 1 that counts as near it.
_STEP = 0.05


def _calibration(model: str, test_set: TestSetView) -> Calibration | None:
    calibration = test_set.curves(model).calibration
    return calibration if calibration and calibration.bins else None


def _at_ends(calibration: Calibration | None) -> bool:
    """Whether so many probabilities are near 0 or 1 that a plain axis would hide them."""
    if calibration is None:
        return False
    assert calibration.spread
    bars = zip(pairwise(calibration.spread.edges), calibration.spread.shares, strict=True)
    return sum(share for (a, b), share in bars if b <= _STEP or a >= 1 - _STEP) > 0.5


def _wording(view: DatasetView, calibration: Calibration) -> tuple[str, str, str]:
    """The titles of both axes, and how to read them."""
    if calibration.event == "likeliest":
        advice = "Under the diagonal, a model is too sure of its answer."
        return "Probability of the likeliest class", "Share that are right", advice
    advice = f"Under the diagonal, “{view.positive}” is rarer than predicted."
    return "Predicted probability", "Observed share", advice


def _tip(dot: CalibrationBin) -> str:
    observed = with_interval(dot.observed, dot.low, dot.high, places=2)
    return f"Predicted {number(dot.predicted, 2)}, observed {observed}; {count(dot.rows, 'row')}"


def _line(calibration: Calibration, colour: str, label: str) -> Line:
    """The smooth curve. A model with only a few probabilities has its dots joined."""
    if calibration.smooth:
        return Line(calibration.smooth, colour, label, label)
    joined = Curve(
        x=[b.predicted for b in calibration.bins], y=[b.observed for b in calibration.bins]
    )
    return Line(joined, colour, label, label, "thin")


def _columns(bins: Sequence[CalibrationBin], x_title: str, y_title: str) -> list[TableColumn]:
    return [
        TableColumn(x_title, [number(b.predicted, 3) for b in bins]),
        TableColumn(y_title, [Cell(number(b.observed, 3), span(b.low, b.high, 3)) for b in bins]),
        TableColumn("Rows", [count(b.rows) for b in bins]),
    ]


def _even(spread: Spread) -> Spread:
    """The histogram of probabilities with its narrow end bins merged, so that all are equal."""
    shares = [0.0] * round(1 / _STEP)
    for (a, b), share in zip(pairwise(spread.edges), spread.shares, strict=True):
        shares[int((a + b) / 2 / _STEP)] += share
    return Spread(edges=[i * _STEP for i in range(len(shares) + 1)], shares=shares)


def reliability(view: DatasetView, model: str, test_set: TestSetView) -> Figure | None:
    """A model's reliability diagram. On any other test set, the internal curve is drawn too."""
    calibration = _calibration(model, test_set)
    if not calibration:
        return None
    x_title, y_title, advice = _wording(view, calibration)
    colour, label = view.colours[model], test_set.title if view.cohorts else "This model"
    dots = [
        Point(b.predicted, b.observed, colour, _tip(b), series=label)
        if calibration.band
        else Point(b.predicted, b.observed, colour, _tip(b), b.low, b.high, series=label)
        for b in calibration.bins
    ]
    lines = [replace(_line(calibration, colour, label), band=calibration.band)]
    legend, internal = [Key(label, colour), _PERFECT], _calibration(model, view.internal)
    if internal and not test_set.is_internal:
        lines.append(replace(_line(internal, GREY, view.internal.title), stroke="dashed"))
        legend.insert(1, Key(view.internal.title, GREY, "dashed"))
    detail = f"Bars are {view.level} intervals."
    if calibration.band:
        detail = f"The curve is smoothed, with {view.level} intervals shaded."
    # All of a card's charts have one scale, so that they can be compared.
    stretched = _at_ends(internal)
    assert calibration.spread
    spread = calibration.spread if stretched else _even(calibration.spread)
    return Figure(
        test_set.titled(_TITLE),
        f"{advice} From {test_set.rows}.",
        _chart(lines, dots, x_title, y_title, stretched, spread),
        Table.of(*_columns(calibration.bins, x_title, y_title)),
        key=test_set.titled("calibration"),
        legend=[*legend, Key("Where the rows lie", GREY, "square")],
        detail=f"Dots are bins of rows. {detail}{STRETCHED if stretched else ''}",
    )


def _chart(
    lines: Sequence[Line],
    dots: Sequence[Point],
    x_title: str,
    y_title: str,
    stretched: bool,
    spread: Spread | None = None,
) -> XYChart:
    return curve_chart(
        lines, x_title, y_title, _DIAGONAL, dots, stretched="xy" if stretched else "", spread=spread
    )


def overlay(view: DatasetView) -> Figure | None:
    every = {model: _calibration(model, view.internal) for model in view.leaderboard}
    models = {model: calibration for model, calibration in every.items() if calibration}
    if not models:
        return None
    lines, dots, owners, bins = [], [], [], []
    for model, calibration in models.items():
        colour, label = view.colours[model], view.short_label(model)
        lines.append(_line(calibration, colour, label))
        if not calibration.smooth:
            dots += [
                Point(b.predicted, b.observed, colour, _tip(b), series=label)
                for b in calibration.bins
            ]
        owners += [view.cell(model)] * len(calibration.bins)
        bins += calibration.bins
    x_title, y_title, advice = _wording(view, next(iter(models.values())))
    stretched = any(map(_at_ends, models.values()))
    return Figure(
        _TITLE,
        f"{advice} A stretch of few rows is noisy. From {view.internal.rows}.",
        # Reversed, so that the leader's dots lie on top.
        _chart(lines, dots[::-1], x_title, y_title, stretched),
        Table.of(TableColumn("Model", owners), *_columns(bins, x_title, y_title)),
        legend=[*(Key(line.series, line.colour) for line in lines), _PERFECT],
        key="calibration",
        detail=STRETCHED.strip() if stretched else "",
    )
