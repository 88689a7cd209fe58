"""Whether a classifier's probabilities can be believed, in a sentence and in figures."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Bullets, Details, Paragraph, Styled, Text
from evalreport.report.charts.kinds import GREY, MUTED
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line, Point, XYChart
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.formats import span
from evalreport.report.prose import STRETCHED
from evalreport.report.text import isolated
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.calibration import Calibration, CalibrationBin, Coefficient, Miscalibration
from evalreport.results.geometry import Curve, Spread
from evalreport.results.rounding import number, with_interval
from evalreport.results.wording import count, percent

_DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]
_PERFECT = Key("Perfect calibration", MUTED, "dash")
# The width of a histogram bar, and the distance from 0 or 1 that counts as near it.
_STEP = 0.05
# Probabilities are called trustworthy only with this many rows of each outcome (Van Calster and
# others, 2016), and a mean calibration error of at most _WIDEST_MARGIN.
_FEWEST_CASES = 100
_WIDEST_MARGIN = 0.1
_IDEALS = {"slope": 1, "intercept": 0}
# The built-in metrics that measure those coefficients.
_METRICS = {"calibration_slope": "slope", "calibration_intercept": "intercept"}


def _calibration(model: str, test_set: TestSetView) -> Calibration | None:
    calibration = test_set.curves(model).calibration
    return calibration if calibration and calibration.bins else None


def at_ends(calibration: Calibration | None) -> bool:
    """Whether so many probabilities are near 0 or 1 that a plain axis would hide them."""
    if calibration is None:
        return False
    assert calibration.spread
    bars = zip(pairwise(calibration.spread.edges), calibration.spread.shares, strict=True)
    return sum(share for (a, b), share in bars if b <= _STEP or a >= 1 - _STEP) > 0.5


def trust(view: DatasetView, model: str, test_set: TestSetView | None = None) -> Paragraph | None:
    """Whether a model's probabilities can be trusted, by default on the internal test set."""
    verdict = _verdict(view, model, test_set or view.internal)
    if not verdict:
        return None
    return Paragraph([Styled(verdict[0], "strong"), f" {verdict[1]}"], "support")


def trust_of_all(view: DatasetView) -> Details:
    verdicts = {model: _verdict(view, model, view.internal) for model in view.leaderboard}
    items: list[Text] = [
        [view.link(model), f": {' '.join(text)}"] for model, text in verdicts.items() if text
    ]
    return Details("Whether each model's probabilities can be trusted", [Bullets(items)])


def _verdict(view: DatasetView, model: str, test_set: TestSetView) -> tuple[str, str] | None:
    """A headline on whether the probabilities can be trusted, and the evidence for it.

    Trust needs enough rows, as well as no significant miscalibration.
    """
    calibration = _calibration(model, test_set)
    if not calibration or calibration.margin is None or calibration.cases is None:
        return None
    fitted = _coefficients(view, model, test_set, calibration)
    numbers = "".join(
        f" The calibration {name} is {with_interval(c.value, c.low, c.high)}, "
        f"where {_IDEALS[name]} is ideal."
        for name, c in fitted.items()
    )
    if calibration.certain:
        wrong = count(calibration.certain_and_wrong) if calibration.certain_and_wrong else "none"
        numbers += (
            f" The model gives {count(calibration.certain, 'row')} a probability of exactly 0 or "
            f"1, and is wrong on {wrong} of them."
        )
        numbers += f" Those rows do not enter the {' or the '.join(fitted)}." if fitted else ""
    if calibration.faults:
        faults = " ".join(_fault(view, calibration, fault) for fault in calibration.faults)
        return "Its probabilities cannot be taken at face value.", faults + numbers
    suspected = _suspected_faults(view, model, test_set, fitted)
    if suspected:
        return "Its probabilities are in doubt.", f"They seem {' and '.join(suspected)}.{numbers}"
    margin = f"they could be off by {_points(calibration.margin)} on average"
    if round(calibration.cases) < _FEWEST_CASES or calibration.margin > _WIDEST_MARGIN:
        rows = count(round(calibration.cases), "effective row" if view.dataset.weights else "row")
        few = f", and the rarer outcome has only {rows}"
        headline = "There are too few rows to vouch for its probabilities."
        few = few if round(calibration.cases) < _FEWEST_CASES else ""
        return headline, f"No range is clearly off, but {margin}{few}.{numbers}"
    headline = "Its probabilities can be trusted on rows like these."
    return headline, f"No range is clearly off, though {margin}.{_unsure(calibration)}{numbers}"


def _points(share: float) -> str:
    """A gap between probabilities in percentage points, never rounded to zero."""
    return "< 0.1 points" if 0 < share < 0.001 else f"{100 * share:.1f} points"


def _unsure(calibration: Calibration) -> str:
    """A sentence on any range where the confidence band is wide, which the mean error hides."""
    band = calibration.band
    if band is None:
        return ""
    points = zip(band.x, band.low, band.high, strict=True)
    wide = [x for x, low, high in points if max(high - x, x - low) > 2 * _WIDEST_MARGIN]
    if not wide:
        return ""
    return f" There are too few rows to tell {_between(wide[0], wide[-1])}."


