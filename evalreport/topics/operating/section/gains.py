"""Gains and lift: how many of the positive rows are among those that a model ranks likeliest."""

from collections.abc import Mapping
from itertools import pairwise
from typing import cast

from evalreport.report.charts.kinds import MUTED
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, line_keys
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.curves import Curves
from evalreport.results.geometry import Curve, heights
from evalreport.results.rounding import number
from evalreport.results.wording import count, joined, percent
from evalreport.topics.operating.section.lines import dot, line

_TENTHS = [tenth / 10 for tenth in range(11)]


def _tops(view: DatasetView) -> list[float]:
    """The shares of rows in which the study scores lift."""
    infos = view.dataset.metrics.values()
    return sorted({cast(float, info.params["top"]) for info in infos if info.builtin == "lift"})


def _gains(view: DatasetView, test_set: TestSetView) -> Mapping[str, Curve]:
    curves = {model: test_set.curves(model).gains for model in view.leaderboard}
    return {model: curve for model, curve in curves.items() if curve}


def _lift_meaning(view: DatasetView) -> str:
    return f"Lift is how many times as common “{view.positive}” is in those rows as in all."


def table(view: DatasetView, test_set: TestSetView) -> Table | None:
    """Each model's share caught, and its lift, in the top tenths of the rows."""
    gains, shares = _gains(view, test_set), sorted({*_TENTHS[1:], *_tops(view)})
    if not gains:
        return None
    columns = [TableColumn("Top", map(percent, shares))]
    for model, curve in gains.items():
        caught = zip(shares, heights(curve, shares), strict=True)
        cells = [Cell(percent(y), f"lift {number(y / x, 2)}") for x, y in caught]
        columns.append(TableColumn(view.label(model), cells))
    return Table.of(
        *columns,
        notes=[f"The share of all “{view.positive}” rows that is caught. {_lift_meaning(view)}"],
        key=test_set.titled("gains"),
        title=test_set.titled("Gains"),
    )


def figure(view: DatasetView) -> Figure | None:
    test_set, tops = view.internal, _tops(view)
    gains, numbers = _gains(view, test_set), table(view, test_set)
    if not numbers:
        return None
    lines = [line(view, model, curve) for model, curve in gains.items()]
    dots = [
        dot(view, model, x, y, f"{percent(y)} in the top {percent(x)}, lift {number(y / x, 2)}")
        for model, curve in gains.items()
        for x, y in zip(tops, heights(curve, tops), strict=True)
    ]
    falling = [view.label(model) for model in gains if _flags_low(test_set.curves(model))]
    order = f" For {joined(falling, 'models')}, the lowest scores come first." if falling else ""
    x_title = "Share of rows, the likeliest first"
    return Figure(
        "Gains",
        f"The share of all “{view.positive}” rows that is among those ranked likeliest. "
        f"From {test_set.rows}.",
        curve_chart(lines, x_title, "Share caught", [(0, 0), (1, 1)], dots),
        numbers,
        key="gains",
        legend=[*line_keys(lines), Key("Chance", MUTED, "dash")],
        detail=f"Dots mark the shares in which the study scores lift.{order}",
    )


def deciles_table(view: DatasetView, model: str, test_set: TestSetView) -> Table | None:
    curves = test_set.curves(model)
    gains = curves.gains
    if not gains:
        return None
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
        notes=[f"{_lift_meaning(view)} {note}"],
        key="rows-by-tenths-from-the-highest-scores-down",
        title=f"Rows by tenths, from the {order}",
    )


def _flags_low(curves: Curves) -> bool:
    return curves.thresholds is not None and curves.thresholds.at_most


def _rows(rows: float) -> str:
    """A number of rows, with a decimal only where ties have split one."""
    rows = abs(round(rows, 1))
    return f"{rows:,.{0 if rows.is_integer() else 1}f}"
