"""Finds the columns that a study gives a role, such as target or group, and the features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from evalreport.core.errors import Answer, question
from evalreport.data.backtest import is_filled, likely_cutoff
from evalreport.data.io.table import RawTable, find_columns
from evalreport.data.parsing.cells import Cells
from evalreport.data.slicing import Slicing
from evalreport.results.wording import quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.models import ModelSpec
from evalreport.study.study import Study
from evalreport.tasks.labels import fold


@dataclass(frozen=True)
class Roles:
    """The columns in each role, as the table spells them.

    `complete` is False if a target, group, time, series, split, weight, metric or prediction column
    is missing or invalid.
    """

    target: str
    features: tuple[str, ...]
    categorical: frozenset[str]
    id: str | None
    group: str | None
    weight: str | None
    # The columns that metrics read, by the names that the study gives them.
    metric_columns: Mapping[str, str]
    time: tuple[str, ...]
    split: str | None
    slicings: tuple[Slicing, ...]
    predictions: tuple[str, ...]
    complete: bool
    # The columns that examples show.
    shown: tuple[str, ...] = ()
    series: tuple[str, ...] = ()
    cutoff: str | None = None
    # The steps in a season, and those that the study's naive forecast repeats.
    period: int = 1
    repeated: int = 1
    # The features that a model encodes as dates.
    dates: tuple[str, ...] = ()
    # The time columns that are features only for the models that name them.
    on_request: tuple[str, ...] = ()
    # The features that some model names, as in its `features` or `drop`.
    named_by_models: frozenset[str] = frozenset()

    @property
    def slices(self) -> list[str]:
        return list(dict.fromkeys(name for slicing in self.slicings for name in slicing.columns))


def find_roles(
    table: RawTable, study: Study, name: str, problems: Problems, requested: Sequence[str] = ()
) -> Roles:
    """The role of each column. Columns that are not there are reported and left out.

    `requested` are the columns that models ask for by name.
    """
    spec, dataset_problems = study.spec.datasets[name], problems.at("datasets", name)

    def find(where: Problems, *names: str | None) -> list[str]:
        matches = []
        for column in names:
            if column is not None:
                with where.catching():
                    matches.append(table.find(column))
        return matches

    def find_all(where: Problems, names: Iterable[str]) -> list[str]:
        """Like `find`, but the name of a nested object expands to its fields."""
        matches = []
        for column in names:
            with where.catching():
                matches += find_columns(column, table.frame.columns)
        return matches

    before = len(problems)
    if spec.target is None and table.target is None:
        dataset_problems.at("target").add("is required, since the loader returns one table.")
    target = find(
        dataset_problems.at("target"), table.target if spec.target is None else spec.target
    )
    group = find(dataset_problems.at("group"), spec.group.column if spec.group else None)
    time = find(dataset_problems.at("time"), *(spec.time.column if spec.time else ()))
    series = find(dataset_problems.at("series"), *spec.series or ())
    for column in (column for column in series if column in (*target, *time)):
        dataset_problems.at("series").add(
            f'"{column}" is the {"time" if column in time else "target"} itself.'
        )
    split_key = problems.at(study.evaluation_key(name, "split"), "column")
    split = find(split_key, study.evaluation(name).split.column)
    weight = find(dataset_problems.at("weight"), spec.weight)
    if weight and weight == target:
        dataset_problems.at("weight").add(f'"{target[0]}" is the target itself.')
    metric_columns = {}
    for metric in dict.fromkeys(metric for _, metric in study.named_metrics(name)):
        if metric in study.spec.metrics:
            for column in study.spec.metrics[metric].read_columns:
                for spelling in find(problems.at("metrics", metric, "columns"), column):
                    metric_columns[column] = spelling
    models, predictions = study.models(name), []
    for key, model in models.items():
        where = problems.at("models", key, "predictions")
        columns = find(where, *(model.predictions.dataset_columns if model.predictions else ()))
        if target and target[0] in columns:
            where.add(f'"{target[0]}" is the target itself.')
        predictions += columns
    cutoff = find(dataset_problems.at("cutoff"), spec.cutoff or None)
    if cutoff and cutoff[0] in (*target, *time, *series):
        dataset_problems.at("cutoff").add(f'"{cutoff[0]}" has another role already.')
    cells = Cells(table, spec.read)
    if spec.cutoff is None and spec.time and len(time) == 1:
        by_value = [] if study.evaluation(name).split.test else split
        cutoff = [*filter(None, [likely_cutoff(cells, by_value, time[0], spec.time)])]
        split = [] if cutoff else split
        if predictions and not cutoff:
            with dataset_problems.catching():
                _ask_about_cutoff(likely_cutoff(cells, table.names, time[0], spec.time))
    complete = len(problems) == before
    ids = find(dataset_problems.at("id"), *spec.id or ())
    if spec.features is None:
        others = {*target, *ids, *group, *weight, *time, *split, *predictions, table.target}
        others.update(find_all(dataset_problems.at("drop"), spec.drop))
        is_needed = not models or any(model.reads_features for model in models.values())
        features = [column for column in table.names if is_needed and column not in others]
        if cutoff:
            features = _in_history(cells, cutoff[0], features)
    else:
        features = list(dict.fromkeys(find_all(dataset_problems.at("features"), spec.features)))
        if target and target[0] in features:
            dataset_problems.at("features").add(
                f'"{target[0]}" is the target, so it cannot be a feature.'
            )
        if weight and weight[0] in features:
            dataset_problems.at("features").add(
                f'"{weight[0]}" holds the weights, so it cannot be a feature.'
            )
        for column in (column for column in features if column in predictions):
            dataset_problems.at("features").add(
                f'"{column}" holds predictions, so it cannot be a feature.'
            )
    settled = {*map(fold, spec.drop), *map(fold, (*features, *target))}
    asked = set(map(fold, requested)) - settled
    named = {fold(n) for n in chain(requested, *(m.features or m.drop for m in models.values()))}
    on_request = [column for column in time if fold(column) in asked]
    features += on_request
    dates = {fold(column) for model in models.values() for column in model.dates}
    slicings: dict[frozenset[str], Slicing] = {}
    for key, names in study.slicings(name):
        crossed = find(problems.at(key), *names)
        if len(crossed) == len(names):
            slicings.setdefault(
                frozenset(crossed), Slicing(tuple(crossed), key.endswith("protected"))
            )
    examples, baseline = study.evaluation(name).examples, study.evaluation(name).baseline
    shown = find_all(
        problems.at(study.evaluation_key(name, "examples"), "columns"),
        examples.columns if examples else (),
    )
    return Roles(
        target="".join(target),
        features=tuple(features),
        categorical=frozenset(
            [*find_all(dataset_problems.at("categorical"), spec.categorical), *series]
        ),
        id=next(iter(ids), None),
        group=next(iter(group), None),
        weight=next(iter(weight), None),
        metric_columns=metric_columns,
        time=tuple(time),
        split=next(iter(split), None),
        slicings=tuple(slicings.values()),
        predictions=tuple(dict.fromkeys(predictions)),
        complete=complete,
        shown=tuple(dict.fromkeys(shown)),
        series=tuple(series),
        cutoff=next(iter(cutoff), None),
        period=baseline.period or 1,
        repeated=1 if baseline.strategy == "naive" else baseline.period or 1,
        dates=tuple(column for column in features if fold(column) in dates),
        on_request=tuple(on_request),
        named_by_models=frozenset(column for column in features if fold(column) in named),
    )


def _ask_about_cutoff(column: str | None) -> None:
    if column:
        raise question(
            f"column {quoted(column)} seems to say when each forecast was made. Without it, they "
            "would be compared with baselines that look further or less far ahead.",
            Answer("it is the last time that a forecast knew", "cutoff", column),
            Answer("it is something else", "cutoff", False),
        )


def _in_history(cells: Cells, cutoff: str, names: Sequence[str]) -> list[str]:
    """The columns of a backtest that its history fills too. The others hold forecasts."""
    is_history = ~is_filled(cells, cutoff)
    if not is_history.any():
        return [name for name in names if name != cutoff]
    history = cells.take(np.flatnonzero(is_history))
    return [name for name in names if is_filled(history, name).any()]


def model_features(
    spec: ModelSpec, features: tuple[str, ...], problems: Problems
) -> tuple[str, ...]:
    """The features that one model gets, by its `features` or `drop`."""
    named = []
    for name in spec.features or spec.drop:
        with problems.at("features" if spec.features else "drop").catching():
            error_start = "among the dataset's features, there is no column"
            named += find_columns(name, features, error_start)
    if spec.features:
        return tuple(dict.fromkeys(named))
    kept = tuple(name for name in features if name not in named)
    if not kept and not spec.lags:
        problems.add("has no feature left to learn from.")
    return kept
