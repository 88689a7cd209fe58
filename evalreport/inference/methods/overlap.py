"""The textbook rule that two Wald intervals of accuracy must not overlap."""

import numpy as np

from evalreport.inference.estimate import Estimate
from evalreport.inference.influences import of_design
from evalreport.inference.intervals import Test
from evalreport.inference.methods.method import Method, Options
from evalreport.results.scores import MethodInfo
from evalreport.stats import intervals
from evalreport.stats.intervals import Interval


def _wald(model: Estimate, n: int | None) -> Interval:
    one_fold = float(
        np.mean([model.design.truth.take(rows).effective_rows for rows in model.design.rows])
    )
    form = intervals.wilson if model.value in (0, 1) else intervals.wald
    return form(model.value, n or one_fold, model.design.confidence)


class _Overlap(Method):
    def test(self, a: Estimate, b: Estimate, options: Options) -> Test:
        first, second = _wald(a, options.n), _wald(b, options.n)
        sign = (first[0] > second[1]) - (first[1] < second[0])
        note = (
            "The two intervals do not overlap."
            if sign
            else "The two intervals overlap. This rule misses many real differences, so that does "
            "not show the models to be equal."
        )
        if {a.value, b.value} & {0, 1}:
            note += " At an accuracy of 0 or 1 Wald's interval has no width, so Wilson's stands in."
        return Test(sign=sign, a_interval=first, b_interval=second, note=note)


OVERLAP = _Overlap(
    "overlap",
    MethodInfo(
        title="Textbook overlap rule",
        phrase="the overlap of two Wald intervals, which ignores the pairing",
        description="Gives each accuracy its own Wald interval, from the size of one test fold "
        "unless the study sets n, and finds a difference only where the two do not overlap. It "
        "ignores that both models saw the same rows, so it misses many real differences.",
        approximate=True,
    ),
    of_design,
)
