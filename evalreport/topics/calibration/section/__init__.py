"""The section on calibration: whether probabilities can be trusted, and the evidence."""

from collections.abc import Iterator, Mapping
from typing import get_args

from evalreport.report import runs
from evalreport.report.blocks import Blocks, Bullets, Details, Grid, Paragraph, Styled, Text
from evalreport.report.figures import Cell, Table, TableColumn, folded
from evalreport.report.formats import span
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.calibration import Coefficient
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, joined
from evalreport.topics.calibration.section import diagrams, sentences
from evalreport.topics.calibration.verdict import FAULTY, IDEALS, Trust, Verdict, judge

_OF_RUNS = (
    "This takes the predictions of its {count} runs together, so a single run may be further off. "
    "Each row counts once."
)
_MEANINGS = {
    "slope": "A slope under 1 means that probabilities are too extreme, and over 1 too timid.",
    "intercept": "An intercept under 0 means that they are too high on the whole.",
}


def _verdict(view: DatasetView, model: str, test_set: TestSetView) -> Verdict | None:
    return None if model == BASELINE else judge(view.dataset, test_set.evidence(model))


def _of_models(view: DatasetView, test_set: TestSetView) -> dict[str, Verdict]:
    """The verdicts on one test set, beginning with the models that the decision is about."""
    models = dict.fromkeys([*view.chosen, *view.leaderboard])
    verdicts = {model: _verdict(view, model, test_set) for model in models}
    return {model: verdict for model, verdict in verdicts.items() if verdict}


def _on_test_sets(view: DatasetView, model: str) -> dict[TestSetView, Verdict]:
    """The verdicts on one model, beginning with the internal test set's."""
    verdicts = {rows: _verdict(view, model, rows) for rows in [view.internal, *view.cohorts]}
    return {test_set: verdict for test_set, verdict in verdicts.items() if verdict}


def of_dataset(view: DatasetView) -> Blocks:
    verdicts = _of_models(view, view.internal)
    if not verdicts:
        return
    yield Paragraph(" ".join(_summary(view)), "support")
    yield from runs.of_page(view, verdicts, "the predictions of all runs are taken together.")
    yield Grid([diagrams.overlay(view)])
    reasons: list[Text] = [[view.link(model), f": {_reasons(view, model)}"] for model in verdicts]
    numbers = _numbers("Model", [(view.cell(model), v) for model, v in verdicts.items()], view)
    yield folded("The evidence for each model", [Bullets(reasons), numbers], key="evidence")


def _summary(view: DatasetView) -> Iterator[str]:
    """A sentence for each verdict, naming its models, each of which stands once."""
    names: dict[str, list[str]] = {}
    for model in _of_models(view, view.internal):
        verdicts = _on_test_sets(view, model)
        decisive = _decisive(verdicts)
        verdict = verdicts[decisive]
        alike = [rows for rows, other in verdicts.items() if other.trust == verdict.trust]
        claim = sentences.claim(view, model, verdict, [] if decisive.is_internal else alike)
        names.setdefault(claim, []).append(view.label(model))
    for i, (claim, labels) in enumerate(names.items()):
        yield f"{'Those' if i else 'The probabilities'} of {joined(labels, 'models')} {claim}."


def _reasons(view: DatasetView, model: str) -> str:
    """The grounds for a model's verdict: the internal test set's, and any cohort's worse faults."""
    verdicts = _on_test_sets(view, model)
    internal = verdicts[view.internal]
    if _decisive(verdicts).is_internal:
        return sentences.grounds(view, model, internal)
    return " ".join(
        f"{sentences.aside(view, model, verdict, rows)} {sentences.grounds(view, model, verdict)}"
        for rows, verdict in verdicts.items()
        if rows.is_internal or _is_new_fault(verdict, internal)
    )


def _is_new_fault(on_cohort: Verdict, internal: Verdict) -> bool:
    """Whether a cohort faults the probabilities, and more than the internal test set does."""
    order = get_args(Trust)
    is_worse = order.index(on_cohort.trust) < order.index(internal.trust)
    return is_worse and on_cohort.trust in FAULTY


