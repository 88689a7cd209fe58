"""Tests the change in a suite score between two builds, from the tests of its datasets' changes."""

import math
from collections.abc import Mapping
from dataclasses import replace

from evalreport.inference.estimate import NotEstimable
from evalreport.inference.intervals import Test, t_test
from evalreport.results.changes import ScoreChange
from evalreport.results.suite import Average, Averaging
from evalreport.stats import intervals
from evalreport.stats.combination import Summand, of_sum
from evalreport.stats.intervals import Floor, Interval, Variance


def tested(change: ScoreChange, how: Averaging, parts: Mapping[str, ScoreChange]) -> ScoreChange:
    """The change with its test, given the model's tested changes by dataset."""
    old, new = change.old or 0, change.new or 0
    # A stored projection keeps no ids, so datasets with the same rows count as moving in step.
    group_of = {name: group[0] for group in how.shared for name in group}
    units, luck = [], []
    for name, part in parts.items():
        if part.variance is None or part.old is None or part.new is None:
            return replace(change, reason=f'Its change on "{name}" cannot be tested.')
        slope = how.weights[name] / (1 if how.average == "mean" else math.sqrt(part.old * part.new))
        variance = Variance(*part.variance).scaled(slope)
        cluster = [*how.weights].index(group_of.get(name, name))
        # So do the runs, since one lucky run may be lucky on every dataset.
        of_runs = min(part.of_runs * slope**2, variance.value)
        units.append(Summand(replace(variance, value=variance.value - of_runs), cluster))
        luck.append(Summand(Variance(of_runs, variance.df), 0))
    variance = intervals.total([of_sum(units), of_sum(luck)])
    change = replace(
        change, difference=new - old, verdict="inconclusive", method="The datasets' tests"
    )
    try:
        test = _test(how.average, old, new, variance)
    except NotEstimable as reason:
        return replace(change, reason=str(reason))
    return replace(change, at=test.interval_at, p=test.p)


def _test(average: Average, old: float, new: float, variance: Variance) -> Test:
    """The test of a change in a mean or, on the scale of logs, in any other average."""
    if average == "mean":
        return t_test(new - old, variance, Floor())
    # The geometric mean behind a skill is 1 less than it, and of the other sign.
    before, after = (value - (average == "skill") for value in (old, new))
    test = t_test(log := math.log(after / before), variance, Floor())

    def interval_at(confidence: float) -> Interval:
        ends = test.interval(confidence) or (log, log)
        low, high = sorted(before * math.expm1(min(end, 700)) for end in ends)
        return low, high

    return replace(test, interval_at=interval_at)
