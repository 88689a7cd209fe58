"""Tells which of a dataset's rows an array's rows are for."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.dataset import Dataset
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, quoted
from evalreport.tasks.labels import UNMATCHED, match


def _orders(dataset: Dataset) -> list[Array]:
    """The ids of each table that predictions may follow: the dataset, and its test file."""
    orders = [dataset.ids]
    if dataset.metadata.id_name is None and dataset.metadata.rows_without_target:
        orders.append(np.arange(len(dataset.y) + dataset.metadata.rows_without_target))
    if dataset.held_out is not None:
        orders.append(dataset.ids[dataset.held_out])
    return orders


def rows_with(ids: Array, dataset: Dataset) -> Array:
    """The dataset's row for each id, or `UNMATCHED`."""
    return match(ids.tolist(), [str(row_id) for row_id in dataset.ids])


def ids_at(positions: Array, dataset: Dataset) -> Array | None:
    """The ids of the rows at these positions from 0, or None if they are no such positions."""
    if not _are_whole(positions) or positions.min() < 0:
        return None
    places, orders = positions.astype(int), _orders(dataset)
    filled = [ids for ids in orders if len(ids) == places.max() + 1 == len(np.unique(places))]
    if filled:
        return np.asarray(filled[0][places])
    if dataset.metadata.id_name is None:
        size = len(dataset.y) + dataset.metadata.rows_without_target
        return places if places.max() < size else None
    # Rows that were left out have moved the later ones.
    if dataset.metadata.rows_without_target or places.max() >= len(dataset.ids):
        return None
    return np.asarray(dataset.ids[places])


def _are_whole(values: Array) -> bool:
    if values.dtype.kind == "f":
        return bool(values.size and np.isfinite(values).all() and (values % 1 == 0).all())
    return bool(values.size) and values.dtype.kind in "iu"


def ids_in_order(shape: Sequence[int], others: Mapping[str, Array], dataset: Dataset) -> Array:
    """The ids of the table that predictions of this shape are as long as.

    Raises a question if one of the file's `others` arrays may give the rows another order.
    """
    in_order = next((ids for ids in _orders(dataset) if len(ids) in shape), None)
    for name, array in others.items():
        if array.size > 1 and array.size in shape and array.size in array.shape:
            _check_order(name, array.ravel(), in_order, dataset)
    if in_order is not None:
        return in_order
    rows = count(len(dataset.y), "row")
    if dataset.metadata.rows_without_target:
        rows += " with a target"
    if dataset.held_out is not None:
        rows += f", {dataset.held_out.sum():,} of them in its test file"
    raise Refused(
        f"the array has the shape {shape}, and the dataset has {rows}. Save one row for each, "
        "in that order, or name the rows: numpy.savez(file, id=ids, predictions=values). "
        "`evalreport export --splits` lists the ids."
    )


def _check_order(name: str, values: Array, in_order: Array | None, dataset: Dataset) -> None:
    """Raises a question if these values may name the rows, in another order than `in_order`."""
    if not (_are_whole(values) or values.dtype.kind == "U"):
        return
    distinct = pd.Index(values).unique()
    # Repeated splits name each row several times, and as often as any other.
    if len(distinct) < len(values) and (in_order is not None or len(distinct) != len(dataset.y)):
        return
    usual = None if in_order is None else rows_with(in_order, dataset)
    as_ids, at_positions = rows_with(values, dataset), ids_at(values, dataset)
    as_positions = None if at_positions is None else rows_with(at_positions, dataset)
    are_ids = UNMATCHED not in as_ids if usual is None else {*usual} <= {*as_ids, UNMATCHED}
    answers = []
    if are_ids:
        answers.append(Answer("it holds the rows' ids", "predictions.ids", name))
    if as_positions is not None and not np.array_equal(as_positions, as_ids):
        answers.append(Answer("it holds their positions, from 0", "predictions.positions", name))
    cause = f"the array {quoted(name)} may say which row each prediction is for."
    if usual is not None:
        named = as_ids if are_ids else as_positions
        if distinct.is_monotonic_increasing if named is None else np.array_equal(named, usual):
            return
        if not answers:
            cause += " If so, make them the dataset's ids, which they are not."
        answers.append(Answer("the rows are in the dataset's order", "predictions.ids", False))
    if answers:
        raise question(cause, *answers)
