"""A study's results as tidy tables of unrounded values, for frames and for CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evalreport.results import Results
from evalreport.results.cohorts import FINAL
from evalreport.results.models import ModelResult
from evalreport.results.scores import Score

TEST, TRAIN = "test", "train"
_OF_COMPARISON = {
    **dict.fromkeys(("a", "b", "metric"), "str"),
    **dict.fromkeys(("difference", "low", "high", "low_adjusted", "high_adjusted"), "float"),
    **dict.fromkeys(("p", "p_adjusted", "margin"), "float"),
    **dict.fromkeys(("verdict", "family", "method", "note"), "str"),
    "identical": "bool",
}
_OF_FINDING = {
    **dict.fromkeys(("model", "code", "severity", "message"), "str"),
    "muted": "bool",
    **dict.fromkeys(("columns", "voids"), "list"),
}


class Tidy(NamedTuple):
    """A table's rows, and the kind of each column by its name. A missing value is None."""

    columns: Mapping[str, str]
    rows: Sequence[Sequence[object]]


def scores(results: Results) -> Tidy:
    """A row for each dataset, model, metric and part. Models stand in the leaderboard's order.

    A suite comes first, as the dataset `(suite)`.
    """
    columns = {
        **dict.fromkeys(("dataset", "model", "metric", "part"), "str"),
        **dict.fromkeys(("value", "low", "high"), "float"),
        "void": "bool",
    }
    rows = [
        (name, model, metric, part, score.value, score.low, score.high, bool(result.void))
        for name, dataset in results.with_suite().items()
        for model in dataset.leaderboard()
        for result in [dataset.models[model]]
        for metric, part, score in _parts(result, dataset.primary_metric)
    ]
    return Tidy(columns, rows)


def _parts(model: ModelResult, primary: str) -> Iterator[tuple[str, str, Score]]:
    # A model that failed keeps a row, so that it does not vanish from the table.
    for metric, score in (model.metrics or {primary: Score()}).items():
        yield metric, TEST, score
        if score.train is not None:
            yield (
                metric,
                TRAIN,
                Score(value=score.train, low=score.train_low, high=score.train_high),
            )
        if model.final_test and metric in model.final_test:
            yield metric, FINAL, model.final_test[metric]
        for name, external in model.external.items():
            yield metric, name, external.metrics.get(metric, Score())


def comparisons(results: Results) -> Tidy:
    """A row for each pair that was compared, on the splits and then on each later test set."""
    rows = []
    for name, dataset in results.with_suite().items():
        by_part = [(TEST, dataset.comparisons)]
        by_part += [(part, cohort.comparisons) for part, cohort in dataset.cohorts.items()]
        for part, pairs in by_part:
            for pair in pairs:
                is_void = any(dataset.models[model].void for model in (pair.a, pair.b))
                rows.append((name, part, *(getattr(pair, key) for key in _OF_COMPARISON), is_void))
    return Tidy({"dataset": "str", "part": "str", **_OF_COMPARISON, "void": "bool"}, rows)


def findings(results: Results) -> Tidy:
    """A row for each warning and note. `voids` lists the models whose scores it voids."""
    rows = [
        (name, f.model, f.code, f.severity, str(f.message), f.muted, [*f.columns], [*f.voids])
        for name, dataset in results.datasets.items()
        for f in dataset.findings
    ]
    return Tidy({"dataset": "str", **_OF_FINDING}, rows)
