"""Decision curves: net benefit at each threshold, beside treating everyone and no one."""

from collections.abc import Mapping, Sequence

from evalreport.report.charts.kinds import GREY, MUTED
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line
from evalreport.report.figures import Figure, Key, Table, TableColumn, line_keys
from evalreport.report.prose import listed
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results import benefit
from evalreport.results.geometry import Curve, heights
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import percent
from evalreport.topics.operating.section.lines import above, dot, line

_LISTED_STEPS = 10
_EVERYONE, _NO_ONE = "Treat everyone", "Treat no one"


def meaning(view: DatasetView) -> str:
    return (
        f"Net benefit is the “{view.positive}” rows caught, less false alarms weighed by the "
        "threshold's odds, as a share of all rows."
    )


def standing(view: DatasetView) -> str:
    """A sentence on the net benefits of the first chosen model that has any, unless it is void."""
    named = benefit.thresholds(view.dataset)
    for model in [*view.chosen, *view.leaderboard]:
        values = [
            f"{number(score.value, view.internal.places(metric))} at {named[metric] * 100:g}%"
            for metric, score in view.internal.scores(model).items()
            if metric in named and score.value is not None
        ]
        if values and not view.dataset.models[model].void:
            return f"{view.label(model)} has a net benefit of {listed(values)}."
    return ""


def _curves(models: Sequence[str], test_set: TestSetView) -> Mapping[str, Curve]:
    curves = {model: test_set.curves(model).net_benefit for model in models}
    return {model: curve for model, curve in curves.items() if curve}


def _everyone(curves: Mapping[str, Curve], test_set: TestSetView) -> tuple[Curve, float]:
    """The curve of treating everyone, and the share of positive rows."""
    model, curve = next(iter(curves.items()))
    share = test_set.curves(model).classes[0].share
    return Curve(x=curve.x, y=[benefit.of_treating_everyone(share, x) for x in curve.x]), share


def table(view: DatasetView, models: Sequence[str], test_set: TestSetView) -> Table | None:
    curves = _curves(models, test_set)
    if not curves:
        return None
    everyone, share = _everyone(curves, test_set)
    cuts, named = everyone.x, benefit.thresholds(view.dataset).values()
    step = round(cuts[-1], 1 if cuts[-1] > 0.5 else 6) / _LISTED_STEPS
    shown = sorted({*(cut for cut in cuts[1:] if round(cut / step, 6).is_integer()), *named})
    benefits = [(view.label(model), heights(curve, shown)) for model, curve in curves.items()]
    benefits += [(_EVERYONE, heights(everyone, shown)), (_NO_ONE, [0.0] * len(shown))]
    return Table.of(
        TableColumn("Threshold", map(percent, shown)),
        *(TableColumn(name, [number(y, decimals(share)) for y in ys]) for name, ys in benefits),
        key=test_set.titled("decision-curve"),
        title=test_set.titled("Net benefit"),
    )


def figure(view: DatasetView, models: Sequence[str], test_set: TestSetView) -> Figure | None:
    curves, numbers = _curves(models, test_set), table(view, models, test_set)
    if not numbers:
        return None
    everyone, share = _everyone(curves, test_set)
    floor, end = -share / 4, everyone.x[-1]
    named = sorted({*benefit.thresholds(view.dataset).values()})
    lines = [line(view, m, piece) for m, curve in curves.items() for piece in above(curve, floor)]
    lines += [Line(part, GREY, _EVERYONE, _EVERYONE, "dashed") for part in above(everyone, floor)]
    dots = [
        dot(view, model, x, y, f"net benefit {number(y, decimals(share))} at {percent(x)}")
        for model, curve in curves.items()
        for x, y in zip(named, heights(curve, named), strict=True)
        if y >= floor
    ]
    return Figure(
        test_set.titled("Decision curve"),
        "A model is of use at the thresholds where it lies above treating everyone and no one. "
        f"From {test_set.rows}.",
        curve_chart(
            lines,
            "Threshold probability",
            "Net benefit",
            [(0, 0), (end, 0)],
            dots,
            x_range=(0, end),
            y_range=(floor, share),
        ),
        numbers,
        key=test_set.titled("decision-curve"),
        legend=[*line_keys(lines), Key(_NO_ONE, MUTED, "dash")],
        detail=f"{meaning(view)} Dots mark the thresholds that the study scores.",
    )