def _between(first: float, last: float) -> str:
    start, end = percent(first), percent(last)
    return f"near {start}" if start == end else f"from about {start} to {end}"


def _coefficients(
    view: DatasetView, model: str, test_set: TestSetView, calibration: Calibration
) -> dict[str, Coefficient]:
    """The calibration slope and intercept, from the study's metrics if it has them, to agree."""
    fitted = {"slope": calibration.slope, "intercept": calibration.intercept}
    for metric, score in test_set.scores(model).items():
        name = _METRICS.get(view.dataset.metrics[metric].builtin or "")
        if name:
            known = None not in (score.value, score.low, score.high)
            fitted[name] = Coefficient.model_validate(score.model_dump()) if known else None
    return {name: coefficient for name, coefficient in fitted.items() if coefficient}


def _suspected_faults(
    view: DatasetView, model: str, test_set: TestSetView, fitted: dict[str, Coefficient]
) -> list[str]:
    """The faults that the slope and intercept suggest, where no one range is clearly off."""
    # With many rows even a harmless deviation is significant, so small ones are ignored.
    fitted = {name: c for name, c in fitted.items() if abs(c.value - _IDEALS[name]) > 0.1}
    suspected = []
    slope = fitted.get("slope")
    if slope and (slope.low > 1 or slope.high < 1):
        suspected.append("too extreme" if slope.value < 1 else "too timid")
    shift = fitted.get("intercept")
    if shift and (shift.low > 0 or shift.high < 0):
        suspected.append(f"too {'high' if shift.value < 0 else 'low'} on the whole")
    noted = any((f.code, f.model) == ("poorly-calibrated", model) for f in view.dataset.findings)
    return suspected or (
        ["off in places, as the dots show"] if noted and test_set.is_internal else []
    )


def _fault(view: DatasetView, calibration: Calibration, fault: Miscalibration) -> str:
    where = _between(fault.start, fault.end)
    outcome = f"“{view.positive}”" if calibration.event == "positive" else "right"
    return (
        f"They are too {'high' if fault.predicted > fault.observed else 'low'} {where}: where it "
        f"says {percent(fault.predicted)}, about {percent(fault.observed)} are {outcome}."
    )


def _wording(view: DatasetView, calibration: Calibration) -> tuple[str, str, str]:
    """The titles of both axes, and how to read them."""
    if calibration.event == "likeliest":
        advice = "How often the likeliest class is right, by the probability that it was given. "
        advice += "Below the diagonal, a model is too sure of itself."
        return "Probability of the likeliest class", "Share that are right", advice
    advice = f"How often rows are “{view.positive}”, by the probability that they were "
    advice += "given. Below the diagonal, the probabilities are too high."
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
    colour, label = view.colours[model], f"Mean gap {number(calibration.error, 3)}"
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
    if calibration.band:
        advice += f" Dots are bins; the curve is smoothed, with {view.level} intervals shaded."
    else:
        advice += f" Bars are {view.level} intervals."
    # All of a card's charts have one scale, so that they can be compared.
    stretched = at_ends(internal)
    assert calibration.spread
    spread = calibration.spread if stretched else _even(calibration.spread)
    return Figure(
        test_set.titled("Calibration"),
        f"{advice}{STRETCHED if stretched else ''} From {test_set.rows}.",
        _chart(lines, dots, x_title, y_title, stretched, spread),
        Table.of(*_columns(calibration.bins, x_title, y_title)),
        key=test_set.titled("calibration"),
        legend=[*legend, Key("Where the rows lie", GREY, "square")],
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
        colour = view.colours[model]
        # Unicode isolates keep a right-to-left name from reordering the number.
        label = f"{isolated(view.short_label(model))} · {number(calibration.error, 3)}"
        lines.append(_line(calibration, colour, label))
        if not calibration.smooth:
            dots += [
                Point(b.predicted, b.observed, colour, _tip(b), series=label)
                for b in calibration.bins
            ]
        owners += [view.cell(model)] * len(calibration.bins)
        bins += calibration.bins
    x_title, y_title, advice = _wording(view, next(iter(models.values())))
    stretched = any(map(at_ends, models.values()))
    return Figure(
        "Calibration",
        f"{advice} The key gives the mean gap from the diagonal. A stretch of few rows is noisy: "
        f"the table and the cards have intervals.{STRETCHED if stretched else ''} From "
        f"{view.internal.rows}.",
        # Reversed, so that the leader's dots lie on top.
        _chart(lines, dots[::-1], x_title, y_title, stretched),
        Table.of(TableColumn("Model", owners), *_columns(bins, x_title, y_title)),
        legend=[*(Key(line.series, line.colour) for line in lines), _PERFECT],
        key="calibration",
    )


def of_dataset(view: DatasetView) -> Blocks:
    return overlay(view), trust_of_all(view)


def of_model(view: DatasetView, model: str, test_set: TestSetView) -> Blocks:
    return trust(view, model, test_set), reliability(view, model, test_set)


PARTS = [
    hooks.CURVES_OF_DATASET.answered_by(of_dataset),
    hooks.CURVES_OF_MODEL.answered_by(of_model),
    hooks.CROWDED_AT_ENDS.answered_by(lambda curves: at_ends(curves.calibration)),
]
