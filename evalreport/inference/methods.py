"""The table of methods for intervals and comparisons, and which of them runs when."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evalreport.inference.estimate import Estimate, difference
from evalreport.inference.intervals import Test, floor_of, score_interval, t_test
from evalreport.inference.items import ItemVariance
from evalreport.inference.rows import KFoldVariance, Stretches, has_few
from evalreport.inference.variance import (
    FEW_ROWS,
    Bootstrap,
    CappedFolds,
    DeLong,
    Jackknife,
    TimeFolds,
    VarianceEstimator,
)
from evalreport.metrics.prediction import Array
from evalreport.results.scores import MethodInfo
from evalreport.stats import intervals, mcnemar
from evalreport.stats.intervals import Interval


@dataclass(frozen=True)
class Options:
    """The settings of a `[[comparisons]]` block: equivalence margin, and the overlap rule's n."""

    margin: float | None = None
    n: int | None = None


@dataclass(frozen=True)
class Method:
    """A statistical method for intervals and tests. Both functions may raise `NotEstimable`."""

    key: str
    wording: MethodInfo
    interval: Callable[[Estimate], Interval]
    test: Callable[[Estimate, Estimate, Options], Test]
    estimator: VarianceEstimator[Any] | None = None
    # Gives a model's deviations, from which the multiplicity adjustment estimates correlations.
    joint: Callable[[Estimate], Array | None] = lambda _: None
    # A last sentence for the description, which says what the method's results apply to.
    scope: str = ""
    # Whether the degrees of freedom come from rows or groups even when there are several folds.
    counts_rows: bool = False

    @property
    def info(self) -> MethodInfo:
        description = f"{self.wording.description} {self.scope}".strip()
        return self.wording.model_copy(update={"description": description})


def by_variance(
    key: str, wording: MethodInfo, estimator: VarianceEstimator[Any], scope: str = ""
) -> Method:
    """The method whose intervals and t tests come from one variance estimator."""

    def test(a: Estimate, b: Estimate, options: Options) -> Test:
        variance = estimator.of(a, b)
        # A gap that never varies, as between a perfect model and a constant, needs the floor too.
        least = floor_of(a, b) if not variance.value or estimator.has_variance_floor(a) else 0
        return t_test(difference(a, b), variance, a.metric.width, least)

    def interval(model: Estimate) -> Interval:
        return score_interval(model, estimator.of(model))

    counts_rows = isinstance(estimator, KFoldVariance)
    return Method(key, wording, interval, test, estimator, estimator.joint, scope, counts_rows)


_ONE_FIT = "It describes this one fitted model, not how another training set would change it."

ROWS = by_variance(
    "rows",
    MethodInfo(
        title="Rows, training and luck",
        phrase="each test row's influence on the score (Bayle et al., 2020), with evalreport's "
        "own allowances for shared training rows and for variation between fits, which "
        "were set by simulation",
        short_phrase="the rows' influences in the same way",
        description="Measures how much each test row moves the score, in every repeat. To that it "
        "adds an allowance for the same rows having trained the models, and one for luck that "
        "moves a whole fit, such as a seed. The rule is our own, and is checked by simulation. It "
        "describes the training procedure, not one fitted model.",
    ),
    KFoldVariance(),
)
STRETCHES = by_variance(
    "rows_in_time",
    MethodInfo(
        title="Stretches of time",
        phrase="evalreport's own approximate variance over three stretches of each test period, "
        "which was set by simulation and takes the periods to be alike",
        description="Rows that are near in time resemble each other, so each test fold is cut into "
        "three stretches, and those are counted. To their spread it adds an allowance for their "
        "likeness, and one for whatever moves a whole fold. It takes the periods to be alike, "
        "which they are not if the data drift.",
        approximate=True,
    ),
    Stretches(),
)
CAPPED_T = by_variance(
    "capped_t",
    MethodInfo(
        title="Corrected t over folds",
        phrase="the corrected resampled t (Nadeau and Bengio, 2003), modified to give little "
        "credit for repeats",
        by_split=True,
        description="Folds share most of their training rows, so their scores agree more than "
        "independent trials would. This is Nadeau–Bengio's corrected t, which allows for that, "
        "with two changes of our own: repeats count as at most five more splits (one, with "
        "groups), and the uncertainty is never less than the number of rows allows. It describes "
        "the training procedure, not one fitted model.",
    ),
    CappedFolds(),
)
TIME_T = by_variance(
    "time_t",
    MethodInfo(
        title="Corrected t over time folds",
        phrase="the corrected resampled t (Nadeau and Bengio, 2003), adapted approximately to "
        "successive periods",
        by_split=True,
        description="Nadeau–Bengio's corrected t on the scores of successive periods, with a "
        "smaller correction for differences. It takes the periods to be alike, which they are not "
        "if the data drift.",
        approximate=True,
    ),
    TimeFolds(),
)
BOOTSTRAP = by_variance(
    "bootstrap",
    MethodInfo(
        title="Bootstrap of the test rows",
        phrase="the variance over bootstrap samples of the test rows (Efron, 1979)",
        description="The test rows are drawn again at random many times, the same draws for every "
        "model, to see how far a score or a difference moves by chance.",
    ),
    Bootstrap(),
    _ONE_FIT,
)

