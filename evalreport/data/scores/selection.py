"""Chooses one model's records in a source, and makes sure that each is a different answer."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.data.scores.source import FILE, FILTER, MODEL, TASK, Source
from evalreport.errors import Refused, unknown, within
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted
from evalreport.tasks.labels import UNMATCHED, as_text, match

SAMPLE_NAME = re.compile(
    r"(?i)(sample|epoch|attempt|trial|repeat|repetition|rep|rollout|generation|completion)"
    r"[\W_]?(id|idx|index|no|nr|num|number)?"
)
RUN_NAME = re.compile(r"(?i)(train(ing)?[\W_]?)?(run|seed)[\W_]?(id|idx|index|no|nr|num|number)?")
_MOST_LISTED = 12


class Keys(NamedTuple):
    """What tells records apart."""

    ids: Array
    samples: Array | None
    runs: Array | None


def chosen_rows(source: Source, where: Mapping[str, object]) -> Array:
    rows = np.arange(len(source.table.frame))
    for key, value in where.items():
        with within("where"):
            column = source.table.find(key)
        codes, texts = source.coded(column)
        # Against the whole column, so that a value never finds a near namesake of its own.
        place = int(match([value], texts.tolist())[0])
        if place == UNMATCHED or not (found := codes[rows] == place).any():
            held = source.distinct(column, rows)
            other = "other " if len(rows) < len(codes) else ""
            among = f" among those that the {other}conditions choose" if other else ""
            lack = f'no record of {source.name}{among} has {column} = "{as_text(value)}".'
            refusal = unknown(lack, as_text(value), held, "where", listed=0)
            refusal.message += f" It has {listing(held)}." if held else ""
            raise refusal
        rows = rows[found]
    return rows


def listing(values: list[str]) -> str:
    shown = ", ".join(map(quoted, values[:_MOST_LISTED]))
    more = len(values) - _MOST_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown


def condition(column: str, value: str) -> str:
    key = column if re.fullmatch(r"[A-Za-z0-9_.-]+", column) else json.dumps(column)
    return f"where = {{ {key} = {json.dumps(value, ensure_ascii=False)} }}"


def check_logs(source: Source, rows: Array, apart: list[str]) -> None:
    """Refuses logs that are not one finished run of one model, but for the columns in `apart`."""
    for file, log in source.logs_of(rows).items():
        if log.fault:
            raise Refused(f"{file} {log.fault}")
    if MODEL not in apart and len(models := source.distinct(MODEL, rows)) > 1:
        raise _choice(source, "models", MODEL, models)
    columns = [TASK, FILE, *([FILTER] if source.table.has(FILTER) else []), *apart]
    frame = pd.DataFrame({column: source.text(column, rows) for column in columns})
    for (task, *_), part in frame.drop_duplicates().groupby(list(dict.fromkeys([TASK, *apart]))):
        if len(files := part[FILE].unique().tolist()) > 1:
            raise Refused(
                f'{source.name} matches {len(files)} runs of the task "{task}": '
                f"{joined(files, 'files')}. Narrow path to one. If they are repeats, set "
                'sample = "date", or run = "date" if the model was trained anew for each.',
                "path",
                "ambiguous",
            )
        if FILTER in part and len(filters := part[FILTER].unique().tolist()) > 1:
            raise _choice(source, "filters", FILTER, filters)


def _choice(source: Source, plural: str, column: str, values: list[str]) -> Refused:
    return Refused(
        f"{source.name} holds {len(values)} {plural}: {listing(values)}. Choose one, as in "
        f"{condition(column, values[0])}.",
        code="ambiguous",
        suggestion="where",
    )


def keys_of(source: Source, rows: Array, item: str, sample: str | None, run: str | None) -> Keys:
    ids = _required(source, item, rows)
    samples = _required(source, sample, rows) if sample else None
    if (tool := source.tool) is not None:
        if item == tool.id and len(source.distinct(TASK, rows)) > 1:
            ids = source.text(TASK, rows) + "/" + ids
        if tool.sample not in (None, sample, run) and len(source.distinct(tool.sample, rows)) > 1:
            epochs = source.text(tool.sample, rows)
            samples = epochs if samples is None else samples + "/" + epochs
    keys = Keys(ids, samples, _required(source, run, rows) if run else None)
    frame = pd.DataFrame({at: key for at, key in enumerate(keys) if key is not None}, dtype=object)
    if frame.duplicated().any():
        raise _repeated(source, rows, frame, has_sample=sample is not None)
    return keys


def _required(source: Source, column: str, rows: Array) -> Array:
    text = source.text(column, rows)
    if (empty := text == "").any():
        place = source.table.place(int(rows[empty.argmax()]))
        raise Refused(f'column "{column}" needs a value in every record, but {place} has none.')
    return text


def _repeated(source: Source, rows: Array, keys: pd.DataFrame, *, has_sample: bool) -> Refused:
    again = keys.duplicated().to_numpy()
    second = int(again.argmax())
    first = int((keys == keys.iloc[second]).all(axis=1).to_numpy().argmax())
    places = " and ".join(source.table.place(int(rows[at])) for at in (first, second))
    others = f" ({count(int(again.sum()), 'record')} repeat an id)" if again.sum() > 1 else ""
    return Refused(
        f"{places} of {source.name} both have the id {quoted(keys.iloc[second, 0])}{others}. "
        + _way_apart(source, rows, keys, rows[[first, second]], has_sample=has_sample),
        code="ambiguous",
    )


def _way_apart(
    source: Source, rows: Array, keys: pd.DataFrame, pair: Array, *, has_sample: bool
) -> str:
    """Advice on the column that best tells the repeats apart: with the fewest values."""
    cells, left = source.cells.take(pair), {}
    for column in source.table.names:
        if cells.text(column).nunique() > 1:
            repeats = keys.assign(other=source.coded(column)[0][rows]).duplicated().sum()
            known = bool(SAMPLE_NAME.fullmatch(column) or RUN_NAME.fullmatch(column))
            left[column] = (repeats, not known, len(source.distinct(column, rows)))
    # A column with a value for nearly every record, such as a latency, names nothing.
    most = max(len(rows) // 2, int(keys.value_counts().max()))
    if not (named := [column for column in left if left[column][2] <= most]):
        return "Remove the repeats or, if they are samples, number them in a column for sample."
    column = min(named, key=left.__getitem__)
    values = source.distinct(column, rows)
    if MODEL in column.lower():
        return (
            f'"{column}" has {listing(values)}. Choose one, as in {condition(column, values[0])}.'
        )
    if SAMPLE_NAME.fullmatch(column) and not has_sample:
        return f'If they are samples of one item, set sample = "{column}".'
    if RUN_NAME.fullmatch(column) or has_sample:
        other = f'run = "{column}" if these are training runs'
    else:
        other = f'sample = "{column}" if these are samples of one item'
    if RUN_NAME.fullmatch(column) and not has_sample:
        other += f', or sample = "{column}" if one model answered several times'
    return (
        f'They differ in "{column}": {listing(values)}. Choose one, as in '
        f"{condition(column, values[0])}, or set {other}."
    )
