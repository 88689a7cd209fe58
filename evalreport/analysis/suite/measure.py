"""Measures a suite: each model's score, the verdicts between them, their costs, and its gates."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NoReturn

from evalreport.analysis.suite.evidence import Evidence
from evalreport.analysis.suite.recipe import averaged
from evalreport.analysis.suite.scoring import SuiteScorer
from evalreport.analysis.suite.sharing import Sharing
from evalreport.inference.comparisons import Family, Tested, comparison_of
from evalreport.inference.estimate import NotEstimable
from evalreport.inference.gates import Condition
from evalreport.inference.intervals import Test
from evalreport.inference.multiplicity import Pair, adjust_by
from evalreport.metrics.metric import Metric
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.base import BASELINE, GUESSING, SUITE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.scores import (
    Comparison,
    MethodInfo,
    MetricInfo,
    Score,
    alpha_of,
    strictest_margins,
)
from evalreport.results.suite import METHOD, Suite, SuiteScore
from evalreport.results.wording import joined
from evalreport.study.schema.gates import GateSpec

_METHOD = MethodInfo(
    title="The datasets' own variances, combined",
    own=True,
    phrase="the weighted sum of the datasets' own variances",
    description="Each dataset gives the variance of a score, or of a difference on the same rows, "
    "by the method that its own page names. Those are added up by the datasets' weights. A row "
    "that several datasets share counts once, as does a model's run. It describes these "
    "datasets, and not others like them.",
)


def measured(
    suite: Suite,
    datasets: Mapping[str, DatasetResult],
    evidence: Mapping[str, Evidence],
    sharing: Sharing,
) -> Suite:
    """A suite's recipe with its numbers. It has no titles, void scores or conclusion yet."""
    scorer = _scorer(suite, datasets, evidence, sharing)
    costs = suite.cost_metric and _scorer(suite, datasets, evidence, sharing, suite.cost_metric)
    models = {
        name: _score(scorer, name).with_fields({"cost": costs.values.get(name) if costs else None})
        for name in scorer.scores
    }
    rivals = sorted(scorer.values.keys() - {suite.baseline, BASELINE})
    families = {"all pairs": [*combinations(rivals, 2)]}
    if suite.baseline in scorer.values:
        families[BASELINE] = [(model, suite.baseline or "") for model in rivals]
    if suite.baseline != BASELINE and BASELINE in scorer.values:
        families[GUESSING] = [(m, BASELINE) for m in sorted(scorer.values) if m != BASELINE]
    tests = _tests(scorer, [pair for pairs in families.values() for pair in pairs])
    covariance, margins = _covariance(scorer, tests), _margins(suite, datasets)
    metric, comparisons = _as_metric(suite.name, suite.info), []
    for name, pairs in families.items():
        family = Family(name, tuple(pairs), metric)
        comparisons += _judged(scorer, family, tests, covariance, margins)
    used = (datasets[name].methods.values() for name in suite.weights)
    is_rough = any(method.approximate for methods in used for method in methods)
    has_intervals = any(model.low != model.high for model in models.values())
    return suite.with_fields(
        {
            "models": models,
            "shared": [kept for g in sharing.shared if len(kept := _among(g, suite)) > 1],
            "comparisons": comparisons,
            "covariance": covariance,
            "cheaper_than": _cheaper_than(costs, evidence, comparisons) if costs else {},
            "method": _METHOD.with_fields({"approximate": is_rough}) if has_intervals else None,
        }
    )


def _among(datasets: Sequence[str], suite: Suite) -> list[str]:
    return [name for name in datasets if name in suite.weights]


def _scorer(
    suite: Suite,
    datasets: Mapping[str, DatasetResult],
    evidence: Mapping[str, Evidence],
    sharing: Sharing,
    metric: str | None = None,
) -> SuiteScorer:
    """The scorer of the suite score or, given a `metric`, of its mean."""
    names = {name: metric or datasets[name].primary_metric for name in suite.weights}
    average, info = suite.average, suite.info
    if metric:
        average, info = "mean", averaged(datasets[next(iter(names))].metrics[metric], "mean")
    scores: dict[str, dict[str, float]] = {}
    for name, key in names.items():
        for model, result in datasets[name].models.items():
            of_model = scores.setdefault(model, {})
            if (value := result.metrics.get(key, Score()).value) is not None:
                of_model[name] = value
    return SuiteScorer(
        scores,
        {name: evidence[name].scores[key] for name, key in names.items()},
        sharing,
        suite.weights,
        {name: datasets[name].title for name in names},
        average,
        info,
        suite.confidence,
        suite.baseline,
    )


def _score(scorer: SuiteScorer, model: str) -> SuiteScore:
    lacks = [name for name in scorer.weights if name not in scorer.scores[model]]
    if model not in scorer.values:
        return SuiteScore(title=model, lacks=lacks, reason=_why_none(scorer, model))
    score = SuiteScore(title=model, value=scorer.values[model])
    try:
        low, high = scorer.interval(model)
    except NotEstimable as error:
        return score.with_fields({"reason": str(error)})
    return score.with_fields({"low": low, "high": high})


def _why_none(scorer: SuiteScorer, model: str) -> str:
    scores = scorer.scores.get(model, {})
    if lacks := [scorer.titles[n] for n in scorer.weights if n not in scores]:
        return f"It has no score on {joined(lacks, 'datasets', 'or')}."
    flawless = [scorer.titles[name] for name in scores if scores[name] <= 0]
    return (
        f"Its score is not above 0 on {joined(flawless, 'datasets')}, so it has no geometric mean. "
        'Set [suite] average = "mean".'
    )


