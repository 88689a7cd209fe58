"""Reads the columns of predictions made elsewhere: labels or values, probabilities and scores."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused, unknown, within
from evalreport.core.toml import toml
from evalreport.data.parsing.cells import Cells
from evalreport.data.text import TEXT
from evalreport.metrics.prediction import TABLES, Array, Prediction
from evalreport.results.wording import count, quoted
from evalreport.study.schema.outside import PredictionsSpec
from evalreport.tasks.labels import UNMATCHED, as_text, fold, match, unguarded
from evalreport.tasks.task import Task

PROBABILITY, SCORE = TABLES["probabilities"], TABLES["scores"]
# The first columns of an export of predictions, and its last.
EXPORTED, ANSWER = ("dataset", "model", "split", "id", "actual", "prediction"), "answer"
_BY_CLASS = re.compile(r"(probability|score)[-_.\s](.+)", re.IGNORECASE | re.DOTALL)
_BY_LEVEL = re.compile(r"quantile[-_\s]?(0?[.,]\d+)", re.IGNORECASE)
# Probabilities are often saved with two decimals.
ROUNDING = 0.005


class OutsidePrediction(NamedTuple):
    """Parsed predictions, the raw `answers`, and the distinct answers that match no class."""

    prediction: Prediction
    answers: pd.Series | None = None
    unmatched: Sequence[str] = ()


def read_prediction(cells: Cells, spec: PredictionsSpec, task: Task) -> OutsidePrediction:
    """The predictions in a file or in the dataset's own columns."""
    if spec.probability is not None:
        task.require_positive("probability")
    if spec.score is not None:
        task.require_positive("score")
    if spec.quantiles and "quantiles" not in task.predictions:
        raise Refused(f"are for regression, and the task is {task.name}.", "quantiles")
    names, read = cells.table.names, _READERS[task.cells]
    if spec.column or (*names[: len(EXPORTED)], names[-1]) != (*EXPORTED, ANSWER):
        return read(cells, spec, task)
    # Drop an export's raw answers before parsing: their decimal separator may be another file's.
    table = replace(cells.table, frame=cells.table.frame[names[:-1]])
    outside = read(replace(cells, table=table), spec, task)
    answers = cells.written(ANSWER).map(unguarded).astype(TEXT)
    unmatched = _unmatched_answers(answers, outside.prediction.values) if outside.unmatched else ()
    return OutsidePrediction(outside.prediction, answers, unmatched)


def classes_in(cells: Cells) -> list[str]:
    """The classes for which a file has probabilities."""
    named = ((_BY_CLASS.fullmatch(name), name) for name in cells.table.names)
    return [
        parts[2]
        for parts, name in named
        if parts and f"{parts[1].lower()}_" == PROBABILITY and not _is_empty(cells, name)
    ]


def _is_empty(cells: Cells, name: str) -> bool:
    """Whether a column has no value. Stops at the first value, since converting cells is slow."""
    blanks = {"", *cells.read.missing_in(name)}
    return all(as_text(cell) in blanks for cell in cells.table.frame[name])


def _unmatched_answers(answers: pd.Series, values: Array) -> list[str]:
    """The distinct answers that match no class, the commonest first."""
    return list(answers[values == UNMATCHED].value_counts().index)


def _numbers(cells: Cells, spec: PredictionsSpec, task: Task) -> OutsidePrediction:
    """Predictions of a numeric target, with any quantiles."""
    columns = _quantile_columns(cells, spec, task)
    with within("quantiles"):
        quantiles = _quantiles(cells, [columns[level] for level in task.levels if columns])
    named = spec.column
    if named is None and spec.path and cells.table.has("prediction"):
        named = (
            None if columns and _is_empty(cells, cells.table.find("prediction")) else "prediction"
        )
    named = named or columns.get(0.5)
    if named is None and quantiles is not None:
        values, every = np.full(len(quantiles), float(UNMATCHED)), np.ones(len(quantiles), bool)
        return OutsidePrediction(Prediction(values, quantiles=quantiles, unlabelled=every))
    name = cells.table.find(named or "prediction")
    prediction = Prediction(_required_numbers(cells, name), quantiles=quantiles)
    return OutsidePrediction(prediction, cells.written(name))


