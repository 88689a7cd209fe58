"""Judges a gate by its worst slice, or by a disparity between slices."""

import math
from dataclasses import replace

from evalreport.analysis.testset import TestSet, TestSets
from evalreport.inference.gates import Condition
from evalreport.metrics.prediction import Prediction
from evalreport.metrics.statistic import NO_CLASSES
from evalreport.results.gates import Gate
from evalreport.results.rounding import number
from evalreport.results.slices import Disparity, Slice, Slices, too_small
from evalreport.results.wording import quoted
from evalreport.topics.slices.measure.slicer import slicer_of


def judge_on_slices(condition: Condition, test_sets: TestSets) -> Gate | None:
    """The gate's outcome, if it names a slicing and its model has predictions."""
    spec, test_set = condition.spec, test_sets.named(condition.cohort)
    predictions = test_set.predictions(condition.metric)
    if condition.slicing is None or spec.model not in predictions:
        return None
    slicer = slicer_of(test_set)
    if not condition.disparity:
        slicer = replace(slicer, metric=condition.metric)
    prediction = Prediction.join(predictions[spec.model][: test_set.design.splits.folds])
    if condition.disparity and not prediction.has_values:
        return condition.outcome(None, NO_CLASSES)
    slices = slicer.by(condition.slicing, prediction)
    return (_on_disparity if condition.disparity else _on_worst)(condition, slices, test_set)


def _on_disparity(condition: Condition, slices: Slices, test_set: TestSet) -> Gate:
    assert condition.disparity is not None
    if (measure := slices.disparities.get(condition.disparity)) is None:
        return condition.outcome(None, slices.why_no(condition.disparity))
    method, titles = "allowing for all pairs of slices", test_set.dataset.task.titled

    def observe(candidate: Disparity) -> tuple[float | None, str]:
        return condition.observe(
            candidate.value, (candidate.low, candidate.high), test_set.design.confidence, method
        )

    def outcome(ratio: Disparity) -> str:
        return quoted(titles.get(ratio.outcome or "", ratio.outcome or ""))

    subject, remarks = "it has", []
    if measure.outcome is not None and (other := slices.other_ratio):
        if slices.favourable is None:
            # On an interval, the ratio with the lower estimate need not have the lower end.
            measure, other = sorted(
                (measure, other), key=lambda candidate: observe(candidate)[0] or 0
            )
            if not condition.holds(observe(measure)[0] or 0):
                remarks = [
                    f"That of {outcome(other)} is {number(other.value, 2)}. The lower ratio is "
                    "judged, unless the dataset sets favourable to the class that people want."
                ]
        subject = f"its ratio of {outcome(measure)} predictions is"
    observed, text = observe(measure)
    text = f"Between {quoted(measure.lowest)} and {quoted(measure.highest)} {subject} {text}"
    return condition.outcome(observed, " ".join([text, *remarks, *measure.omissions]))


def _on_worst(condition: Condition, slices: Slices, test_set: TestSet) -> Gate:
    def surely_fails(part: Slice) -> bool:
        if part.low is None or part.high is None or part.low == part.high:
            return False
        return not condition.holds(part.low) and not condition.holds(part.high)

    parts = [part for part in slices.slices if not part.small or surely_fails(part)]
    if not parts:
        return condition.outcome(None, "Every slice is too small to judge.")
    if lacking := next((part for part in parts if part.value is None), None):
        return condition.outcome(
            None, f"It is not available for {quoted(lacking.label)}. {lacking.reason}"
        )
    rough = slices.method and test_set.methods[slices.method].approximate
    method = "in each slice, and approximate" if rough else "in each slice"

    def observe(part: Slice) -> tuple[float | None, str]:
        interval = None if part.low is None or part.high is None else (part.low, part.high)
        observed, text = condition.observe(
            part.value or 0, interval, test_set.design.confidence, method
        )
        return observed, f"Its worst slice, {quoted(part.label)}, has {text}"

    observed, text = min(
        map(observe, parts),
        key=lambda judged: -math.inf if judged[0] is None else condition.sign * judged[0],
    )
    small = [part.label for part in slices.slices if part not in parts]
    return condition.outcome(observed, " ".join([text, *too_small(small)]))
