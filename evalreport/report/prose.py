"""Lists and names inside a paper's sentences, which leave nothing out."""

from collections.abc import Iterable

from evalreport.report.view import DatasetView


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