def _quantile_columns(cells: Cells, spec: PredictionsSpec, task: Task) -> dict[float, str]:
    """The column of each quantile: those that the study names, or else those of an export."""
    columns = spec.by_level
    if spec.path and not columns:
        for name in cells.table.names:
            parts = _BY_LEVEL.fullmatch(name)
            if parts and task.levels and not _is_empty(cells, name):
                columns[round(float(parts[1].replace(",", ".")), 9)] = name
    lacking = [level for level in task.levels if level not in columns]
    if columns and lacking:
        shared = [level for level in task.levels if level in columns] or sorted(columns)
        raise Refused(
            f"has no column for the quantile {lacking[0]:g}, and all models are scored on the same "
            f"ones. Name it, or set quantiles = {toml(shared)} in [evaluation].",
            "quantiles",
        )
    return columns


def _quantiles(cells: Cells, names: Sequence[str]) -> Array | None:
    """The quantiles in these columns, from the lowest level. Refuses columns that are swapped."""
    if not names:
        return None
    table = np.column_stack([_required_numbers(cells, cells.table.find(name)) for name in names])
    crossed = int((table[:, 0] > table[:, -1]).sum())
    if 2 * crossed > len(table):
        raise Refused(
            f"the lowest, {quoted(names[0])}, is above the highest, {quoted(names[-1])}, in "
            f"{crossed:,} of {count(len(table), 'row')}. Swap them."
        )
    return table


def _labels(cells: Cells, spec: PredictionsSpec, task: Task) -> OutsidePrediction:
    """Predicted classes, with any probabilities and decision scores."""
    probabilities = _probabilities(cells, spec, task)
    ranking = _scores(cells, spec, task)
    others = set(map(fold, cells.table.names)) - {fold(spec.probability or spec.score or "")}
    named = spec.column or (spec.path and "prediction" in others)
    if probabilities is not None and not named:
        return OutsidePrediction(Prediction(probabilities.argmax(axis=1), probabilities, ranking))
    # An export has an empty column of predictions for a model that only ranks.
    is_blank = not named or (not spec.column and _is_empty(cells, cells.table.find("prediction")))
    if ranking is not None and probabilities is None and task.is_binary and is_blank:
        values, every = np.full(len(ranking), UNMATCHED), np.ones(len(ranking), bool)
        return OutsidePrediction(Prediction(values, scores=ranking, unlabelled=every))
    name = cells.table.find(spec.column or "prediction")
    text = cells.text(name)
    values = match(text, task.labels)
    unmatched = _unmatched_answers(text, values)
    if unmatched:
        _check_spelling(name, text[text != ""], task)
    return OutsidePrediction(
        Prediction(values, probabilities, ranking), cells.written(name), unmatched
    )


def _scores(cells: Cells, spec: PredictionsSpec, task: Task) -> Array | None:
    """The scores, as rows by classes, or None. In each column, higher means that class."""
    if spec.score is not None:
        written = _required_numbers(cells, cells.table.find(spec.score))
        rising = -written if spec.higher_is_positive is False else written
        return np.column_stack([rising if code == task.positive else -rising for code in (0, 1)])
    scores = _by_class(cells, SCORE, task) if spec.path else {}
    if len(scores) < len(task.classes):
        return None
    return np.column_stack([scores[code] for code in sorted(scores)])


_READERS = {"numbers": _numbers, "labels": _labels}


