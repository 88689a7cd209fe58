"""Guesses a table's task and its columns' roles, for a starter study that states each guess."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from evalreport.commands.init.answers import find_answers
from evalreport.commands.init.forecast import SeriesLayout, forecast_in, time_in_parts
from evalreport.commands.init.quantiles import as_keys, quantile_columns, shared_levels
from evalreport.core.errors import Refused
from evalreport.data.columns import Column
from evalreport.data.fields import without_missing_words
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.dates import date_formats
from evalreport.data.parsing.identifiers import ID_NAME, names_rows
from evalreport.data.parsing.numbers import quantity_kind
from evalreport.data.schema import SchemaBuilder
from evalreport.data.series import crossed, likely_series
from evalreport.data.target import Target, read_labels, read_target
from evalreport.data.text import TEXT
from evalreport.metrics.prediction import Array
from evalreport.resampling.planning import target_clusters
from evalreport.results.base import TaskName
from evalreport.tasks import task_named
from evalreport.tasks.task import Task

_MOST_NUMBERED_CLASSES = 10
_FEWEST_GROUPS = 5
_WORDS_IN_TEXT = 4
_GROUP_NAME = re.compile(
    r"(?i)(patient|subject|participant|user|customer|client|account|household|device|session|site"
    r"|speaker|student|person|individual|store|firm|group)([\W_]?(name|no|nr|number|code))?"
)
_TIME_NAME = re.compile(r"(?i)(.*[\W_])?(date|datetime|timestamp)|year")
_PERIOD_NAME = re.compile(r"(?i)(.*[\W_])?(day|week|month|quarter|period|ds|yyyy[mwd]+)")
_FOLLOW_UP_NAME = re.compile(
    r"(?i)(fu|surv|obs|event|rfs|os|pfs|dfs)?[\W_]?time|duration|tenure|exposure"
    r"|.*(follow[\W_]?up|surviv|(time|days|months|years)[\W_]?to[\W_]).*"
    r"|(os|pfs|dfs|rfs|fu|n)[\W_](days|months|years)"
)
_MONTH = r"\d{4}-\d\d"
_NUMBERED = r"(.+)[_-]\d+$"


@dataclass
class Outline:
    """The guessed task of a table, and the guessed role of each of its columns."""

    target: str
    task: Task
    # The target's values, or the codes of its classes.
    y: Array
    id: str | None = None
    # Other models' prediction columns, as {model: {"column" or "probability": column name}}.
    answers: dict[str, dict[str, str]] = field(default_factory=dict)
    # The `quantiles` of those that have any, as a study writes them.
    quantiles: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    # False if the table has prediction columns and no features.
    trains: bool = True
    # The columns that are not used as features, each with the reason.
    dropped: dict[str, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    # Candidate group and time columns, each with its regex or date format if it needs one.
    group_candidates: dict[str, str | None] = field(default_factory=dict)
    times: dict[tuple[str, ...], str | None] = field(default_factory=dict)
    # The columns that identify a series, among rows with the same time (the first of `times`).
    series: tuple[str, ...] = ()
    forecast: SeriesLayout | None = None
    # Whether the table has no features or predictions besides its time and series columns.
    is_lone_series: bool = False
    # (id column, regex) to group by, if the ids share prefixes within which the target is similar.
    chosen_group: tuple[str, str] | None = None
    # Features that may be a follow-up time: how long each row was observed for its outcome.
    follow_ups: list[str] = field(default_factory=list)

    @property
    def positive(self) -> str | None:
        """The positive class, or None if it is only a guess and a probability column needs it."""
        has_probabilities = any("probability" in keys for keys in self.answers.values())
        if has_probabilities and self.task.positive_is_a_guess:
            return None
        return self.task.positive_label


def outline_of(cells: Cells, target: str, stated: TaskName | None) -> Outline:
    """Guesses the role of each column, and the task unless it is `stated`."""
    target = cells.table.find(target)
    try:
        read = _read_target(cells, target, stated)
    except Refused as refusal:
        if refusal.key:
            refusal.message = f'column "{target}" {refusal}'
        raise
    task, y = read.task, read.y
    outline, cells = Outline(target, task, y), cells.take(read.rows)
    columns: dict[str, Column] = {}
    outline.answers = find_answers(cells, target, task, y)
    taken = {target} if task.classes else {target, *_take_quantiles(outline, cells.table.names)}
    taken |= {column for keys in outline.answers.values() for column in keys.values()}
    for name in (name for name in cells.table.names if name not in taken):
        try:
            if _holds_lists(cells.table.frame[name]):
                outline.dropped[name] = "Lists or objects, which would be learnt as categories."
            else:
                columns[name] = cells.column(name)
                _guess_role(outline, name, columns[name], cells.text(name))
        except Refused as refusal:
            outline.dropped[name] = f"Cannot be read as it is: {refusal}"
    dates = [name for (name,) in outline.times if columns[name].categories]
    parts = time_in_parts(cells, columns, dates)
    if parts:
        others = {time: form for time, form in outline.times.items() if time[0] not in parts}
        outline.times = {parts: outline.times.get(parts[:1]), **others}
    features = set(cells.table.names) - {*taken, *outline.dropped, outline.id}
    if task.forecasts and outline.times:
        time = next(iter(outline.times))
        rest = {name: column for name, column in columns.items() if name not in time}
        outline.series = likely_series(crossed([columns[name] for name in time]), rest)
        outline.is_lone_series = not features - {*time, *outline.series} and not outline.answers
        forecast = forecast_in(cells, time, outline.series, y)
        if forecast and (forecast.regular or outline.is_lone_series):
            outline.forecast = forecast
            outline.dropped = {n: why for n, why in outline.dropped.items() if n not in time}
    if not (features or outline.answers or outline.forecast):
        raise Refused(
            "has no column to learn from, besides those that name the rows. If one holds times, "
            "write them as 2024-01-31, or months as 2024-01, and init starts a forecast."
        )
    outline.trains = bool(features) or not outline.answers
    for name, pattern in outline.group_candidates.items():
        if pattern and not outline.forecast:
            stems = cells.text(name).str.extract(pattern)[0]
            if target_clusters(task, y, pd.factorize(stems)[0]):
                outline.chosen_group = name, pattern
    if task.positive_label:
        numbers = (name for name in columns if name in features and not columns[name].categories)
        outline.follow_ups = [name for name in numbers if _is_follow_up(name, columns[name], y)]
    return outline


def _take_quantiles(outline: Outline, names: list[str]) -> list[str]:
    """Records each column that has quantiles named after it as a model. Returns all of theirs."""
    by_column = quantile_columns(names)
    # One such name alone may be a feature's, as income_q1 is.
    by_column = {
        column: by_level
        for column, by_level in by_column.items()
        if column in names and column != outline.target and min(by_level) < 0.5 < max(by_level)
    }
    taken = [name for by_level in by_column.values() for name in by_level.values()]
    answers = {m: keys for m, keys in outline.answers.items() if keys.get("column") not in taken}
    for column, by_level in by_column.items():
        model = next((m for m, keys in answers.items() if keys.get("column") == column), column)
        answers[model] = {"column": column}
        outline.quantiles[model] = as_keys(by_level, shared_levels(by_column))
    outline.answers = answers
    return taken


def _read_target(cells: Cells, target: str, stated: TaskName | None) -> Target:
    """Reads the target. Ambiguous cells are kept verbatim; `evalreport check` reports them."""
    builder = SchemaBuilder(cells)
    try:
        return read_target(builder, target, task_named(stated or _guess_task(builder, target)))
    except Refused as refusal:
        if not refusal.answers or builder.is_exact(target):
            raise
    exact = cells.read.model_copy(update={"exact": [target]})
    return _read_target(replace(cells, read=exact), target, stated)


def _guess_task(builder: SchemaBuilder, target: str) -> TaskName:
    cells, labels = builder.cells, read_labels(builder, target)
    distinct = np.unique(labels.values[~labels.missing])
    if labels.categories is None:
        few = len(distinct) <= _MOST_NUMBERED_CLASSES and not (distinct % 1).any()
        repeated = len(labels.values) >= 3 * len(distinct)
        return "classification" if len(distinct) <= 2 or (few and repeated) else "regression"
    # Prices and percentages are numbers too.
    if len(distinct) > _MOST_NUMBERED_CLASSES and cells.column(target).categories is None:
        return "regression"
    return "classification"


def _guess_role(outline: Outline, name: str, column: Column, text: pd.Series) -> None:
    """Records a column's likely role (time, text, id, group), or why it is dropped."""
    distinct = pd.Series(text[text != ""].unique(), dtype=TEXT)
    complete, unique = not (text == "").any(), len(distinct) == len(text)
    forms = (
        date_formats(distinct[without_missing_words(distinct) != ""]) if column.categories else ()
    )
    if forms:
        outline.dropped[name] = "Dates, whose trend would flatter a model under shuffled folds."
        outline.times |= (
            {(name,): forms[0].strptime if len(forms) > 1 else None} if complete else {}
        )
    elif kind := quantity_kind(column):
        outline.dropped[name] = f"It holds {kind}. Write them as plain numbers to use them."
    elif column.categories and _is_text(distinct, len(text)):
        outline.texts.append(name)
    elif not column.categories and len(distinct) > _FEWEST_GROUPS and _is_time(name, distinct):
        outline.times |= {(name,): None} if complete else {}
    elif names_rows(name, column) or (ID_NAME.search(name) and len(distinct) >= _FEWEST_GROUPS):
        if unique and outline.id is None:
            outline.id = name
        else:
            outline.dropped[name] = "It looks like an identifier."
        stems = text.str.extract(_NUMBERED)[0]
        if complete and _forms_groups(text):
            outline.group_candidates[name] = None
        elif not stems.hasnans and _forms_groups(stems) and not stems.str.fullmatch(_MONTH).all():
            outline.group_candidates[name] = _NUMBERED
    elif complete and _forms_groups(text) and (_GROUP_NAME.fullmatch(name) or _in_runs(text)):
        outline.group_candidates[name] = None


