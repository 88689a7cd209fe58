"""Compares the models across series: whether a difference would hold for others like them."""

from dataclasses import replace

import numpy as np

from evalreport.analysis.testset import TestSet
from evalreport.data.history import History
from evalreport.results.forecast import AcrossSeries

_FEWEST_SERIES = 5


def across_series(test_set: TestSet, history: History) -> AcrossSeries | None:
    """Every pair on the primary metric, with whole series as the independent units.

    Series that share a store or a product are not independent. So where several columns name them,
    the units are the values of the column that has fewest, if that is enough.
    """
    design, rows = test_set.design, test_set.design.splits.tested
    if test_set.experiment.metrics[0].requires.scales and design.truth.scales is not None:
        rows = rows[design.truth.scales[rows] > 0]
    tested = np.unique(history.series[rows])
    if not history.columns or len(tested) < _FEWEST_SERIES:
        return None
    column, codes = None, np.arange(len(history.names))
    for name, labels in history.keys.items():
        of_column = np.unique(labels, return_inverse=True)[1]
        if _FEWEST_SERIES <= len(np.unique(of_column[tested])) < len(np.unique(codes[tested])):
            column, codes = name, of_column
    truth = replace(design.truth, groups=codes[history.series])
    by_series = replace(
        test_set, design=replace(design, truth=truth, periods=False, of_series=True)
    )
    pairs = [
        pair.model_copy(update={"next_step": None}) for pair in by_series.all_pairs("all pairs")
    ]
    test_set.topic_methods.update(by_series.scorer.methods)
    return AcrossSeries(units=len(np.unique(codes[tested])), column=column, comparisons=pairs)
