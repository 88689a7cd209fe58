"""Tells which class each column of an array is for, since an array has no header."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from evalreport.core.errors import Answer, Refused, question, within
from evalreport.metrics.prediction import Array
from evalreport.results.wording import joined, quoted
from evalreport.tasks.labels import UNMATCHED, find_label
from evalreport.tasks.task import Task

# The standard errors from which the data show one order to fit better than another.
_CLEAR = 3
# The code of each column's class.
Order = tuple[int, ...]


def stated_order(classes: Sequence[object], task: Task) -> Order:
    """The order of a list of labels, which must have every class once."""
    with within("classes"):
        order = tuple(find_label(task.labels, label) for label in classes)
        if lacking := [
            quoted(label) for code, label in enumerate(task.labels) if code not in order
        ]:
            raise Refused(f"must list every class, and lacks {joined(lacking, 'classes')}.")
        if len(order) > len(task.labels):
            raise Refused("lists a class twice.")
    return order


def usual_order(table: Array, y: Array, task: Task, *, one_column: bool = False) -> Order:
    """The order of the columns of `table`, which is high where a class is likely.

    It is scikit-learn's, sorted, or for `one_column` the negative class and then the positive.
    Raises a question if the targets `y` speak against it, or cannot rule out another usual one.
    """
    codes, labels = range(len(task.classes)), task.labels
    by_value = tuple(sorted(codes, key=lambda code: task.classes[code]))
    orders = {by_value: "sorted"}
    if one_column:
        orders = {_positive_last(task): "", by_value: ""}
    else:
        orders.setdefault(tuple(codes), "as the dataset lists them")
        orders.setdefault(tuple(sorted(codes, key=labels.__getitem__)), "sorted as text")
        in_any_case = sorted(by_value, key=lambda code: labels[code].casefold())
        if isinstance(task.classes[0], str):
            orders.setdefault(tuple(in_any_case), "sorted without regard to case")
        if task.is_binary:
            orders.setdefault(_positive_last(task), "negative, then positive")
    usual, *others = orders
    centred = table - table.mean(axis=0)
    # An order that is found on the rows that test it would fit by chance.
    found = _best_fit(centred[::2], y[::2]), _best_fit(centred[1::2], y[1::2])
    gains = [_gains(centred[1::2], y[1::2], found[0], usual)]
    gains += [_gains(centred[::2], y[::2], found[1], usual)]
    if _is_clear(np.concatenate(gains)):
        best = _best_fit(centred, y)
        orders = {best: "in the order that fits the targets best", usual: orders[usual]}
        doubt = "the targets speak against the usual order"
    elif all(_is_clear(_gains(centred, y, usual, other)) for other in others):
        return usual
    else:
        doubt = "tools differ on their order"
    answers = (
        Answer(
            f"it is for {quoted(labels[order[1]])}" if one_column else f"they are {how}",
            "predictions.classes",
            [task.classes[code] for code in order],
        )
        for order, how in orders.items()
    )
    raise question(f"the array does not name its classes, and {doubt}.", *answers)


def agreement(runs: Array, y: Array) -> float:
    """How well values by run, row and column follow the classes `y`, in the columns' best order."""
    with np.errstate(all="ignore"):
        table = runs.mean(axis=0)
    known = (y != UNMATCHED) & np.isfinite(table).all(axis=1)
    if table.shape[1] == 1 or not known.any():
        return 0.0
    centred, y = table[known] - table[known].mean(axis=0), y[known]
    return float(centred[np.arange(len(y)), np.argsort(_best_fit(centred, y))[y]].sum())


def _positive_last(task: Task) -> Order:
    return 1 - task.require_positive(), task.require_positive()


def _best_fit(centred: Array, y: Array) -> Order:
    """The order in which the rows' own classes get the highest values."""
    totals = np.zeros((centred.shape[1],) * 2)
    np.add.at(totals, y, centred)
    return tuple(linear_sum_assignment(totals.T, maximize=True)[1].tolist())


def _gains(centred: Array, y: Array, order: Order, other: Order) -> Array:
    """How much higher each row's own class stands in one order than in another."""
    rows = np.arange(len(y))
    return np.asarray(centred[rows, np.argsort(order)[y]] - centred[rows, np.argsort(other)[y]])


def _is_clear(gains: Array) -> bool:
    return bool(gains.sum() > _CLEAR * np.sqrt(gains @ gains))