def _check_spelling(name: str, answers: pd.Series, task: Task) -> None:
    """Raises `Refused` if the column seems to hold class codes, probabilities or other labels.

    Some unknown answers are allowed, and are scored as mistakes.
    """
    if answers.empty:
        raise Refused(f'column "{name}" is empty in every test row.')
    unmatched = answers[match(answers, task.labels) == UNMATCHED]
    if unmatched.empty:
        return
    numbers = pd.to_numeric(answers.str.replace(",", "."), errors="coerce")
    codes = set(numbers) == set(range(len(task.classes)))
    fix = "Spell the answers as the target does."
    if not codes and numbers.between(0, 1).all() and not numbers.isin([0, 1]).all():
        cause = "seems to hold probabilities"
        with suppress(Refused):
            task.require_positive()
            fix = f'Name it in predictions as probability = "{name}", with no column.'
    elif codes:
        cause = "seems to hold class codes from 0"
    elif len(unmatched) == len(answers):
        cause = "holds no class at all"
        if task.is_binary and numbers.notna().all() and numbers.nunique() > 2:
            fix = f'If it is a score, name it in predictions as score = "{name}", with no column.'
    else:
        return
    classes = ", ".join(map(quoted, task.labels[:10])) + ", …" * (len(task.labels) > 10)
    raise Refused(
        f'column "{name}" {cause}: it has {quoted(unmatched.iloc[0])}, and the classes are '
        f"{classes}. {fix}"
    )


def _required_numbers(cells: Cells, name: str) -> Array:
    """Parses a column as numbers. Raises `Refused` if a cell is missing or invalid."""
    column = cells.numbers(name)
    if column.missing.any():
        where = cells.table.place(int(column.missing.argmax()))
        raise Refused(f'column "{name}" needs a number in every test row, but {where} has none.')
    return column.values


def _by_class(cells: Cells, prefix: str, task: Task) -> dict[int, Array]:
    """Parses the columns with this prefix, by class code.

    Empty columns are skipped, since an export holds the columns of several models.
    """
    columns = {}
    for name in cells.table.names:
        parts = _BY_CLASS.fullmatch(name)
        if not parts or f"{parts[1].lower()}_" != prefix or _is_empty(cells, name):
            continue
        code = int(match([parts[2]], task.labels)[0])
        if code in columns:
            raise Refused(f'column "{name}" is the second for its class. Remove one.')
        if code != UNMATCHED:
            columns[code] = _required_numbers(cells, name)
        elif prefix == PROBABILITY:
            known = [prefix + label for label in task.labels]
            raise unknown(f'column "{name}" is for no class of the target.', name, known)
    return columns


def _probabilities(cells: Cells, spec: PredictionsSpec, task: Task) -> Array | None:
    """The probabilities, as rows by classes, or None. Each row must sum to 1, up to rounding."""
    if spec.probability is not None:
        given = {
            task.require_positive(): _required_numbers(cells, cells.table.find(spec.probability))
        }
    elif not (given := _by_class(cells, PROBABILITY, task) if spec.path else {}):
        return None
    classes = len(task.classes)
    if classes == 2 and len(given) == 1:
        given |= {1 - code: 1 - column for code, column in given.items()}
    table = np.zeros((len(cells.table.frame), classes))
    for code, column in given.items():
        table[:, code] = column
    totals = table.sum(axis=1, keepdims=True)
    error = np.abs(totals - 1)
    invalid = ((table < 0) | (table > 1) | (error > min(ROUNDING * classes + 1e-9, 0.1))).any(
        axis=1
    )
    if invalid.any():
        fix = f"Put other scores in {SCORE}LABEL."
        if spec.probability is not None:
            fix = f"If these are points or another score, write score = {toml(spec.probability)}."
        elif task.is_binary:
            fix = 'Name any other score in predictions, as score = "COLUMN".'
        raise Refused(
            f"the probabilities in {cells.table.place(int(invalid.argmax()))} must lie from 0 "
            f"to 1 and add up to 1, over the {classes} classes. {fix}"
        )
    return np.where(error > 1e-5, table / totals, table)
