"""Methods for counts of right answers: Wilson's (1927) interval and McNemar's (1947) exact test."""

from functools import partial

from evalreport.inference.estimate import TOO_FEW, Estimate, NotEstimable
from evalreport.inference.influences import of_design
from evalreport.inference.intervals import Test
from evalreport.inference.methods.method import ONE_FIT, Method, Options
from evalreport.results.scores import MethodInfo
from evalreport.stats import intervals, mcnemar
from evalreport.stats.intervals import Interval


class _Exact(Method):
    """Its `measure` serves only to correlate its tests, and to pair two builds."""

    @property
    def pairing_title(self) -> str:
        return "Paired t test"

    def interval(self, model: Estimate, confidence: float) -> Interval:
        return intervals.wilson(model.value, len(model.truth), confidence)

    def test(self, a: Estimate, b: Estimate, options: Options) -> Test:
        if (rows := len(a.hits)) < 2:
            raise NotEstimable(TOO_FEW)
        only = int((a.hits & ~b.hits).sum()), int((b.hits & ~a.hits).sum())
        return Test(partial(mcnemar.interval, *only, rows), mcnemar.p_value(*only))


def _wilson(description: str) -> MethodInfo:
    phrase = "Wilson's method (Wilson, 1927)"
    return MethodInfo(title="Wilson interval", phrase=phrase, description=description)


def _mcnemar(disputed: str) -> MethodInfo:
    return MethodInfo(
        title="McNemar's exact test",
        phrase="McNemar's exact test (McNemar, 1947) and its matching interval (Fay and Lumbard,"
        " 2021)",
        description=f"Looks at the {disputed}, and asks whether they divide more unevenly than "
        "coin flips would. Its interval, Fay and Lumbard's, always agrees with it.",
    )


WILSON = _Exact(
    "wilson",
    _wilson(
        "The range of true accuracies that could have given this many right answers on the test "
        "rows."
    ),
    of_design,
    ONE_FIT,
)
MCNEMAR = _Exact(
    "mcnemar",
    _mcnemar("test rows that only one of two models gets right"),
    of_design,
    "It compares two fitted models, not their training procedures.",
)
PASS_RATE = _Exact(
    "wilson_items",
    _wilson("The range of true pass rates that could have given this many passes."),
    of_design,
)
PASSES = _Exact("mcnemar_items", _mcnemar("items that only one of two models passes"), of_design)
