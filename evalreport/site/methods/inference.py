"""The sentences of a methods paragraph on intervals, tests and multiplicity."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from evalreport.report.prose import grouped, listed, metric_name
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.ranking import Ranking
from evalreport.results.scores import Comparison, MethodInfo

# The keys of the methods whose intervals come from counts, and not from a variance.
_EXACT = {"wilson", "wilson_items"}
# The keys of those that another takes the place of for a mean of runs.
_FOR_ONE_RUN = {"wilson", "mcnemar", "delong"}
_MOST_LEFT_OUT_NAMED = 4


def _phrase(info: MethodInfo, named: Collection[str] = ()) -> str:
    """A method's name for a sentence: the short one if its full phrase is already in `named`."""
    if info.phrase in named:
        return info.short_phrase or info.phrase
    return info.phrase or f"the method “{info.title}”"


def _by_metric(
    view: DatasetView, used: Sequence[tuple[str, str]], named: Collection[str] = ()
) -> str:
    """Names the methods in (method key, metric) pairs, with their metrics if methods differ."""
    known = view.dataset.methods
    if len(named) == 1 and {known[key].phrase for key, _ in used} == {*named}:
        return known[used[0][0]].short_phrase or "the same method"
    by_one_run = {metric for key, metric in used if key in _FOR_ONE_RUN}
    by_both = by_one_run & {metric for key, metric in used if key not in _FOR_ONE_RUN}

    def scope(key: str, metric: str) -> str:
        runs = " (single runs)" if key in _FOR_ONE_RUN else " (means of runs)"
        return metric_name(view, metric) + runs * (metric in by_both and _has_runs(view))

    methods = grouped((_phrase(known[key], named), scope(key, metric)) for key, metric in used)
    if len(methods) == 1:
        return next(iter(methods))
    return "; and ".join(f"{method} for {metrics}" for method, metrics in methods.items())


def _has_runs(view: DatasetView) -> bool:
    return any(model.runs for model in view.dataset.models.values())


def subject(view: DatasetView) -> str:
    """What the intervals from one test set describe."""
    if not _has_runs(view):
        return "one fitted model"
    scored = (m for name, m in view.dataset.models.items() if name != BASELINE and m.status == "ok")
    if all(model.runs for model in scored):
        return "a model's mean over training runs"
    return "the mean over runs for a model that had several, and one fitted model for any other"


def never_varies(view: DatasetView) -> bool:
    """Whether a dataset has no interval and no p-value because no score differs between folds."""
    return (
        view.dataset.folds is not None
        and view.dataset.rows > 1
        and not view.dataset.untestable
        and not _used_for_intervals(view, [view.internal, *view.cohorts])
        and all(pair.p is None or pair.identical for pair in view.pairs)
    )


def interval_methods(view: DatasetView, test_sets: Sequence[TestSetView]) -> str:
    """Text that names the confidence-interval methods used on these test sets, or "" if none."""
    return _by_metric(view, _used_for_intervals(view, test_sets))


def _used_for_intervals(
    view: DatasetView, test_sets: Sequence[TestSetView]
) -> list[tuple[str, str]]:
    return [
        (score.method, metric)
        for test_set in test_sets
        for model in sorted(view.dataset.models)
        for metric, score in test_set.scores(model).items()
        if score.method and score.low is not None and score.low != score.high
    ]


def pair_methods(
    view: DatasetView, pairs: Sequence[Comparison], named: Collection[str] = ()
) -> str:
    return _by_metric(view, [(pair.method, pair.metric) for pair in pairs if pair.tested], named)


def _is_described(view: DatasetView, keys: Iterable[str]) -> bool:
    """Whether the results word these methods. If not, how they were applied is unknown too."""
    return all(view.dataset.methods[key].phrase for key in keys)


def intervals(view: DatasetView) -> Iterator[str]:
    dataset, used = view.dataset, _used_for_intervals(view, [view.internal])
    if not used:
        return
    yield f"The {view.level} confidence intervals came from {_by_metric(view, used)}."
    rough = [metric_name(view, metric) for key, metric in used if dataset.methods[key].approximate]
    if rough and len(rough) == len(used):
        yield "They are approximate."
    elif rough:
        yield f"Some are approximate: those of {listed(rough)}."
    scored = [m for name, m in dataset.models.items() if name != BASELINE and m.status == "ok"]
    if view.one_split and not dataset.graded:
        yield f"They describe {subject(view)}."
    elif not view.one_split and any(model.timing for model in scored):
        which = "" if all(model.timing for model in scored) else " of a model that was trained here"
        yield f"They describe the training procedure{which}, and not one fitted model."
    keys = {key for key, _ in [*used, *_used_for_intervals(view, view.cohorts)]}
    if not _is_described(view, keys):
        return
    if dataset.folds:
        yield "They describe the training procedure, and not one fitted model."
    elif keys - _EXACT:
        wilson = (
            "took the form of Wilson's (Wilson, 1927) for a share or a bounded measure of "
            "agreement or ranking, and otherwise "
        )
        form = wilson if dataset.classes or dataset.graded else ""
        yield (
            f"An interval from a variance {form}used "
            "Student's t, lengthened on the side to which the score was skewed."
        )
    scores = (score for model in dataset.models.values() for score in model.metrics.values())
    if not view.one_split and any(score.train_low != score.train_high for score in scores):
        yield (
            "Intervals of scores on training rows used a form of the corrected resampled t "
            "(Nadeau and Bengio, 2003)."
        )


