"""Lists and names inside a paper's sentences, which leave nothing out."""

from collections.abc import Iterable

from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.models import ModelResult

STRETCHED = " The scale is stretched near 0 and 1, where most rows lie."


def listed(items: Iterable[str]) -> str:
    """Each item once, in order."""
    *others, last = dict.fromkeys(items)
    return f"{', '.join(others)} and {last}" if others else last


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each first item, the list of its second ones."""
    groups: dict[str, list[str]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return {key: listed(items) for key, items in groups.items()}


def metric_name(view: DatasetView, metric: str) -> str:
    info = view.dataset.metrics.get(metric)
    return info.title if info else metric


def rivals(view: DatasetView) -> list[tuple[str, ModelResult]]:
    """The models that have results, by their labels, without the baseline."""
    models = ((name, view.dataset.models[name]) for name in view.leaderboard)
    return [(view.label(n), m) for n, m in models if n != BASELINE and m.status == "ok"]
