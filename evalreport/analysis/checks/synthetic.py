"""The check for test rows that were made from training rows, as SMOTE makes them."""

import numpy as np

from evalreport.analysis.checks.check import Remarks, data_check, voiding
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.results.wording import percent
from evalreport.tasks.classification import Classification

_MOST_TESTED, _MOST_ROWS, _NEIGHBOURS = 200, 50_000, 20
# With fewer columns, or coarse ones, three rows fall in line by chance.
_FEWEST_COLUMNS, _MOST_COLUMNS, _DISTINCT = 3, 20, 0.3
# Limits on 1 + cos(angle between two neighbours), which is 0 for collinear rows. By chance, near
# misses would outnumber exactly collinear rows.
_STRAIGHT, _NEAR_MISS = 1e-6, 1e-4
_FEWEST_FOUND, _LEAST_SHARE = 10, 0.05


@data_check("synthetic-rows", Classification)
def synthetic_rows(experiment: Experiment) -> Remarks:
    dataset, rng = experiment.dataset, np.random.default_rng(0)
    split = experiment.splits.first_repeat[0]
    train = rng.permutation(split.train)[:_MOST_ROWS]
    # Time series are skipped, since interpolated gaps are collinear too.
    if (
        dataset.times is not None
        or not len(train)
        or not (fine := _continuous_columns(experiment, train))
    ):
        return None
    test = rng.permutation(split.test)[:_MOST_TESTED]
    known, tested = (np.column_stack([values[rows] for values in fine]) for rows in (train, test))
    spread, y = known.std(axis=0), dataset.y
    by_class = {code: known[y[train] == code] / spread for code in np.unique(y[test])}
    bends = np.array(
        [_bend(row, by_class[code]) for row, code in zip(tested / spread, y[test], strict=True)]
    )
    straight = int((bends < _STRAIGHT).sum())
    near_misses = int((bends < _NEAR_MISS).sum()) - straight
    if straight < max(_FEWEST_FOUND, _LEAST_SHARE * len(test), 2 * near_misses):
        return []
    if _in_every_large_class(bends < _STRAIGHT, y[test]):
        return []
    text = (
        f"At least {percent(straight / len(test))} of the test rows lie on a straight line between "
        "two training rows of their class, as the rows that SMOTE makes do. They are easy to "
        "predict. Use the table as it was before, and put the sampler in a model's steps."
    )
    clause = "was tested on rows that were made from its training rows"
    return [voiding(text, dict.fromkeys(experiment.learning, clause))]


def _continuous_columns(experiment: Experiment, rows: Array) -> list[Array]:
    """The continuous features with no missing values, or [] if there are too few of them."""
    fine: list[Array] = []
    for column in experiment.features.values():
        if column.categories is None and len(fine) < _MOST_COLUMNS and not column.missing.any():
            sample = column.values[rows[:1_000]]
            if len(np.unique(sample)) > max(_DISTINCT * len(sample), _NEIGHBOURS):
                fine.append(column.values)
    return fine if len(fine) >= _FEWEST_COLUMNS else []


def _in_every_large_class(straight: Array, y: Array) -> bool:
    """Whether the largest classes, which SMOTE does not oversample, have collinear rows too.

    If so, linearly dependent columns are the cause, as with a price, its tax and their total.
    """
    rows = np.bincount(y)
    shares = np.bincount(y, straight) / np.maximum(rows, 1)
    return bool(shares[rows >= rows.max() / 2].min() > _LEAST_SHARE * shares.max())


def _bend(row: Array, others: Array) -> float:
    """1 + the cosine of the widest angle at `row` between two neighbours: 0 if collinear."""
    offsets = others - row
    lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    nearest = np.argpartition(lengths, min(_NEIGHBOURS, len(lengths)) - 1)[:_NEIGHBOURS]
    nearest = nearest[lengths[nearest] > 0]
    directions = offsets[nearest] / lengths[nearest, None]
    return 1 + float((directions @ directions.T).min(initial=1))