def comparisons(view: DatasetView) -> Iterator[str]:
    pairs = [pair for pair in view.pairs if pair.tested]
    if not pairs:
        return
    known = view.dataset.methods
    named = {known[key].phrase for key, _ in _used_for_intervals(view, [view.internal])} - {""}
    metrics = listed(metric_name(view, pair.metric) for pair in pairs)
    how = "" if any(pair.a_interval for pair in pairs) else " by paired differences"
    yield (
        f"Models were compared on {metrics}{how} on the same {view.test_row}s, "
        f"using {pair_methods(view, pairs, named)}."
    )
    margins = [
        f"{p.margin:g} in {metric_name(view, p.metric)}" for p in pairs if p.margin is not None
    ]
    if margins:
        which = "" if len(margins) == len(pairs) else ", where one was set,"
        yield f"The margin of equivalence{which} was {listed(margins)}."


def multiplicity(view: DatasetView) -> Iterator[str]:
    dataset = view.dataset
    pairs = [*view.pairs, *(pair for s in view.cohorts for pair in s.cohort.comparisons)]
    tests = [pair for pair in pairs if pair.p_adjusted is not None]
    if not tests:
        return
    yield f"Tests were two-sided, at the {1 - dataset.confidence:.3g} level."
    # A family's size cannot be counted here, since only some of its pairs may be listed.
    adjusted = [p for p in tests if p.p_adjusted != p.p or p.interval != (p.low, p.high)]
    if not adjusted:
        yield "No p-value was adjusted for other comparisons."
        return
    text = "Within each family of comparisons, p-values and intervals were adjusted together"
    if _is_described(view, (pair.method for pair in adjusted)):
        text += ", by Bonferroni's method (Dunn, 1961)"
        by_split = {dataset.methods[pair.method].by_split for pair in adjusted}
        if False in by_split:
            which = " that read single rows" if True in by_split else ""
            text += (
                f", in which correlated tests{which} "
                "counted as the number of independent ones that they are worth, by simulation of "
                "the largest t (Westfall and Young, 1993)"
            )
    yield f"{text}."
    if any(pair.chances or pair.a_interval for pair in pairs):
        yield "Comparisons that give no p-value were not adjusted."


def choice(view: DatasetView) -> Iterator[str]:
    dataset, conclusion = view.dataset, view.dataset.conclusion
    if (
        conclusion.selected
        and conclusion.selected.value != dataset.primary(conclusion.leader).value
    ):
        yield (
            "The score to expect of the leading model, allowing for its selection, was estimated "
            "by adding noise to pick a leader and subtracting it to score one (Rasines and Young, "
            "2023); tables give the scores as measured."
        )
    if dataset.cheaper_than and dataset.cost_metric:
        cost = metric_name(view, dataset.cost_metric)
        yield f"Models that could not be told apart were also compared on {cost}."


def subgroups(view: DatasetView) -> Iterator[str]:
    models = (model for _, model in sorted(view.dataset.models.items()))
    keys = [sliced.method for model in models for sliced in model.slices if sliced.method]
    if keys:
        phrases = listed(_phrase(view.dataset.methods[key]) for key in keys)
        yield f"The intervals of subgroups' scores came from {phrases}."


def calibration(view: DatasetView) -> Iterator[str]:
    curves = (view.internal.curves(model) for model in view.dataset.models)
    measured = [curve.calibration for curve in curves if curve.calibration]
    if not measured:
        return
    event = "" if measured[0].event == "positive" else " of the likeliest class"
    rows = view.internal.rows if view.dataset.split.repeats > 1 else "the test rows"
    smoothed = any(entry.smooth for entry in measured)
    kernel = ", and by a tricube kernel on the log-odds" if smoothed else ""
    yield (
        f"Calibration{event} was measured on {rows}, in bins of predicted "
        f"probability{kernel}; a range of probabilities was tested by the exact binomial test, "
        "with Bonferroni's correction."
    )
    if any(entry.slope or entry.intercept for entry in measured):
        builtins = {info.builtin for info in view.dataset.metrics.values()}
        is_scored = builtins & {"calibration_slope", "calibration_intercept"}
        unless = ", unless scored as a metric" if is_scored else ""
        yield (
            "Its slope and intercept came from logistic regression on the log-odds (Cox, 1958), "
            f"with the sandwich variance (Huber, 1967){unless}."
        )


def over_datasets(ranking: Ranking, datasets: int) -> Iterator[str]:
    """How models were ranked, in a study of this many `datasets`."""
    ranked = len(ranking.datasets)
    which = f"each of {ranked}" if ranked == datasets else f"{ranked} of the {datasets}"
    yield (
        f"Models were ranked on the primary metric of {which} datasets, and their ranks were "
        "averaged (Demšar, 2006)."
    )
    if len(ranking.left_out) <= _MOST_LEFT_OUT_NAMED:
        yield from ranking.left_out
    else:
        yield (
            "The ranking has the largest set of models and datasets in which every score is valid "
            "and no dataset repeats another's rows."
        )
    if ranking.friedman:
        yield (
            "Whether all models rank alike was tested by Friedman's test in its F form (Iman and "
            "Davenport, 1980)."
        )
    if ranking.pairs:
        yield (
            f"Each pair was compared by {pair_test(ranking)}, two-sided at the "
            f"{1 - ranking.confidence:.3g} level."
        )


def pair_test(ranking: Ranking) -> str:
    """The test of a pair of models over the datasets, with its adjustment and their sources."""
    signed = "the exact signed-rank test (Wilcoxon, 1945) on"
    tests = {"difference": f"{signed} differences", "ratio": f"{signed} ratios of scores"}
    holm = " with Holm's adjustment (Holm, 1979)" if len(ranking.pairs) > 1 else ""
    return tests.get(ranking.basis or "", "the sign test") + holm
