"""The sentences of a methods paragraph on intervals, tests and multiplicity."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from evalreport.report.prose import grouped, listed, metric_name
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.ranking import Ranking
from evalreport.results.scores import Comparison


def method_phrase(view: DatasetView, key: str, named: Collection[str] = ()) -> str:
    """A method's name for a sentence: the short one if its full phrase is already in `named`."""
    info = view.dataset.methods[key]
    return info.short_phrase if info.short_phrase and info.phrase in named else info.phrase


def _by_metric(
    view: DatasetView, used: Sequence[tuple[str, str]], named: Collection[str] = ()
) -> str:
    """Names the methods in (method key, metric) pairs, with their metrics if methods differ."""
    methods = grouped(
        (method_phrase(view, key, named), metric_name(view, metric)) for key, metric in used
    )
    if len(methods) == 1:
        return next(iter(methods))
    return "; and ".join(f"{method} for {metrics}" for method, metrics in methods.items())


def interval_methods(view: DatasetView, test_sets: Sequence[TestSetView]) -> str:
    """Text that names the confidence-interval methods used on these test sets, or "" if none."""
    return _by_metric(view, _used_for_intervals(view, test_sets))


def _used_for_intervals(
    view: DatasetView, test_sets: Sequence[TestSetView]
) -> list[tuple[str, str]]:
    return [
        (score.method, metric)
        for test_set in test_sets
        for model in view.leaderboard
        for metric, score in test_set.scores(model).items()
        if score.method and score.low is not None and score.low != score.high
    ]


def pair_methods(
    view: DatasetView, pairs: Sequence[Comparison], named: Collection[str] = ()
) -> str:
    return _by_metric(view, [(pair.method, pair.metric) for pair in pairs if pair.tested], named)


def intervals(view: DatasetView) -> Iterator[str]:
    methods = interval_methods(view, [view.internal])
    if not methods:
        return
    about = "one fitted model" if view.one_split else "the training procedure"
    if view.dataset.graded:
        yield f"The {view.level} confidence intervals came from {methods}."
        return
    yield f"The {view.level} confidence intervals describe {about}, and came from {methods}."
    scores = (score for model in view.dataset.models.values() for score in model.metrics.values())
    if any(score.low != score.high and score.method != "wilson" for score in scores):
        bounded = "took the form of Wilson's (Wilson, 1927) for a bounded metric, and otherwise "
        yield (
            f"An interval from a variance {bounded if view.dataset.classes else ''}used Student's "
            "t, lengthened on the side to which the score was skewed."
        )


def comparisons(view: DatasetView) -> Iterator[str]:
    pairs = [pair for pair in view.pairs if pair.tested]
    if not pairs:
        return
    named = {method_phrase(view, key) for key, _ in _used_for_intervals(view, [view.internal])}
    metrics = listed(metric_name(view, pair.metric) for pair in pairs)
    yield (
        f"Models were compared on {metrics} by paired differences on the same {view.test_row}s, "
        f"using {pair_methods(view, pairs, named)}."
    )
    margins = [
        f"{p.margin:g} in {metric_name(view, p.metric)}" for p in pairs if p.margin is not None
    ]
    if margins:
        yield f"The margin of equivalence was {listed(margins)}."


def multiplicity(view: DatasetView) -> Iterator[str]:
    dataset, families = view.dataset, dict[tuple[str, str], list[Comparison]]()
    sets = {"": view.pairs} | {
        test_set.name: test_set.cohort.comparisons for test_set in view.cohorts
    }
    for name, pairs in sets.items():
        for pair in (pair for pair in pairs if pair.p_adjusted is not None):
            families.setdefault((name, pair.family), []).append(pair)
    if not families:
        return
    level = f"Tests were two-sided, at the {1 - dataset.confidence:.3g} level"
    adjusted = [family for family in families.values() if len(family) > 1]
    if not adjusted:
        yield f"{level}; each family of comparisons had one test, so none was adjusted."
        return
    text = (
        f"{level}. Within each family of comparisons, p-values and intervals were adjusted "
        "together, by Bonferroni's method (Dunn, 1961)"
    )
    joint = Counter(
        all(not dataset.methods[p.method].by_split for p in family) for family in adjusted
    )
    if joint[True]:
        text += (
            f", in which correlated tests{' that read single rows' if joint[False] else ''} "
            "counted as the number of independent ones that they are worth, by simulation of the "
            "largest t (Westfall and Young, 1993)"
        )
    yield f"{text}."


def choice(view: DatasetView) -> Iterator[str]:
    dataset, conclusion = view.dataset, view.dataset.conclusion
    if (
        conclusion.selected
        and conclusion.selected.value != dataset.primary(conclusion.leader).value
    ):
        yield (
            "The leading model's score was corrected for its selection by adding noise to pick a "
            "leader and subtracting it to score one (Rasines and Young, 2023)."
        )
    if dataset.cheaper_than and dataset.cost_metric:
        cost = metric_name(view, dataset.cost_metric)
        yield f"Models that could not be told apart were also compared on {cost}."


def over_datasets(ranking: Ranking) -> Iterator[str]:
    yield (
        f"Models were ranked on the primary metric of each of {len(ranking.datasets)} datasets, "
        "and their ranks were averaged (Demšar, 2006)."
    )
    if ranking.friedman:
        yield "Equal ranks were tested by Friedman's test in its F form (Iman and Davenport, 1980)."
    signed = "the exact signed-rank test (Wilcoxon, 1945) on"
    test = {"difference": f"{signed} differences", "ratio": f"{signed} ratios of scores"}
    holm = ", adjusted by Holm's method (Holm, 1979)" if len(ranking.pairs) > 1 else ""
    yield f"Each pair was compared by {test.get(ranking.basis or '', 'the sign test')}{holm}."
