"""Finds each model's records in one file of scores: an evaluation tool's log, or a table."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from evalreport.commands.init.graded.layout import layout_of, model_column
from evalreport.core.errors import Refused, unknown
from evalreport.data.parsing.identifiers import ID_NAME
from evalreport.data.scores.names import RUN_NAME, SAMPLE_NAME, is_cost
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import DATE, FILTER, MODEL, STATUS, TASK, ScoreSource
from evalreport.data.scores.summaries import descriptions, is_summary
from evalreport.data.scores.values import SCORE, find_score, scores_like
from evalreport.metrics.prediction import Array

# Column names for each kind of cost (money or tokens; time), in order of preference.
_COSTS = (("total_cost", "total_tokens"), ("working_time", "total_time"))
_LABELS = re.compile(
    r"(?i)(?<![a-z])(human|gold|golden|manual|expert|annotator|annotation|rater|reviewer)s?(?![a-z])"
)
# A wide table's score columns, as {model: {metric: column}}.
Wide = dict[str, dict[str, str]]


@dataclass(frozen=True, eq=False)
class ModelRecords:
    """The `rows` of a file that hold one model's scores on one dataset."""

    file: Path
    source: ScoreSource
    rows: Array
    # The model's and dataset's titles, or None if the file's contents do not give them.
    model: str | None
    dataset: str | None
    # The file's column for each metric.
    columns: dict[str, str]
    # Filters, as {column: value}, that select this model's and this dataset's rows.
    of_model: dict[str, str] = field(default_factory=dict)
    of_dataset: dict[str, str] = field(default_factory=dict)
    # The column for each of the study keys `id`, `sample` and `run`.
    keys: dict[str, str] = field(default_factory=dict)
    # When the log was written, which tells two runs of one model apart.
    date: str | None = None
    remarks: tuple[str, ...] = ()
    # Those of `columns` that the dataset names, since they differ between datasets.
    dataset_columns: dict[str, str] = field(default_factory=dict)


def log_entry(
    file: Path, source: ScoreSource, scores: Sequence[str], item: str | None
) -> ModelRecords:
    """The records of one log. A score may name its filter, as in exact_match,strict-match."""
    rows = np.arange(len(source.table.frame))
    fault = source.logs[file.name].fault
    if fault:
        raise Refused(f"{file.name} {fault}")
    (task,) = source.distinct(TASK, rows) or [file.stem]
    where, remarks = {TASK: task}, []
    filters = source.distinct(FILTER, rows) if FILTER in source.table.names else []
    asked = [score.partition(",")[2] for score in scores if "," in score]
    if len(filters) > 1:
        if asked and not set(asked) & set(filters):
            raise unknown(f'{file.name} has no filter "{asked[0]}".', asked[0], filters)
        where[FILTER] = next((name for name in asked if name in filters), filters[0])
        rows = rows[source.text(FILTER, rows) == where[FILTER]]
        if not asked:
            remarks.append(
                f"A task has the filters {listing(filters)}. Took the first: "
                f"--scores METRIC,FILTER names another."
            )
    columns, refusals = {}, []
    for name in (score.partition(",")[0] if filters else score for score in scores):
        try:
            alike = scores_like(source, rows, name)
            if len(alike) > 1:
                raise Refused(
                    f"{file.name} has several scores: {listing(alike)}. Choose one, as in "
                    f'--scores "{alike[0]}".'
                )
            full_name = find_score(source, rows, name).name
            column = SCORE if name == SCORE else full_name
            columns[column] = column
        except Refused as refusal:
            refusals.append(refusal)
    if not columns:
        raise refusals[0]
    for kind in _COSTS:
        present = [n for n in kind if n in source.table.names and source.distinct(n, rows)]
        columns |= {name: name for name in present[:1]}
    model = next(iter(source.distinct(MODEL, rows)), None)
    return ModelRecords(
        file,
        source,
        rows,
        model=model,
        dataset=task,
        columns=columns,
        of_model={MODEL: model, STATUS: "success"} if source.table.has(STATUS) and model else {},
        of_dataset=where,
        keys={"id": item} if item else {},
        date=next(iter(source.distinct(DATE, rows)), None),
        remarks=tuple(remarks),
    )


def table_entries(
    file: Path, source: ScoreSource, scores: Sequence[str], item: str | None, *, alone: bool
) -> Iterator[ModelRecords]:
    """Yields the records of each model and dataset in a table, in long or wide format.

    Wide format (a column per model) is considered only if the table is the only file (`alone`).
    """
    wide = _wide(source, scores, item) if alone and not model_column(source) else {}
    if wide:
        score_columns = [column for columns in wide.values() for column in columns.values()]
        layout = layout_of(source, score_columns, item, wide=True)
        layout.remarks.append(
            f"Took each of {listing([*wide])} for a model. If they are scores of one model, keep "
            "one [models] table, without column, and give each a metric."
        )
        # The plan for gold labels says what becomes of those.
        used = [*score_columns, *layout.columns, *filter(names_labels, source.table.names)]
        layout.remarks += unused_columns(source, used, scores)
    else:
        score_columns = [source.table.find(score) for score in scores]
        costs = [n for n in source.table.names if is_cost(n) and is_score(source, n)]
        layout = layout_of(source, [*score_columns, *costs], item, wide=False)
        score_columns += costs
    roles = [*layout.model, *layout.dataset]
    codes = pd.DataFrame({name: source.coded(name)[0] for name in roles}, source.table.frame.index)
    groups = codes.groupby(roles).indices.values() if roles else [np.arange(len(codes))]
    for rows in sorted(map(np.asarray, groups), key=lambda rows: rows[0]):
        cell = {name: source.text(name, rows[:1])[0] for name in roles}
        variant = [cell[n] if i == 0 else f"{n} {cell[n]}" for i, n in enumerate(layout.model)]
        for model, columns in (wide or {"": {name: name for name in score_columns}}).items():
            yield ModelRecords(
                file,
                source,
                rows,
                model=", ".join(filter(None, [model, *variant])) or None,
                dataset=next((cell[name] for name in layout.dataset), None),
                columns=columns,
                of_model={name: cell[name] for name in layout.model},
                of_dataset={name: cell[name] for name in layout.dataset},
                keys=layout.keys,
                remarks=tuple(layout.remarks),
            )


