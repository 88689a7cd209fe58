"""Permutation importance: how much a score suffers when one column is shuffled."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.execution.explaining.permutation import SHUFFLES
from evalreport.execution.phases import Fits
from evalreport.inference.estimate import Design
from evalreport.inference.influences import training
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array
from evalreport.results.explain import (
    ColumnImportance,
    Importance,
)
from evalreport.stats import folds, intervals
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import Interval


def permutation_importance(
    design: Design, metric: Metric, features: Sequence[str], scored: Fits
) -> Importance | None:
    """Each column's loss when shuffled, largest first, over the splits that measured it."""
    splits = [result.permutations for result in scored.results if result.permutations]
    if not splits:
        return None
    reason = next((split.reason for split in splits if split.reason), None)
    columns = []
    if reason is None:
        losses = np.array([split.losses for split in splits]).swapaxes(0, 1)
        moments = [split.moments for split in splits if split.moments is not None]
        for column in np.argsort(-losses.mean(axis=(1, 2)), kind="stable"):
            of_column = np.array([of_split[column] for of_split in moments]) if moments else None
            low, high = _interval(design, losses[column].mean(axis=1), of_column) or (None, None)
            columns.append(
                ColumnImportance(
                    column=features[column],
                    loss=losses[column].mean(),
                    spread=losses[column].std(ddof=1),
                    least=losses[column].min(),
                    most=losses[column].max(),
                    low=low,
                    high=high,
                )
            )
    rows = sum(split.rows for split in splits)
    return Importance(
        metric=metric.name, columns=columns, shuffles=SHUFFLES, rows=rows, reason=reason
    )


def _interval(design: Design, losses: Array, moments: Array | None) -> Interval | None:
    """The confidence interval of a column's permutation importance.

    `losses` has each split's mean loss in the first repeat, and `moments` the sums of the squares
    and of the cubes of its units' influences.
    """
    count = len(losses)
    if moments is not None and design.splits.kind != "time" and not design.periods:
        units = int(design.units.max()) + 1
        squares, cubes = moments.sum(axis=0) / (count**2, count**3)
        if not squares or units <= count:
            return None
        # One value stands for all the units. Each split's were centred on their own mean.
        influences = Influences(
            np.sqrt([squares * units / (units - count)]),
            units - count,
            cube_weight=cubes / squares**1.5,
            split_scores=losses,
            training=replace(training(design), slope=None, repeats=1),
        )
    elif count > 1:
        influences = folds.corrected(losses, design.test_per_train)
    else:
        return None
    if not 0 < (variance := influences.variance).value < math.inf:
        return None
    return intervals.student(float(losses.mean()), variance, design.confidence)
