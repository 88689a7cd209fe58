"""The corrected resampled t (Nadeau and Bengio, 2003), for folds that were scored elsewhere."""

from dataclasses import replace
from functools import partial

from evalreport.inference.estimate import Estimate, NotEstimable
from evalreport.inference.methods import corrected_t
from evalreport.inference.methods.method import Method
from evalreport.metrics.folds import FoldMetric
from evalreport.metrics.grades import item_grades
from evalreport.results.scores import MethodInfo
from evalreport.results.untestable import obstacle
from evalreport.stats import folds, tuned
from evalreport.stats.influence import Influences


class Untestable(NotEstimable):
    """No score of the dataset has an interval. Its decision says why, so no score repeats it."""


def _corrected(estimate: Estimate, most_credited: int | None = None) -> Influences:
    """The folds as the units of the variance. At most `most_credited` of them count."""
    metric = estimate.metric
    assert isinstance(metric, FoldMetric)
    scores, share = item_grades(metric.column, estimate.once), metric.test_share
    if share is None or len(scores) == 1:
        raise Untestable(obstacle(len(scores), share))
    # The folds of one cross-validation all count, however many they are.
    credited = most_credited and min(len(scores), max(most_credited, round(1 / share)))
    return folds.corrected(scores, share / (1 - share), credited)


FOLD_T = Method(
    "fold_t",
    MethodInfo(
        title="Corrected t over folds",
        phrase="the corrected resampled t (Nadeau and Bengio, 2003), with repeats counted as at "
        f"most {tuned.FOLDS_IN_A_SCORE} folds in a score and {tuned.FOLDS_IN_A_PAIR} in a "
        "difference",
        short_phrase="the same corrected t",
        by_split=True,
        description="Folds share rows, so their scores agree more than independent trials would. "
        "This is Nadeau–Bengio's corrected t, which allows for that by the share of the rows that "
        "a fold tested. Repeats bring no new rows, so they count as at most "
        f"{tuned.FOLDS_IN_A_SCORE} folds in a score, and {tuned.FOLDS_IN_A_PAIR} in a difference. "
        "It takes every model to have had the same folds.",
    ),
    partial(_corrected, most_credited=tuned.FOLDS_IN_A_SCORE),
)
FOLD_T_OF_PAIRS = replace(FOLD_T, measure=partial(_corrected, most_credited=tuned.FOLDS_IN_A_PAIR))
CAPPED_T = replace(
    FOLD_T,
    key="capped_fold_t",
    wording=FOLD_T.wording.with_fields(
        {
            "title": "Corrected t over folds, capped",
            "phrase": "the corrected resampled t (Nadeau and Bengio, 2003), with repeats counted "
            f"as at most {tuned.FOLDS_IN_A_SCORE} folds",
            "short_phrase": "",
            "description": "Nadeau–Bengio's corrected t, in which repeats count as at most "
            f"{tuned.FOLDS_IN_A_SCORE} folds. That is safer for learners that change much with "
            "their training rows, such as nearest neighbours.",
        }
    ),
)
CORRECTED_T = replace(corrected_t.CORRECTED_T, measure=_corrected)
BAYESIAN = replace(corrected_t.BAYESIAN, measure=_corrected)
