"""Sentences that say which of a model's training runs a section shows."""

from collections.abc import Iterable, Iterator

from evalreport.report.blocks import Paragraph
from evalreport.report.view import DatasetView
from evalreport.results.wording import joined


def run_count(view: DatasetView, model: str) -> int:
    runs = view.dataset.models[model].runs
    return len(runs.names) if runs else 1


def of_card(view: DatasetView, model: str, text: str) -> Iterator[Paragraph]:
    """A note for a model with several runs. `text` may name their `{count}` and the `{first}`."""
    if runs := view.dataset.models[model].runs:
        yield Paragraph(text.format(count=len(runs.names), first=runs.names[0]), "small")


def of_page(view: DatasetView, models: Iterable[str], text: str) -> Iterator[Paragraph]:
    """A note on those of the models that have several runs. `text` follows "For MODELS, "."""
    if labels := [view.label(model) for model in models if run_count(view, model) > 1]:
        yield Paragraph(f"For {joined(labels, 'models')}, {text}", "small")