JACKKNIFE = by_variance(
    "jackknife",
    MethodInfo(
        title="Jackknife of the test groups",
        phrase="the jackknife (Efron and Stein, 1981) over groups or periods of test rows",
        description="Rows of one group resemble each other, so groups are counted, not rows: each "
        "is left out in turn, to see how far a score or a difference moves.",
    ),
    Jackknife(),
    _ONE_FIT,
)
DELONG = by_variance(
    "delong",
    MethodInfo(
        title="DeLong's method",
        phrase="DeLong's variance (DeLong et al., 1988)",
        description="Measures how much each test row moves the area under the ROC curve, and from "
        "that how far the area, or a difference of two, moves by chance.",
    ),
    DeLong(),
    _ONE_FIT,
)


def _wilson(model: Estimate) -> Interval:
    return intervals.wilson(model.value, len(model.truth), model.design.confidence)


def _mcnemar(a: Estimate, b: Estimate, options: Options) -> Test:
    only = int((a.hits & ~b.hits).sum()), int((b.hits & ~a.hits).sum())
    return Test(partial(mcnemar.interval, *only, len(a.hits)), mcnemar.p_value(*only))


WILSON = Method(
    "wilson",
    MethodInfo(
        title="Wilson interval",
        phrase="Wilson's method (Wilson, 1927)",
        description="The range of true accuracies that could have given this many right answers "
        "on the test rows.",
    ),
    _wilson,
    _mcnemar,
    joint=lambda model: model.statistic.influence(),
    scope=_ONE_FIT,
)
MCNEMAR = replace(
    WILSON,
    scope="",
    key="mcnemar",
    wording=MethodInfo(
        title="McNemar's exact test",
        phrase="McNemar's exact test (McNemar, 1947) and its matching interval (Fay and Lumbard,"
        " 2021)",
        description="Looks at the test rows that only one of two models gets right, and asks "
        "whether they divide more unevenly than coin flips would. Its interval, Fay and Lumbard's, "
        "always agrees with it. It compares two fitted models, not their training procedures.",
    ),
)

PASS_RATE = replace(
    WILSON,
    scope="",
    key="wilson_items",
    wording=MethodInfo(
        title="Wilson interval",
        phrase="Wilson's method (Wilson, 1927)",
        description="The range of true pass rates that could have given this many passes.",
    ),
)
PASSES = replace(
    WILSON,
    scope="",
    key="mcnemar_items",
    wording=MethodInfo(
        title="McNemar's exact test",
        phrase="McNemar's exact test (McNemar, 1947) and its matching interval (Fay and Lumbard,"
        " 2021)",
        description="Looks at the items that only one of two models passes, and asks whether they "
        "divide more unevenly than coin flips would. Its interval, Fay and Lumbard's, always "
        "agrees with it.",
    ),
)
_ITEMS = ItemVariance()
GRADES = Method(
    "items",
    MethodInfo(
        title="Jackknife of the items",
        phrase="the jackknife (Efron and Stein, 1981) over items or their groups, with Student's"
        " t, the wider of its limits and Hall's (Hall, 1992) for skewed marks, and any "
        "spread between runs added",
        description="An item's samples are averaged first. Items, or their groups, are then left "
        "out in turn, to see how far a mean or a paired difference moves. The spread between "
        "runs is added where there are several, and an interval reaches further on the side to "
        "which the marks are skewed.",
    ),
    _ITEMS.interval,
    lambda a, b, _: _ITEMS.test(a, b),
    _ITEMS,
    _ITEMS.joint,
)


