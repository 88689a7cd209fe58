"""Selects one model's records in a source, and checks that their keys are unique."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question, unknown, within
from evalreport.data.scores.names import RUN_NAME, SAMPLE_NAME
from evalreport.data.scores.source import DATE, FILE, FILTER, MODEL, STATUS, TASK, ScoreSource
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted
from evalreport.tasks.labels import UNMATCHED, as_text, fold, match

_MOST_LISTED, _MOST_CHOICES = 12, 3
Where = Mapping[str, object]


class Keys(NamedTuple):
    """The item id, sample and run of each record, which together identify it."""

    ids: Array
    samples: Array | None
    runs: Array | None


def chosen_rows(source: ScoreSource, where: Mapping[str, object]) -> Array:
    """The positions of the records that meet every condition in `where`."""
    rows = np.arange(len(source.table.frame))
    for key, value in where.items():
        # A single file has no "file" column, so match its name directly.
        if (key, value) == (FILE, source.name) and not source.table.has(FILE):
            continue
        with within("where"):
            column = source.table.find(key)
        codes, texts = source.coded(column)
        # Against the whole column, so that an exact match wins over a near one among these rows.
        place = int(match([value], texts.tolist())[0])
        matches = codes[rows] == place
        if place == UNMATCHED or not matches.any():
            held = source.distinct(column, rows)
            other = "other " if len(rows) < len(codes) else ""
            among = f" among those that the {other}conditions choose" if other else ""
            lack = f'no record of {source.name}{among} has {column} = "{as_text(value)}".'
            refusal = unknown(lack, as_text(value), held, "where", listed=0)
            refusal.message += f" It has {listing(held)}." if held else ""
            raise refusal
        rows = rows[matches]
    return rows


def near_misses(source: ScoreSource, where: Mapping[str, object], rows: Array) -> Iterator[str]:
    """Yields notes on records that `where` excludes for an empty or nearly identical value."""
    for column in (source.table.find(key) for key in where if source.table.has(key)):
        codes, texts = source.coded(column)
        chosen = codes[rows[0]]
        spelling = _loosely(texts[chosen])
        for code, text in enumerate(texts):
            if code != chosen and (not text or _loosely(text) == spelling):
                cell = f"{column} = {quoted(text)}" if text else f'no "{column}"'
                records = count(int((codes == code).sum()), "record")
                yield f"Not read: {records} of {source.name} with {cell}, which where leaves out."


def _loosely(text: str) -> str:
    return fold(unicodedata.normalize("NFKC", text)).strip(".")


def listing(values: list[str]) -> str:
    """Values in quotes, with a count in place of those past the first dozen."""
    shown = ", ".join(map(quoted, values[:_MOST_LISTED]))
    more = len(values) - _MOST_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown


def _choices(where: Where, column: str, values: list[str], table: str) -> list[Answer]:
    return [
        Answer(f"{quoted(value)} is meant", "where", {**where, column: value}, table)
        for value in values[:_MOST_CHOICES]
    ]


def check_logs(
    source: ScoreSource, rows: Array, apart: list[str], where: Where, table: str
) -> None:
    """Raises `Refused` unless the logs are one finished run of one model.

    Runs may differ in the `apart` columns. Suggested fixes extend `where`, in the TOML `table`.
    """

    def choice(plural: str, column: str, values: list[str]) -> Refused:
        cause = f"{source.name} holds {len(values)} {plural}: {listing(values)}."
        return question(cause, *_choices(where, column, values, table))

    for file, log in source.logs_of(rows).items():
        if log.fault and len(source.distinct(STATUS, rows)) > 1:
            others = Answer("it is to be passed over", "where", {**where, STATUS: "success"}, table)
            raise question(f"{file} {log.fault}", others)
        if log.fault:
            raise Refused(f"{file} {log.fault}")
    models = [] if MODEL in apart else source.distinct(MODEL, rows)
    if len(models) > 1:
        raise choice("models", MODEL, models)
    columns = [TASK, FILE, *([FILTER] if source.table.has(FILTER) else []), *apart]
    frame = pd.DataFrame({column: source.text(column, rows) for column in columns})
    for (task, *_), part in frame.drop_duplicates().groupby(list(dict.fromkeys([TASK, *apart]))):
        files = part[FILE].unique().tolist()
        if len(files) > 1:
            dates = source.distinct(DATE, rows[np.isin(source.text(FILE, rows), files)])
            column = DATE if len(dates) == len(files) else FILE
            raise question(
                f'{source.name} matches {len(files)} runs of the task "{task}": '
                f"{joined(files, 'files')}. Narrow path to one, unless they are repeats.",
                Answer("one model answered several times", "sample", column, table),
                Answer("the model was trained anew for each", "run", column, table),
                key="path",
            )
        filters = part[FILTER].unique().tolist() if FILTER in part else []
        if len(filters) > 1:
            raise choice("filters", FILTER, filters)


def keys_of(
    source: ScoreSource,
    rows: Array,
    columns: tuple[str, str | None, str | None],
    where: Where,
    table: str,
    scores: Collection[str],
) -> Keys:
    """The records' keys, from the `columns` of item, sample and run. Duplicates are refused."""
    item, sample, run = columns
    ids = _required(source, item, rows)
    samples = _required(source, sample, rows) if sample else None
    tool = source.tool
    if tool is not None:
        if item == tool.id and len(source.distinct(TASK, rows)) > 1:
            ids = source.text(TASK, rows) + "/" + ids
        if tool.sample not in (None, sample, run) and len(source.distinct(tool.sample, rows)) > 1:
            epochs = source.text(tool.sample, rows)
            samples = epochs if samples is None else samples + "/" + epochs
    keys = Keys(ids, samples, _required(source, run, rows) if run else None)
    frame = pd.DataFrame(
        {index: key for index, key in enumerate(keys) if key is not None}, dtype=object
    )
    if frame.duplicated().any():
        free = [key for key, column in (("sample", sample), ("run", run)) if column is None]
        raise _repeated(source, rows, frame, free, where, table, scores)
    return keys


