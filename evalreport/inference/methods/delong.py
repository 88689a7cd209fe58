"""DeLong's method for the ROC AUC on one test set (DeLong, DeLong and Clarke-Pearson, 1988)."""

import math

from evalreport.inference.estimate import Estimate
from evalreport.inference.methods.method import ONE_FIT, Method
from evalreport.results.scores import MethodInfo
from evalreport.stats import delong
from evalreport.stats.influence import Influences


def _measure(estimate: Estimate) -> Influences:
    by_row = estimate.statistic.influence()
    assert by_row is not None
    return Influences(delong.corrected(by_row, estimate.truth.values), math.inf, cube_weight=0)


DELONG = Method(
    "delong",
    MethodInfo(
        title="DeLong's method",
        phrase="DeLong's variance (DeLong et al., 1988)",
        description="Measures how much each test row moves the area under the ROC curve, and from "
        "that how far the area, or a difference of two, moves by chance.",
    ),
    _measure,
    ONE_FIT,
)
