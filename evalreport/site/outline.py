"""The sections of a dataset's page and of a model's card, in order."""

from collections.abc import Sequence
from typing import TypeVar

from evalreport import topics
from evalreport.report.blocks import Blocks, Fact, Facts, Link, Only
from evalreport.report.section import CardSection, DatasetSection, Section
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.site.sections import (
    authored,
    cohorts,
    comparisons,
    conclusion,
    curves,
    data,
    findings,
    method,
    mistakes,
    pipeline,
    scores,
    variation,
)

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


def _card_at_a_glance(view: DatasetView, model: str) -> Blocks:
    """Each section's answer in a line, with a link to it."""
    lines = []
    for section in CARD:
        if section.glance:
            link = Link(section.title, view.name, model, section=section.key)
            lines.append(Fact([link], section.glance(view, model)))
    yield Only("html", [Facts(lines, style="glance")])


DATASET = _with_topics(
    [
        DatasetSection("", "", conclusion.of_dataset),
        DatasetSection("", "", findings.of_dataset),
        DatasetSection("", "", authored.question),
        DatasetSection("leaderboard", "Leaderboard", scores.of_dataset),
        DatasetSection("comparisons", "Comparisons", comparisons.of_dataset),
        DatasetSection("final", "Final test set", cohorts.final_of_dataset),
        DatasetSection("external", "External validation", cohorts.external_of_dataset),
        DatasetSection("curves", "Curves", curves.of_dataset),
        DatasetSection("variation", "Stability and cost", variation.of_dataset),
        DatasetSection("data", "Data", data.of_dataset),
        DatasetSection("method", "Method", method.of_dataset),
    ],
    DatasetSection,
)

CARD = _with_topics(
    [
        CardSection("", "", findings.voiding_of_model),
        CardSection("", "", conclusion.of_model),
        CardSection("", "", _card_at_a_glance),
        CardSection("", "Gates", findings.gates_of_model),
        CardSection("", "Findings", findings.of_model),
        CardSection("", "About", authored.summary),
        CardSection("use", "Use and limits", authored.use_and_limits),
        CardSection("", "", authored.unwritten),
        CardSection("scores", "Scores", scores.of_model),
        CardSection("final", "Final test set", cohorts.final_of_model),
        CardSection("external", "External validation", cohorts.external_of_model),
        CardSection("mistakes", "Where it goes wrong", mistakes.of_model),
        CardSection("curves", "Curves", curves.of_model),
        CardSection("pipeline", "Pipeline", pipeline.of_model),
        CardSection("data", "Data", data.of_model),
    ],
    CardSection,
)

# A baseline is a yardstick, and nobody ships it.
_BASELINE_CARD = [
    CardSection("", "", findings.voiding_of_model),
    CardSection("", "", conclusion.of_model),
    CardSection("", "Gates", findings.gates_of_model),
    CardSection("", "About", authored.summary),
]


def card_of(view: DatasetView, model: str) -> list[CardSection]:
    """The sections of one model's card."""
    return _BASELINE_CARD if model == BASELINE else CARD