def of_model(view: DatasetView, model: str) -> Blocks:
    verdicts = _on_test_sets(view, model)
    if not verdicts:
        return
    decisive = _decisive(verdicts)
    headline = f"Its probabilities {sentences.claim(view, model, verdicts[decisive], [decisive])}."
    grounds = sentences.grounds(view, model, verdicts[decisive])
    yield Paragraph([Styled(headline, "strong"), f" {grounds}"], "support")
    for rows, verdict in verdicts.items():
        if rows != decisive:
            aside = sentences.aside(view, model, verdict, rows)
            yield Paragraph(f"{aside} {sentences.grounds(view, model, verdict)}")
    yield from runs.of_card(view, model, _OF_RUNS)
    figures = {test_set: diagrams.reliability(view, model, test_set) for test_set in verdicts}
    in_view = {next(iter(verdicts)), decisive}
    yield Grid([figures[rows] for rows in verdicts if rows in in_view])
    others = Grid([figures[rows] for rows in verdicts if rows not in in_view])
    yield Details("Predicted and observed, on the other rows", [others])
    numbers = _numbers("Rows", [(Cell(rows.title), v) for rows, v in verdicts.items()], view)
    yield folded("Calibration in numbers", [numbers], key="evidence")


def _numbers(heading: str, rows: list[tuple[Cell, Verdict]], view: DatasetView) -> Table:
    """Each verdict's mean gap, slope and intercept, and its rows of a probability of 0 or 1."""
    records = [verdict.calibration for _, verdict in rows]
    columns = [
        TableColumn(heading, [name for name, _ in rows]),
        TableColumn("Mean gap", [sentences.points(record.error) for record in records]),
    ]
    notes = ["The mean gap is between predicted and observed, in up to ten bins of probability."]
    fitted = [name for name in IDEALS if any(name in v.coefficients for _, v in rows)]
    for name in fitted:
        cells = [_coefficient_cell(verdict.coefficients.get(name)) for _, verdict in rows]
        columns.append(TableColumn(Cell(name.capitalize(), f"ideally {IDEALS[name]}"), cells))
    if fitted:
        notes.append(" ".join([*map(_MEANINGS.__getitem__, fitted), f"{view.level} intervals."]))
    if any(record.certain for record in records):
        cells = [Cell(count(r.certain), f"{count(r.certain_and_wrong)} wrong") for r in records]
        columns.append(TableColumn("Rows given exactly 0 or 1", cells))
        if fitted:
            notes.append(f"Rows given exactly 0 or 1 do not enter the {' or the '.join(fitted)}.")
    return Table.of(*columns, notes=notes, key="numbers")


def _coefficient_cell(fitted: Coefficient | None) -> Cell:
    if fitted is None:
        return Cell("not available", style="quiet")
    places = decimals(fitted.value, fitted.low, fitted.high)
    return Cell(number(fitted.value, places), span(fitted.low, fitted.high, places))


def _decisive(verdicts: Mapping[TestSetView, Verdict]) -> TestSetView:
    """The first test set, unless a cohort shows a worse fault."""
    worst = next(iter(verdicts))
    for test_set, verdict in verdicts.items():
        if _is_new_fault(verdict, verdicts[worst]):
            worst = test_set
    return worst


def _in_brief(view: DatasetView, model: str) -> str:
    """A model's decisive verdict as the end of a sentence, or "" if it has no probabilities."""
    verdicts = _on_test_sets(view, model)
    if not verdicts:
        return ""
    test_set = _decisive(verdicts)
    return sentences.brief(view, model, verdicts[test_set], test_set)


def glance_of_model(view: DatasetView, model: str) -> str:
    brief = _in_brief(view, model)
    return brief and f"Its probabilities {brief}."


def glance_of_dataset(view: DatasetView) -> str:
    model = view.chosen[0]
    brief = _in_brief(view, model)
    return brief and f"The probabilities of {view.label(model)} {brief}."


PARTS = [
    DatasetSection(
        "calibration",
        "Calibration",
        of_dataset,
        after="external",
        question="Can the probabilities be trusted?",
        glance=glance_of_dataset,
    ),
    CardSection(
        "calibration",
        "Calibration",
        of_model,
        after="mistakes",
        question="Can its probabilities be trusted?",
        glance=glance_of_model,
    ),
]
