"""Words that the sentences of several sections share: full lists, names and stock phrases."""

from collections.abc import Iterable

from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.models import ModelResult
from evalreport.results.wording import count

STRETCHED = " The scale is stretched near 0 and 1, where most rows lie."


def listed(items: Iterable[str]) -> str:
    """A list in words that has each item once, and leaves none out."""
    *others, last = dict.fromkeys(items)
    return f"{', '.join(others)} and {last}" if others else last


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Groups (key, item) pairs by key, and joins each key's distinct items as "a, b and c"."""
    groups: dict[str, list[str]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return {key: listed(items) for key, items in groups.items()}


def metric_name(view: DatasetView, metric: str) -> str:
    """A metric's title inside a sentence."""
    return view.dataset.metrics[metric].title


def rivals(view: DatasetView) -> list[tuple[str, ModelResult]]:
    """The models that have results, by their labels, without the baseline."""
    models = ((name, view.dataset.models[name]) for name in view.leaderboard)
    return [(view.label(n), m) for n, m in models if n != BASELINE and m.status == "ok"]


def effective_rows(view: DatasetView) -> str:
    """The effective sample size of a weighted dataset, as text, or "" with no weights."""
    weights = view.dataset.weights
    return count(round(weights.effective_rows)) if weights else ""