def _required(source: ScoreSource, column: str, rows: Array) -> Array:
    text = source.text(column, rows)
    empty = text == ""
    if empty.any():
        place = source.table.place(int(rows[empty.argmax()]))
        raise Refused(f'column "{column}" needs a value in every record, but {place} has none.')
    return text


def _repeated(
    source: ScoreSource,
    rows: Array,
    keys: pd.DataFrame,
    unset: list[str],
    where: Where,
    table: str,
    scores: Collection[str],
) -> Refused:
    """Returns a `Refused` for duplicate keys. `unset` lists which of sample and run are not set."""
    is_repeat = keys.duplicated().to_numpy()
    second = int(is_repeat.argmax())
    first = int((keys == keys.iloc[second]).all(axis=1).to_numpy().argmax())
    places = " and ".join(source.table.place(int(rows[index])) for index in (first, second))
    others = (
        f" ({count(int(is_repeat.sum()), 'record')} repeat an id)" if is_repeat.sum() > 1 else ""
    )
    cause = f"{places} of {source.name} both have the id {quoted(keys.iloc[second, 0])}{others}."
    column = _distinguishing_column(source, rows, keys, rows[[first, second]], scores)
    if column is None:
        advice = "Remove the repeats or, if they are samples, number them in a column for sample."
        return Refused(f"{cause} {advice}", code="ambiguous")
    values = source.distinct(column, rows)
    choices = _choices(where, column, values, table)
    roles = {"sample": "one model answered several times", "run": "these are training runs"}
    repeats = [Answer(roles[key], key, column, table) for key in unset]
    if MODEL in column.lower():
        answers = choices
    elif SAMPLE_NAME.fullmatch(column):
        answers = repeats or choices
    else:
        answers = [*repeats[::-1], *choices] if RUN_NAME.fullmatch(column) else choices + repeats
    return question(f'{cause} They differ in "{column}": {listing(values)}.', *answers)


def _distinguishing_column(
    source: ScoreSource, rows: Array, keys: pd.DataFrame, pair: Array, scores: Collection[str]
) -> str | None:
    """The column that best tells duplicate records apart, with the fewest values.

    The `scores` columns are excluded, since selecting records by their score would bias the result.
    """
    cells, ranks = source.cells.take(pair), {}
    for column in source.table.names:
        if column not in scores and cells.text(column).nunique() > 1:
            repeats = keys.assign(other=source.coded(column)[0][rows]).duplicated().sum()
            known = bool(SAMPLE_NAME.fullmatch(column) or RUN_NAME.fullmatch(column))
            ranks[column] = (repeats, not known, len(source.distinct(column, rows)))
    # Skip columns with a distinct value for most records, such as a latency.
    most = max(len(rows) // 2, int(keys.value_counts().max()))
    named = [column for column in ranks if ranks[column][2] <= most]
    return min(named, key=ranks.__getitem__, default=None)
