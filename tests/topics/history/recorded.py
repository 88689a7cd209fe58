"""Histories that are made from results, without writing a site."""

from evalreport.compiler.history import HistoryFile, HistoryOptions
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache


def opened(folder, label="x", record=True):
    history = HistoryFile(HistoryOptions(folder / "history", label, record), folder / "study.toml")
    history.open([])
    return history


def recorded(results, folder, label="x", record=True):
    """The results with their history, as a build shows and records them."""
    history = opened(folder, label, record)
    shown = history.shown_in(results, Cache(None))
    history.record([], Progress())
    return shown


def with_dataset(results, change):
    """The results with the fields that `change` gives for each dataset."""
    datasets = {name: d.with_fields(change(d)) for name, d in results.datasets.items()}
    return results.with_fields({"datasets": datasets})


def scaled(results, factor, only=None):
    """The results with every score and interval, or those of `only` some models, multiplied."""

    def score(old):
        ends = {key: getattr(old, key) for key in ("value", "low", "high")}
        return old.with_fields({key: end and end * factor for key, end in ends.items()})

    def model(name, old):
        metrics = {key: score(s) for key, s in old.metrics.items()}
        return old.with_fields({"metrics": metrics}) if only is None or name in only else old

    return with_dataset(
        results, lambda d: {"models": {n: model(n, m) for n, m in d.models.items()}}
    )


def after_a_better_build(results, folder):
    recorded(scaled(results, 1.01), folder, "before")
    return recorded(results, folder, "now")