def _tests(scorer: SuiteScorer, pairs: Sequence[Pair]) -> dict[Pair, Tested]:
    tests = {}
    for a, b in pairs:
        try:
            test = scorer.test(a, b)
        except NotEstimable as error:
            test = Test(note=str(error))
        gap = scorer.difference(a, b)
        tests[a, b] = Tested(METHOD, gap, test, not gap and scorer.are_identical(a, b))
    return tests


def _covariance(scorer: SuiteScorer, tests: Mapping[Pair, Tested]) -> dict[str, dict[str, float]]:
    """The covariance of the scores' errors that gives each difference its own variance."""
    variances = {}
    for model in sorted({model for pair in tests for model in pair}):
        with suppress(NotEstimable):
            variances[model] = scorer.variance(model)
    of_gaps = {
        frozenset(pair): tested.test.variance.value
        for pair, tested in tests.items()
        if tested.test.variance
    }
    # The last digits of a sum depend on the number of threads.
    return {
        a: {
            b: float(f"{(of_a + of_b - of_gaps.get(frozenset((a, b)), 0)) / 2:.9g}")
            for b, of_b in variances.items()
        }
        for a, of_a in variances.items()
    }


def _margins(suite: Suite, datasets: Mapping[str, DatasetResult]) -> dict[frozenset[str], float]:
    """Each pair's strictest margin on the primary metric. Only a mean is in its units."""
    return strictest_margins(
        pair
        for name in suite.weights
        for pair in datasets[name].comparisons
        if pair.metric == datasets[name].primary_metric and suite.average == "mean"
    )


def _judged(
    scorer: SuiteScorer,
    family: Family,
    tests: Mapping[Pair, Tested],
    covariance: Mapping[str, Mapping[str, float]],
    margins: Mapping[frozenset[str], float],
) -> list[Comparison]:
    """The verdicts of one family, adjusted together."""
    tests = {pair: tests[pair] for pair in family.pairs}
    p_values = {pair: tested.test.p for pair, tested in tests.items() if tested.test.p is not None}
    models = [] if scorer.by_split else sorted({model for pair in p_values for model in pair})
    table = [[covariance[a][b] for b in models] for a in models]
    adjusted = adjust_by(p_values, alpha_of(scorer.confidence), models, table)
    return [
        comparison_of(
            replace(family, margin=margins.get(frozenset(pair))),
            pair,
            tested,
            adjusted.get(pair),
            scorer.confidence,
        )
        for pair, tested in tests.items()
    ]


def _as_metric(name: str, info: MetricInfo) -> Metric:
    """A suite score as a metric, for the name, title and direction that verdicts and gates read."""

    def formula(*_: object) -> NoReturn:
        raise NotAvailable("A suite score is made from its datasets' scores.")

    return Metric(
        name=name, title=info.spoken, higher_is_better=info.higher_is_better, formula=formula
    )


def _cheaper_than(
    costs: SuiteScorer, evidence: Mapping[str, Evidence], quality: Sequence[Comparison]
) -> dict[str, list[str]]:
    """By model, the others that it is shown to undercut, of those that it cannot be told from."""
    pairs = [
        (pair.a, pair.b)
        for pair in quality
        if pair.verdict not in ("better", "worse")
        and {pair.a, pair.b} <= costs.values.keys() - {BASELINE}
    ]
    tests, undercut = _tests(costs, pairs), dict[str, list[str]]()
    family = Family("cost", tuple(pairs), _as_metric("cost", costs.info))
    for compared in _judged(costs, family, tests, _covariance(costs, tests), {}):
        for pair in (compared, compared.seen_from(compared.b)):
            # Fixed prices have no variance to test by, and need none.
            is_fixed = all({pair.a, pair.b} <= {*evidence[n].fixed_prices} for n in costs.weights)
            if pair.verdict == "better" or (is_fixed and (pair.difference or 0) < 0):
                undercut.setdefault(pair.a, []).append(pair.b)
    return undercut


def judge(
    spec: GateSpec,
    metric: str | None,
    suite: Suite,
    datasets: Mapping[str, DatasetResult],
    evidence: Mapping[str, Evidence],
    sharing: Sharing,
) -> Gate:
    """The outcome of a gate on the suite score or, given a `metric`, on the mean of that."""
    scorer = _scorer(suite, datasets, evidence, sharing, metric)
    condition = Condition(spec, SUITE, _as_metric(metric or suite.name, scorer.info))
    model, rival = spec.model, spec.rival
    for name in filter(None, (model, rival)):
        if name not in scorer.values:
            who = condition.role(name).capitalize()
            return condition.outcome(None, f"{who} has no suite score. {_why_none(scorer, name)}")
    if rival and spec.rule == "not_worse_than" and scorer.are_identical(model, rival):
        return condition.outcome(0.0, "Their predictions are identical.", passed=True)
    value = scorer.difference(model, rival) if rival else scorer.values[model]
    interval, lack = None, ""
    try:
        test = scorer.test(model, rival) if rival else None
        interval = test.interval(suite.confidence) if test else scorer.interval(model)
    except NotEstimable as error:
        lack = str(error)
    is_rough = suite.method is not None and suite.method.approximate
    return condition.decided(value, interval, lack, suite.confidence, rough=is_rough)


def unjudged(spec: GateSpec, reason: str) -> Gate:
    """A gate that fails because the datasets turned out to have no suite score."""
    info = MetricInfo(title="The suite score", higher_is_better=True)
    condition = Condition(spec, SUITE, _as_metric(spec.metric or "", info))
    return condition.outcome(None, f"There is none: {reason}")