def _wald(model: Estimate, n: int | None = None) -> Interval:
    one_fold = float(
        np.mean([model.design.truth.take(rows).effective_rows for rows in model.design.rows])
    )
    form = intervals.wilson if model.value in (0, 1) else intervals.wald
    return form(model.value, n or one_fold, model.design.confidence)


def _overlap(a: Estimate, b: Estimate, options: Options) -> Test:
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


OVERLAP = Method(
    "overlap",
    MethodInfo(
        title="Textbook overlap rule",
        phrase="the overlap of two Wald intervals, which ignores the pairing",
        description="Gives each accuracy its own Wald interval, from the size of one test fold "
        "unless the study sets n, and finds a difference only where the two do not overlap. It "
        "ignores that both models saw the same rows, so it misses many real differences.",
        approximate=True,
    ),
    _wald,
    _overlap,
)


def _automatic(model: Estimate, for_accuracy: Method) -> Method:
    """The default method for this design and metric. A hold-out accuracy gets `for_accuracy`."""
    design = model.design
    # Influence-based methods do not suit training scores, which count a row many times in a repeat,
    # nor a maximum error, nor a class with very few rows.
    if design.scored is None and model.metric.kind != "extreme" and not has_few(model, FEW_ROWS):
        if design.splits.kind == "kfold":
            return _with_caveats(ROWS, model)
        if design.splits.kind == "time" and design.periods:
            return _with_caveats(STRETCHES, model)
    return by_folds(model, for_accuracy)


def by_folds(model: Estimate, for_accuracy: Method = MCNEMAR) -> Method:
    """A corrected t if the score is a mean over folds, and otherwise a single-test-set method."""
    if model.by_split:
        return TIME_T if model.design.splits.kind == "time" else CAPPED_T
    if model.design.grouped and model.metric.kind != "extreme":
        method = JACKKNIFE
    else:
        # Exact methods need unweighted counts.
        exact = BOOTSTRAP if model.truth.weighted else for_accuracy
        method = {"accuracy": exact, "auc": DELONG}.get(model.metric.kind, BOOTSTRAP)
    if model.pooled:
        method = _qualified(
            method,
            "pooled",
            "folds pooled",
            "Some test folds are too small or too uniform to score alone, so the score is taken on "
            "each repeat's predictions together. Its uncertainty comes from the first repeat's, "
            "widened by Nadeau–Bengio's factor to allow for the variation between fits.",
            ", widened approximately for variation between fits (Nadeau and Bengio, 2003)",
        )
    return _with_caveats(method, model)


def _with_caveats(method: Method, model: Estimate) -> Method:
    """Adds a caveat to the method if the metric needs every class and one has no test row."""
    if model.metric.requires.two_classes and model.truth.lacks_class:
        method = _qualified(
            method,
            "partial",
            "some classes untested",
            "Some classes have no test row, so the score does not say how well they are "
            "recognised. Macro precision, recall and F1 count such a class as 0 if the model "
            "predicts it, and leave it out otherwise.",
        )
    return method


def _qualified(method: Method, key: str, title: str, caveat: str, clause: str = "") -> Method:
    """A copy of the method whose key, title, description and phrase get these suffixes.

    The copy is flagged as approximate, and has no `scope`.
    """
    wording = method.wording
    changes = {
        "title": f"{wording.title}, {title}",
        "description": f"{wording.description} {caveat}",
        "phrase": wording.phrase + clause,
        "approximate": True,
    }
    return replace(
        method, key=f"{method.key}_{key}", wording=wording.model_copy(update=changes), scope=""
    )


def for_interval(model: Estimate) -> Method:
    """The default method for the interval of one score."""
    return {"passes": PASS_RATE, "grades": GRADES}.get(model.metric.kind) or _automatic(
        model, WILSON
    )


def for_pair(model: Estimate) -> Method:
    """The default method for the difference of two scores."""
    return {"passes": PASSES, "grades": GRADES}.get(model.metric.kind) or _automatic(model, MCNEMAR)
