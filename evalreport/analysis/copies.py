"""Measures how far duplicates of training rows inflate each score, to decide if it is void."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalreport.analysis.blends import with_blends_voided
from evalreport.analysis.checks.duplicates import copied_tests
from evalreport.analysis.testset import TestSet
from evalreport.data.copies import MANY_COPIES
from evalreport.metrics.prediction import Array
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.base import BASELINE
from evalreport.results.findings import Finding
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import joined, quoted

_CLAUSE = "was tested on copies of its training rows"
_FEWEST_ROWS = 10
# A drop in score is material if it exceeds this share of the model's lead over the baseline.
_MATERIAL = 0.1


def needs_predictions(finding: Finding) -> bool:
    """Whether a finding is the duplicate-rows warning, whose effect only predictions can show."""
    return (finding.code, finding.severity) == ("duplicate-rows", "warning")


def with_copies_judged(
    findings: Sequence[Finding], test_set: TestSet, cohorts: Mapping[str, TestSet]
) -> list[Finding]:
    """The findings, with the duplicate-rows warning voiding the scores that duplicates inflate."""
    return [
        _judged(finding, {"": test_set, **cohorts}) if needs_predictions(finding) else finding
        for finding in findings
    ]


def _judged(finding: Finding, test_sets: Mapping[str, TestSet]) -> Finding:
    falls: dict[str, str] = {}
    experiment = test_sets[""].experiment
    for model in experiment.learning:
        for name, copied in copied_tests(experiment, model).items():
            if copied.mean() >= MANY_COPIES and (fall := _fall(test_sets[name], model, copied)):
                falls.setdefault(model, fall)
    effect = "No score worsens materially without those test rows."
    if falls:
        phrases = [f"{quoted(model)} {fall}" for model, fall in falls.items()]
        effect = f"Without those test rows, {joined(phrases, 'models fall')}."
    update = {"voids": dict.fromkeys(falls, _CLAUSE), "named": list(falls)}
    judged = finding.model_copy(update={**update, "message": f"{finding.message} {effect}"})
    return with_blends_voided(judged, experiment)


def _fall(test_set: TestSet, model: str, copied: Array) -> str | None:
    """A phrase for how a model's score drops without the `copied` rows, or None if immaterial."""
    metric, truth = (
        test_set.experiment.metrics[0],
        test_set.design.truth.take(test_set.design.splits.tested),
    )
    fresh = np.flatnonzero(~copied)

    def scores(name: str) -> tuple[float, float] | None:
        """A model's score on all test rows, and on those that are no copies."""
        prediction = test_set.once(name)
        try:
            if prediction is None or len(fresh) < _FEWEST_ROWS:
                return None
            on_fresh = metric.score(truth.take(fresh), prediction.take(fresh))
            return metric.score(truth, prediction), on_fresh
        except NotAvailable:
            return None

    if model not in test_set.runs or test_set.once(model) is None:
        return None
    if (score := test_set.scores(model)[metric.name]).value is None:
        return None
    if (of_model := scores(model)) is None:
        return "has too few left for a score"
    whole, on_fresh = map(metric.oriented, of_model)
    lead, guess_fall = 0.0, 0.0
    if guess := scores(BASELINE):
        lead = whole - metric.oriented(guess[0])
        # Duplicated rows may simply be easier, so the baseline's drop is subtracted.
        guess_fall = max(metric.oriented(guess[0]) - metric.oriented(guess[1]), 0)
    # About one standard error.
    error = ((score.high or 0) - (score.low or 0)) / 4
    fall = whole - on_fresh - guess_fall
    if score.train is not None:
        # Memorising explains at most the train–test gap on the duplicates. Any more is chance.
        recited = metric.oriented(score.train) - metric.oriented(score.value)
        fall = min(fall, recited * copied.sum() / len(fresh))
    if lead < 0 or fall <= max(_MATERIAL * lead, error):
        return None
    places = decimals(score.value, score.low, score.high)
    return (
        f"{metric.info.worsens} from {number(of_model[0], places)} to {number(of_model[1], places)}"
    )
