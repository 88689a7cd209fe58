"""Prediction-powered inference for a judge's grades (Angelopoulos, Duchi and Zrnic, 2023)."""

from evalreport.inference.estimate import Estimate
from evalreport.inference.gold import of_corrected
from evalreport.inference.methods.method import Method
from evalreport.metrics.grades import GradeMetric
from evalreport.results.scores import MethodInfo


class _Corrected(Method):
    """It tests no difference between judges of the same answers, since the true one is 0."""

    def obstacle(self, model: Estimate) -> str:
        assert isinstance(model.metric, GradeMetric)
        gold = model.metric.grading.gold
        reason = "They judge the same answers, so their corrected scores estimate the same thing."
        return reason if gold and gold.shared else ""


PPI = _Corrected(
    "ppi",
    MethodInfo(
        title="Judge corrected by gold labels",
        own=True,
        phrase="prediction-powered inference with power tuning (Angelopoulos et al., 2023), with "
        "the jackknife's variance over items or their groups, any spread between runs, and "
        "evalreport's own allowance for errors of the judge that few labels may miss",
        short_phrase="prediction-powered inference in the same way",
        description="The gold labels show how far the judge is off for each model, and its score "
        "on all items is corrected by that (PPI++). The less the judge agrees with them, the less "
        "it counts. Intervals allow for which items were tested, for which were labelled, and for "
        "errors of the judge that few labels may miss. The labels must be a random sample.",
    ),
    of_corrected,
)