def _is_time(name: str, numbers: pd.Series) -> bool:
    """Whether a column of numbers is a time. A month of 1 to 12 is not, but 202403 is."""
    return bool(
        _TIME_NAME.fullmatch(name) or (_PERIOD_NAME.fullmatch(name) and date_formats(numbers))
    )


def _is_follow_up(name: str, column: Column, y: Array) -> bool:
    """Whether a column is named as a length of time, and differs between the two outcomes."""
    if not _FOLLOW_UP_NAME.fullmatch(name) or column.missing.all():
        return False
    ranks = pd.Series(column.values).rank()
    return bool(ranks.std() > 0 and abs(ranks.corr(pd.Series(y))) > 2 / len(y) ** 0.5)


def _holds_lists(cells: pd.Series) -> bool:
    return bool(cells.dtype == object and {*map(type, cells)} & {list, dict, np.ndarray})


def _in_runs(text: pd.Series) -> bool:
    """Whether equal values form many contiguous blocks, other than as ascending numbers."""
    firsts = text[text != text.shift()]
    sorted_numbers = pd.to_numeric(firsts, errors="coerce").is_monotonic_increasing
    return len(firsts) >= 2 * _FEWEST_GROUPS and firsts.is_unique and not sorted_numbers


def _forms_groups(text: pd.Series) -> bool:
    return bool(_FEWEST_GROUPS <= text.nunique() < 0.9 * len(text))


def _is_text(distinct: pd.Series, rows: int) -> bool:
    words = distinct.str.count(r"\S+").mean()
    return bool(words >= _WORDS_IN_TEXT and len(distinct) > min(50, rows / 2))
