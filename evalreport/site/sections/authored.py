"""What a study's author wrote: its question, and each card's summary, use and limits."""

from evalreport.report.blocks import Authored, Blocks, Bullets, Fact, Facts, Paragraph
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.models import SECTIONS


def question(view: DatasetView) -> Blocks:
    """The study's description, unless it has several datasets and so shows it above them all."""
    if len(view.study.datasets) == 1:
        yield Authored(view.study.description, "about")


def summary(view: DatasetView, model: str) -> Blocks:
    yield Authored(view.dataset.models[model].card.summary, "about")
    yield Bullets(view.dataset.models[model].notes)


def _texts(view: DatasetView, model: str) -> dict[str, str | None]:
    return {title: getattr(view.dataset.models[model].card, key) for key, title in SECTIONS.items()}


def use_and_limits(view: DatasetView, model: str) -> Blocks:
    texts = _texts(view, model)
    yield Facts([Fact(title, Authored(text)) for title, text in texts.items() if text])


def unwritten(view: DatasetView, model: str) -> Blocks:
    titles = [title.lower() for title, text in _texts(view, model).items() if not text]
    if titles and model != BASELINE:
        yield Paragraph(f"Not written for this card: {', '.join(titles)}.", "small")
