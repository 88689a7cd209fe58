"""The sections of a dataset's page and of a model's card, in order."""

from collections.abc import Sequence
from typing import TypeVar

from evalreport import topics
from evalreport.report.blocks import Blocks
from evalreport.report.section import CardSection, DatasetSection, Section
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.site.sections import (
    authored,
    charts,
    cohorts,
    comparisons,
    conclusion,
    curves,
    data,
    findings,
    leaderboard,
    method,
    mistakes,
    pipeline,
    scores,
    summary,
    variation,
)

_MOST_ROWS_ABOVE = 16
_Section = TypeVar("_Section", bound=Section[...])


def _with_topics(shared: Sequence[_Section], kind: type[_Section]) -> list[_Section]:
    """The shared sections, each followed by the topics' sections that ask to stand after it."""
    places = {section.key: place for place, section in enumerate(shared) if section.key}
    placed = [*enumerate(shared)]
    for section in topics.parts("section", kind):
        if section.after not in places:
            raise ValueError(f'The section "{section.key}" needs `after` to be one of {[*places]}.')
        placed.append((places[section.after], section))
    return [section for _, section in sorted(placed, key=lambda entry: entry[0])]


def _leaderboard(view: DatasetView) -> Blocks:
    """All that stands between the decision and the comparisons."""
    chart = leaderboard.figure(view)
    words = [
        *conclusion.support(view),
        *findings.warnings_of_dataset(view),
        *summary.of_dataset(DATASET, view),
    ]
    # Under a chart that fills the screen, or the sheet, a warning would be missed.
    yield from [*words, chart] if len(view.ranked) > _MOST_ROWS_ABOVE else [chart, *words]
    yield from findings.folded_of_dataset(view)
    yield from authored.question(view)
    yield from scores.of_dataset(view)


DATASET: list[DatasetSection] = _with_topics(
    [
        DatasetSection("", "", findings.voids),
        DatasetSection("", "", conclusion.decision),
        DatasetSection("", "", findings.failures),
        DatasetSection("leaderboard", "Leaderboard", _leaderboard),
        DatasetSection(
            "comparisons", "Comparisons", comparisons.of_dataset, question="Is the gap real?"
        ),
        DatasetSection(
            "final",
            "Final test set",
            cohorts.final_of_dataset,
            question="Does the choice hold up?",
            glance=cohorts.final_glance_of_dataset,
        ),
        DatasetSection(
            "external",
            "External validation",
            cohorts.external_of_dataset,
            question="Does it work elsewhere?",
            glance=cohorts.external_glance_of_dataset,
        ),
        DatasetSection(charts.KEY, charts.TITLE, charts.of_dataset, question=charts.QUESTION),
        DatasetSection(
            "curves", "ROC curves", curves.of_dataset, question="How well do they rank rows?"
        ),
        DatasetSection(
            "variation",
            "Stability and speed",
            variation.of_dataset,
            question="How steady, and how fast?",
        ),
        DatasetSection("data", "Data", data.of_dataset, question="What was it tested on?"),
        DatasetSection("method", "Method", method.of_dataset, question="How was it tested?"),
    ],
    DatasetSection,
)

_TOP_OF_CARD = [
    CardSection("", "", findings.voiding_of_model),
    CardSection("", "", conclusion.of_model),
    CardSection("", "Failed gates", findings.failed_gates_of_model),
]

CARD: list[CardSection] = _with_topics(
    [
        *_TOP_OF_CARD,
        CardSection("", "", lambda view, model: summary.of_model(CARD, view, model)),
        CardSection("", "", conclusion.key_of_model),
        CardSection("", "Findings and gates", findings.of_model),
        CardSection("", "About", authored.summary),
        CardSection("use", "Use and limits", authored.use_and_limits),
        CardSection("", "", authored.unwritten),
        CardSection("", "", summary.signature_of_model),
        CardSection("scores", "Scores", scores.of_model, question="How good is it?"),
        CardSection(
            "final",
            "Final test set",
            cohorts.final_of_model,
            question="Does the score hold up?",
            glance=cohorts.final_glance,
        ),
        CardSection(
            "external",
            "External validation",
            cohorts.external_of_model,
            question="Does it work elsewhere?",
            glance=cohorts.external_glance,
        ),
        CardSection("mistakes", "Mistakes", mistakes.of_model, question="Where does it go wrong?"),
        CardSection(
            "curves", "ROC curves", curves.of_model, question="How well does it rank rows?"
        ),
        CardSection("pipeline", "Pipeline", pipeline.of_model, question="How is it built?"),
        CardSection("data", "Data", data.of_model, question="What was it tested on?"),
        CardSection("method", "Method", method.of_model, question="How was it tested?"),
    ],
    CardSection,
)

# A baseline is a yardstick, and nobody ships it.
_BASELINE_CARD = [
    *_TOP_OF_CARD,
    CardSection("", "", authored.summary),
    CardSection("", "", scores.of_baseline),
]


def card_of(view: DatasetView, model: str) -> list[CardSection]:
    """The sections of one model's card."""
    return _BASELINE_CARD if model == BASELINE else CARD
