"""The section on prediction intervals: whether they can be trusted, and the evidence."""

from collections.abc import Iterator, Mapping

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Grid, Paragraph, Styled
from evalreport.report.charts.kinds import MUTED, DotChart, IntervalRow
from evalreport.report.charts.layouts import Series, curve_chart, series_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.quantiles import QuantileCheck, Trust, held, in_points
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import as_percent, count, joined

_CLAIMS: dict[Trust | None, str] = {
    "close": "can be trusted",
    "unsure": "are not shown to be off",
    "wide": "are wider than they claim",
    "narrow": "are too narrow to trust",
}
_MOST_DRAWN = 5


def _claim(check: QuantileCheck) -> str:
    if check.trust == "untested":
        return f"hold {held(check)} of the true values, which these rows cannot test"
    if check.lopsided and check.trust in ("close", "unsure"):
        return f"lie too {'high' if check.lopsided == 'below' else 'low'}"
    return _CLAIMS[check.trust]


def _is_faulty(check: QuantileCheck) -> bool:
    return check.trust == "narrow" or check.lopsided is not None


def _on_test_sets(view: DatasetView, model: str) -> dict[TestSetView, QuantileCheck]:
    checks = {rows: rows.evidence(model).quantiles for rows in [view.internal, *view.cohorts]}
    return {rows: check for rows, check in checks.items() if check}


def _decisive(checks: Mapping[TestSetView, QuantileCheck]) -> TestSetView:
    """The first test set on which the intervals are faulty, or else the first of all."""
    return next((rows for rows, check in checks.items() if _is_faulty(check)), next(iter(checks)))


def _verdict(view: DatasetView, model: str) -> str:
    checks = _on_test_sets(view, model)
    rows = _decisive(checks)
    return _claim(checks[rows]) + ("" if rows.is_internal else f" {view.dataset.where(rows.name)}")


def _with_intervals(view: DatasetView) -> dict[str, QuantileCheck]:
    """The sound models that have intervals, beginning with those that the decision is about."""
    results = {m: view.dataset.models[m] for m in dict.fromkeys([*view.chosen, *view.leaderboard])}
    return {
        model: result.quantiles
        for model, result in results.items()
        if result.quantiles and result.quantiles.coverage and not result.void
    }


def of_dataset(view: DatasetView) -> Blocks:
    checks = _with_intervals(view)
    if not checks:
        return
    labels: dict[str, list[str]] = {}
    for model in checks:
        labels.setdefault(_verdict(view, model), []).append(view.label(model))
    level = as_percent(next(iter(checks.values())).nominal)
    sentences = [
        f"{'Those' if index else f'The {level} intervals'} of {joined(names, 'models')} {verdict}."
        for index, (verdict, names) in enumerate(labels.items())
    ]
    yield Paragraph(" ".join(sentences), "support")
    foremost = dict([*checks.items()][:_MOST_DRAWN])
    yield Grid([_coverages(view, checks), _by_step(view, foremost)])


def of_model(view: DatasetView, model: str) -> Blocks:
    checks = _on_test_sets(view, model)
    check = checks.get(view.internal)
    if check is None or view.dataset.models[model].void:
        return
    headline = Styled(glance_of_model(view, model), "strong")
    decisive = _decisive(checks)
    yield Paragraph([headline, f" {' '.join(_grounds(checks[decisive]))}"], "support")
    for rows, other in checks.items():
        if rows != decisive:
            place = f"on {rows.rows}" if rows.is_internal else view.dataset.where(rows.name)
            yield Paragraph(f"{place[:1].upper()}{place[1:]}, {_holds(other)}.")
    yield Grid([_by_level(view, model, check), _by_step(view, {model: check})])


def _holds(check: QuantileCheck) -> str:
    if check.coverage:
        return f"they hold {held(check)} of the true values"
    share = check.by_level[0]
    return f"{in_points(share.value, share.level)} of the true values lie below it"


def _grounds(check: QuantileCheck) -> Iterator[str]:
    """The sentences that follow a card's verdict."""
    holds, low, high = _holds(check), check.by_level[0], check.by_level[-1]
    width = f", and are {_width(check)} wide on average" if check.coverage else ""
    if check.trust == "untested" and check.coverage:
        yield f"{check.coverage.reason or ''} They are {_width(check)} wide on average.".strip()
        return
    yield f"{holds[:1].upper()}{holds[1:]}{width}."
    if check.lopsided:
        under, over = in_points(low.value, low.level), in_points(1 - (high.value or 0), high.level)
        yield (
            f"Of the true values, {under} fall below them and {over} above, where "
            f"{as_percent(low.level)} and {as_percent(1 - high.level)} should."
        )
    elif check.trust == "unsure":
        yield (
            "These rows cannot show that they are within "
            f"{100 * (check.tolerance or 0):.3g} points of {as_percent(check.nominal)}."
        )


def _width(check: QuantileCheck) -> str:
    return number(check.width, decimals(check.width))


