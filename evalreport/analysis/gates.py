"""Judges a gate on its bench: by all the test rows, by the worst slice, or by a disparity."""

import math
from dataclasses import replace

from evalreport.analysis.benches import Bench
from evalreport.inference.gates import Condition, judge
from evalreport.metrics.prediction import Prediction
from evalreport.results.gates import Gate
from evalreport.results.slices import Slice, Slices
from evalreport.results.wording import joined, quoted


def judge_gate(condition: Condition, bench: Bench) -> Gate:
    spec = condition.spec
    for name in filter(None, (spec.model, spec.rival)):
        if not bench.runs[name].error and (error := bench.fits(name).error):
            who = condition.role(name).capitalize()
            return condition.outcome(None, f"{who} has no predictions there. {error}")
    predictions = bench.predictions(condition.metric)
    if condition.slicing is None or spec.model not in predictions:
        return judge(condition, bench.scorer, predictions)
    slicer = bench.slicer if condition.disparity else replace(bench.slicer, metric=condition.metric)
    prediction = Prediction.join(predictions[spec.model][: bench.design.splits.folds])
    slices = slicer.by(condition.slicing, prediction)
    return (_on_disparity if condition.disparity else _on_worst)(condition, slices, bench)


def _on_disparity(condition: Condition, slices: Slices, bench: Bench) -> Gate:
    assert condition.disparity is not None
    if (found := slices.disparities.get(condition.disparity)) is None:
        return condition.outcome(
            None, "Fewer than two slices have enough rows, or no row is selected."
        )
    method = "all pairs of slices, by Bonferroni's rule"
    observed, text = condition.observe(
        found.value, (found.low, found.high), bench.design.confidence, method
    )
    text = f"Between {quoted(found.lowest)} and {quoted(found.highest)} it has {text}"
    return condition.outcome(observed, text + _left_out(found.left_out))


def _on_worst(condition: Condition, slices: Slices, bench: Bench) -> Gate:
    if not (parts := [part for part in slices.slices if not part.small]):
        return condition.outcome(None, "Every slice is too small to judge.")
    if lacking := next((part for part in parts if part.value is None), None):
        return condition.outcome(
            None, f"It is not available for {quoted(lacking.label)}. {lacking.reason}"
        )
    method = bench.methods[slices.method].title if slices.method else ""

    def observe(part: Slice) -> tuple[float | None, str]:
        interval = None if part.low is None or part.high is None else (part.low, part.high)
        observed, text = condition.observe(
            part.value or 0, interval, bench.design.confidence, method
        )
        return observed, f"Its worst slice, {quoted(part.label)}, has {text}"

    observed, text = min(
        map(observe, parts),
        key=lambda each: -math.inf if each[0] is None else condition.sign * each[0],
    )
    return condition.outcome(
        observed, text + _left_out([p.label for p in slices.slices if p.small])
    )


def _left_out(labels: list[str]) -> str:
    return f" Too small to judge: {joined([*map(quoted, labels)], 'slices')}." if labels else ""
