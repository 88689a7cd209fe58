"""Tells what an array's values are, such as logits, and gives them as columns of predictions."""

from typing import NamedTuple

import numpy as np
from scipy import special

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.outside.class_order import Order, stated_order, usual_order
from evalreport.data.outside.columns import PROBABILITY, ROUNDING, SCORE
from evalreport.metrics.prediction import Array
from evalreport.results.wording import joined, quoted
from evalreport.study.schema.outside import Holds, PredictionsSpec
from evalreport.tasks.labels import UNMATCHED, match
from evalreport.tasks.task import Task

# How far from 1 the probabilities of a row may add up in bfloat16, which has three digits.
_LOW_PRECISION = 0.02
_MEANINGS: dict[Holds, str] = {
    "probabilities": "probabilities",
    "log_probabilities": "logarithms of probabilities",
    "logits": "logits",
    "scores": "scores that only rank the rows",
}


class ArrayColumns(NamedTuple):
    """Columns by the names that they would have in a file, and how the array was read."""

    columns: dict[str, Array]
    reading: str


def numbers(values: Array, y: Array, spec: PredictionsSpec, task: Task) -> ArrayColumns:
    """The predictions of a numeric target, from an array of rows by one column."""
    for key in spec.given("holds", "classes"):
        raise Refused("is for classes, and the target has numbers.", key)
    return ArrayColumns({"prediction": values[:, 0]}, "predicted values")


def labels(values: Array, y: Array, spec: PredictionsSpec, task: Task) -> ArrayColumns:
    """A classifier's predictions, from an array of rows by one column or by classes.

    `y` has each row's class, or `UNMATCHED` if it is unknown.
    """
    one_column = values.shape[1] == 1
    known = values[np.isfinite(values)] if values.dtype.kind == "f" else np.zeros(0)
    if one_column and not spec.holds and np.array_equal(known, known.round()):
        return _answers(values[:, 0], y, spec, task)
    if one_column and not task.is_binary:
        raise Refused(
            f"the array has one number for each row, and the target has {len(task.classes)} "
            "classes. Save a column for each class, or the predicted labels."
        )
    if values.dtype.kind == "U":
        raise Refused("the array has columns of text. Save numbers, or one label for each row.")
    table = values.astype(float)
    holds = spec.holds or _what_it_holds(table[~np.isnan(table).any(axis=1)])
    table = _converted(table, holds)
    order = _order(table, y, spec, task, one_column=one_column)
    prefix = SCORE if holds == "scores" else PROBABILITY
    columns = {prefix + task.labels[code]: table[:, place] for place, code in enumerate(order)}
    if holds == "scores" and not one_column:
        columns["prediction"] = _labelled(table.argmax(axis=1), order, task)
    which = f"of {quoted(task.labels[order[1]])}" if one_column else f"for {_listed(order, task)}"
    return ArrayColumns(columns, f"{_MEANINGS[holds]} {which}")


def _answers(values: Array, y: Array, spec: PredictionsSpec, task: Task) -> ArrayColumns:
    """Predicted labels, or the codes of classes if the values are not the labels themselves."""
    distinct, size = np.unique(values[values == values]), len(task.classes)
    are_codes = values.dtype.kind != "U" and np.isin(distinct, np.arange(size)).all()
    if not are_codes or not (spec.classes or UNMATCHED in match(distinct.tolist(), task.labels)):
        return ArrayColumns({"prediction": values}, "predicted labels")
    codes = np.nan_to_num(values.astype(float), nan=UNMATCHED).astype(int)
    order = _order(codes[:, None] == np.arange(size), y, spec, task)
    reading = f"class codes from 0, for {_listed(order, task)}"
    return ArrayColumns({"prediction": _labelled(codes, order, task)}, reading)


def _labelled(codes: Array, order: Order, task: Task) -> Array:
    return np.asarray(np.array([*(task.labels[code] for code in order), ""], object)[codes])


def _listed(order: Order, task: Task) -> str:
    return f"{joined([quoted(task.labels[code]) for code in order], 'classes')}, in that order"


def _order(
    table: Array, y: Array, spec: PredictionsSpec, task: Task, *, one_column: bool = False
) -> Order:
    if spec.classes:
        return stated_order(spec.classes, task)
    known = (y != UNMATCHED) & np.isfinite(table).all(axis=1)
    return usual_order(table[known], y[known], task, one_column=one_column)


def are_probabilities(table: Array) -> bool:
    """Whether an array of rows by columns has probabilities, in the rows that have numbers."""
    if table.dtype.kind == "U":
        return False
    table = table[~np.isnan(table).any(axis=1)]
    in_range = table.min(initial=1) >= 0 and table.max(initial=0) <= 1
    return bool(in_range and (table.shape[1] == 1 or _add_up(table)))


def _add_up(table: Array) -> bool:
    slack = min(max(ROUNDING * table.shape[1], _LOW_PRECISION), 0.1)
    return np.allclose(table.sum(axis=1), 1, 0, slack)


def _what_it_holds(table: Array) -> Holds:
    """What these numbers are. Raises a question unless their range and their sums show it."""
    one_column, low, high = table.shape[1] == 1, table.min(initial=1), table.max(initial=-1)
    if are_probabilities(table):
        return "probabilities"
    if high <= 0 and not one_column and _add_up(np.exp(table)):
        return "log_probabilities"
    if low < 0 and (high > 0 or not one_column):
        return "logits"
    options: list[Holds] = ["scores", "logits"] if low >= 0 else ["log_probabilities", "logits"]
    raise question(
        f"the array's values are no probabilities, and none is {'below' if low >= 0 else 'above'} "
        "0, which is unusual for logits.",
        *(Answer(f"they are {_MEANINGS[holds]}", "predictions.holds", holds) for holds in options),
    )


def _converted(table: Array, holds: Holds) -> Array:
    """Probabilities or scores, with a column for each class. A lone column becomes the second."""
    one_column = table.shape[1] == 1
    if holds == "scores":
        return np.hstack([-table, table]) if one_column else table
    with np.errstate(all="ignore"):
        if holds == "logits" and one_column:
            return np.asarray(special.expit(np.hstack([-table, table])))
        if holds == "logits":
            return np.asarray(special.softmax(table, axis=1))
        table = np.exp(table) if holds == "log_probabilities" else table
        if one_column:
            return np.hstack([1 - table, table])
        totals = table.sum(axis=1, keepdims=True)
        return np.where(np.abs(totals - 1) <= _LOW_PRECISION, table / totals, table)


READERS = {"numbers": numbers, "labels": labels}
