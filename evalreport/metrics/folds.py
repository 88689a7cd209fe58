"""The metric of scores that were computed elsewhere: one for each fold, or just one."""

import math
from dataclasses import dataclass, replace

from evalreport.metrics.grades import GradeMetric, GradeScale, mean_grade
from evalreport.metrics.prediction import Truth


@dataclass(frozen=True, kw_only=True)
class FoldMetric(GradeMetric):
    """A mean of folds' scores. `test_share` is the share of the rows that a fold tested."""

    test_share: float | None


def mean_of_folds(
    column: int, scale: GradeScale, truth: Truth, test_share: float | None, most: float = math.inf
) -> FoldMetric:
    """Builds the metric that averages the scores at index `column`, which cannot exceed `most`."""
    # A fold that scores 0 or 1 is no pass or fail.
    metric = mean_grade(column, replace(scale, shares=False, whole=False), truth)
    meaning = "a mean over the folds" if len(truth) > 1 else ""
    metric = replace(metric, meaning=meaning, range=(metric.range[0], most))
    return FoldMetric(**vars(metric), test_share=test_share)