def _coverages(view: DatasetView, checks: Mapping[str, QuantileCheck]) -> Figure:
    rows, level = [], next(iter(checks.values())).nominal
    for model, check in checks.items():
        assert check.coverage is not None
        low, high = (
            None if x is None else 100 * x for x in (check.coverage.low, check.coverage.high)
        )
        label, text = view.short_label(model), in_points(check.coverage.value, level)
        value, tip = 100 * (check.coverage.value or 0), f"{label}: {held(check)}"
        rows.append(IntervalRow(label, value, text, tip, view.colours[model], low, high))
    return Figure(
        "Coverage",
        f"The share of true values inside the interval should be {as_percent(level)}, at the "
        f"dashed line. From {view.test_rows}.",
        DotChart(rows, "True values inside, %", 100 * level),
        Table.of(
            TableColumn("Model", map(view.cell, checks)),
            TableColumn("Coverage", map(held, checks.values())),
            TableColumn("Mean width", map(_width, checks.values())),
            TableColumn("Crossed rows", [count(check.crossed) for check in checks.values()]),
        ),
        key="coverage",
        detail=f"Bars are {view.level} intervals.",
    )


def _by_level(view: DatasetView, model: str, check: QuantileCheck) -> Figure:
    shares, colour = check.by_level, view.colours[model]
    cells = [
        Cell(
            in_points(share.value, share.level),
            " to ".join(
                in_points(end, share.level) for end in (share.low, share.high) if end is not None
            ),
        )
        for share in shares
    ]
    dots = [
        Point(s.level, s.value or 0, colour, f"Quantile {s.level:g}: {cell.plain}", s.low, s.high)
        for s, cell in zip(shares, cells, strict=True)
    ]
    return Figure(
        "Coverage by level",
        f"Above the diagonal, a quantile lies too high, and under it too low. "
        f"From {view.test_rows}.",
        curve_chart([], "Quantile", "Share of true values below it", [(0, 0), (1, 1)], dots),
        Table.of(
            TableColumn("Quantile", [f"{share.level:g}" for share in shares]),
            TableColumn("True values below it", cells),
        ),
        key="coverage-by-level",
        detail=f"Bars are {view.level} intervals. A value that equals a quantile counts on the "
        "side that suits it.",
    )


def _by_step(view: DatasetView, checks: Mapping[str, QuantileCheck]) -> Figure | None:
    first, forecast = next(iter(checks.values())), view.dataset.forecast
    parts, level = first.by_step, first.nominal
    if len(parts) < 2 or forecast is None:
        return None
    steps = [f"{p.first:,}" if p.first == p.last else f"{p.first:,} to {p.last:,}" for p in parts]
    axis = f"{(forecast.step_unit or 'step').capitalize()}s ahead"
    lines, columns = [], []
    for model, check in checks.items():
        label, texts = view.short_label(model), [in_points(p.value, level) for p in check.by_step]
        tips = [f"{label}, {step} ahead: {text}" for step, text in zip(steps, texts, strict=True)]
        values = [None if p.value is None else 100 * p.value for p in check.by_step]
        lines.append(Series(label, view.colours[model], values, tips))
        columns.append(TableColumn(label, texts))
    lines.append(
        Series(f"Claimed: {as_percent(level)}", MUTED, [100 * level] * len(parts), dashed=True)
    )
    names = [Cell(step, count(part.rows, "row")) for step, part in zip(steps, parts, strict=True)]
    return Figure(
        f"Coverage by {axis.lower()}",
        f"A falling line shows intervals that do not widen enough. Each dot is of about "
        f"{count(first.rows // len(parts), 'test row')}, and varies by chance.",
        series_chart(lines, steps, "True values inside, %", x_title=axis),
        Table.of(TableColumn(axis, names), *columns),
        [Key(line.label, line.colour, "dashed" if line.dashed else "line") for line in lines],
        key="coverage-by-steps-ahead",
    )


def glance_of_model(view: DatasetView, model: str) -> str:
    result = view.dataset.models[model]
    check = result.quantiles
    if check is None or result.void:
        return ""
    if check.coverage:
        return f"Its {as_percent(check.nominal)} intervals {_verdict(view, model)}."
    share = check.by_level[0]
    claim = "cannot be tested on these rows" if share.low is None else "is not shown to be off"
    if (
        share.low is not None
        and share.high is not None
        and not share.low <= share.level <= share.high
    ):
        claim = f"lies too {'high' if share.low > share.level else 'low'}"
    return f"Its {share.level:g} quantile {claim}."


def glance_of_dataset(view: DatasetView) -> str:
    model = view.chosen[0]
    check = _with_intervals(view).get(model)
    if check is None:
        return ""
    return (
        f"The {as_percent(check.nominal)} intervals of {view.label(model)} {_verdict(view, model)}."
    )


def methods(view: DatasetView) -> Iterator[str]:
    checks = [model.quantiles for model in view.dataset.models.values() if model.quantiles]
    if checks:
        levels = ", ".join(f"{share.level:g}" for share in checks[0].by_level)
        yield f"Predicted quantiles ({levels}) were scored as given, without sorting."
    if any(
        m.quantiles and m.timing and m.features and not m.blend
        for m in view.dataset.models.values()
    ):
        yield "An estimator with a quantile loss was fitted again for each quantile."


PARTS = [
    DatasetSection(
        "intervals",
        "Prediction intervals",
        of_dataset,
        after="external",
        question="Can the intervals be trusted?",
        glance=glance_of_dataset,
    ),
    CardSection(
        "intervals",
        "Prediction intervals",
        of_model,
        after="external",
        question="Can its intervals be trusted?",
        glance=glance_of_model,
    ),
    hooks.METHODS_OF_MODELS.answered_by(methods),
]