def is_score(source: ScoreSource, name: str) -> bool:
    grades = source.grades(name)
    return not grades.odd.any() and not np.isnan(grades.values).all()


def names_labels(name: str) -> bool:
    """Whether a column is named as people's labels are."""
    return bool(_LABELS.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _has_scores(source: ScoreSource, name: str) -> bool:
    """Whether a column holds grades, if also a cell such as "OOM" that the study will ask about."""
    grades = source.grades(name)
    return bool(np.isfinite(grades.values).sum() > grades.odd.sum())


def without_descriptions(source: ScoreSource, names: Sequence[str]) -> list[str]:
    """These columns, less summaries, sparse labels, and counts such as "N" and "Classes"."""
    values = {name: source.grades(name).values for name in names if not is_summary(name)}
    sparse = [name for name in filter(names_labels, values) if np.isnan(values[name]).mean() >= 0.5]
    left_out = [*sparse, *descriptions(values)]
    return [name for name in values if name not in left_out]


def unused_columns(source: ScoreSource, used: Sequence[str], asked: Sequence[str]) -> list[str]:
    """A remark on the columns of numbers that were passed over, unless the user chose them."""
    names = [name for name in source.table.names if name not in used]
    unused = [name for name in names if np.isfinite(source.grades(name).values).any()]
    if not unused or all(map(source.table.has, asked)) or "*" in asked[0] != "*":
        return []
    return [
        f"Left out the columns that seem to describe or sum up the rest: {listing(unused)}. To "
        "choose the columns yourself, give --scores for each."
    ]


def _wide(source: ScoreSource, scores: Sequence[str], item: str | None) -> Wide:
    """Returns {model: {metric: column}} if the table is in wide format, and otherwise {}."""
    table, first = source.table, scores[0]
    if all(map(table.has, scores)):
        named = [table.find(score) for score in scores]
        # A score column and a cost column are two metrics of one model, not two models.
        if len(named) < 2 or any(map(is_cost, named)):
            return {}
        return {name: {SCORE: name} for name in named}
    if table.has(first):
        return {}
    numbering = (ID_NAME.search, SAMPLE_NAME.fullmatch, RUN_NAME.fullmatch)
    names = [n for n in table.names if n != item and not any(test(n) for test in numbering)]
    wide = by_affix(names, first)
    if wide:
        return _with_others(source, wide, names, scores[1:])
    names = [name for name in names if not is_cost(name) and _has_scores(source, name)]
    # Consecutive numbers are row numbers, not scores.
    names = without_descriptions(source, [n for n in names if not _counts_rows(source, n)])
    if "*" in first:
        names = [name for name in names if fnmatch.fnmatchcase(name.lower(), first.lower())]
    elif first.lower() not in (SCORE, "scores"):
        passes = (np.isin(np.nan_to_num(source.grades(n).values), (0, 1)).all() for n in names)
        names = names if all(passes) and not get_close_matches(first, table.names) else []
    if len(names) < 2:
        try:
            table.find(first)
        except Refused as refusal:
            refusal.message += (
                ' If each model has a column, give --scores for each, or "*" for all.'
            )
            raise
    return {name: {SCORE if "*" in first else first: name} for name in names}


def _counts_rows(source: ScoreSource, name: str) -> bool:
    values = np.sort(source.grades(name).values)
    return len(values) > 2 and bool((np.diff(values) == 1).all())


def by_affix(names: Sequence[str], score: str) -> Wide:
    """The columns that are named for a model and the score, as small_passed or passed.small."""
    word = re.escape(score.strip("*_.- "))
    pattern = re.compile(rf"(?i)(.+?)[\W_]+{word}\)?|{word}[\W_]+(.+?)\)?")
    matches = filter(None, map(pattern.fullmatch, names if word else ()))
    columns = {match[1] or match[2]: match[0] for match in matches}
    kept = (model for model in columns if not is_summary(model))
    return {model: {score.strip("*_.- "): columns[model]} for model in kept}


def _with_others(
    source: ScoreSource, wide: Wide, names: Sequence[str], asked: Sequence[str]
) -> Wide:
    """Adds the metrics that were asked for, and any cost, if every model has a column for it."""
    model = next(iter(wide))
    rests = [name.replace(model, "", 1).strip("_.- ()") for name in names if model in name]
    for metric in [*asked, *filter(is_cost, rests)]:
        of_metric = by_affix(names, metric)
        lacking = [model for model in wide if model not in of_metric]
        if lacking:
            if metric in asked:
                raise Refused(f'"{lacking[0]}" has no column for "{metric}".')
        elif metric in asked or all(is_score(source, *of_metric[m].values()) for m in wide):
            wide = {model: columns | of_metric[model] for model, columns in wide.items()}
    return wide
