"""A paper's methods: what one study did, read from its results, with the sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalreport.report import gfm, tex
from evalreport.report.prose import grouped, listed, metric_name
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.findings import void_text
from evalreport.results.forecasts import Forecast, steps_ahead
from evalreport.results.models import ModelResult, Search
from evalreport.results.wording import count
from evalreport.site.paper import inference
from evalreport.site.paper.references import cited_in

_METRIC_SOURCES = {
    "brier_score": "Brier, 1950",
    "calibration_slope": "Cox, 1958",
    "calibration_intercept": "Cox, 1958",
    "kappa": "Cohen, 1960",
    "kappa_linear": "Cohen, 1968",
    "kappa_quadratic": "Cohen, 1968",
    "mase": "Hyndman and Koehler, 2006",
    "matthews_corrcoef": "Matthews, 1975",
    "pass_at": "Chen et al., 2021",
    "net_benefit": "Vickers and Elkin, 2006",
}


@dataclass(frozen=True)
class Methods:
    """A paragraph for each dataset, in plain text. The last ends with what they share."""

    paragraphs: Sequence[str]

    @property
    def references(self) -> list[str]:
        return cited_in(" ".join(self.paragraphs))

    def markdown(self) -> str:
        references = gfm.bullets(map(gfm.escape, self.references))
        text = map(gfm.escape, self.paragraphs)
        return gfm.document(["# Methods", *text, "## References", references])

    def tex(self) -> str:
        references = (rf"\noindent {tex.escape(each)}" for each in self.references)
        parts = [*map(tex.escape, self.paragraphs), r"\paragraph{References}\mbox{}", *references]
        return "\n\n".join(parts) + "\\par\n"


def methods(study: Results, views: Sequence[DatasetView]) -> Methods:
    paragraphs = [
        [text for part in (_OF_ITEMS if view.dataset.items else _PARTS) for text in part(view)]
        for view in views
    ]
    if study.ranking and study.ranking.models and len(views) == len(study.datasets):
        paragraphs.append(list(inference.over_datasets(study.ranking)))
    paragraphs[-1].append(_software(study))
    return Methods([" ".join(sentences) for sentences in paragraphs])


def _rivals(view: DatasetView) -> list[tuple[str, ModelResult]]:
    """The models that have results, by their labels, without the baseline."""
    models = ((name, view.dataset.models[name]) for name in view.leaderboard)
    return [(view.label(n), m) for n, m in models if n != BASELINE and m.status == "ok"]


def _data(view: DatasetView) -> Iterator[str]:
    dataset, counts = view.dataset, view.dataset.data.class_counts
    target = f"The target was “{dataset.target}”"
    if dataset.classes and counts and dataset.positive in dataset.classes:
        events = count(counts[dataset.classes.index(dataset.positive)], "row")
        target += f", whose positive class, “{view.positive}”, had {events}"
    elif dataset.classes:
        target += f", with {count(len(dataset.classes), 'class', 'classes')}"
    columns = dataset.data.columns
    features = f" and {count(len(columns), 'feature')}" if columns else ""
    yield f"The dataset “{view.title}” had {count(dataset.rows, 'row')}{features}. {target}."
    if lacking := dataset.data.rows_without_target:
        yield f"That leaves out {count(lacking, 'row')} with no target."
    if incomplete := sum(column.missing > 0 for column in columns):
        yield f"Values were missing in {count(incomplete, 'feature')}."
    if dataset.weights:
        yield (
            f"Scores and intervals were weighted by “{dataset.weights.column}”, for an effective "
            f"sample size (Kish, 1965) of {view.effective_rows}."
        )


def _models(view: DatasetView) -> Iterator[str]:
    def described(label: str, model: ModelResult) -> str:
        parts = [s.estimator for s in model.pipeline if s.role != "encoding" or s.column]
        steps = ", ".join(dict.fromkeys(parts))
        origin = "" if model.timing else "trained elsewhere"
        said = "; ".join(filter(None, [steps, origin]))
        return f"{label} ({said})" if said else label

    models = view.dataset.models
    if rivals := _rivals(view):
        yield f"We evaluated {listed(described(*rival) for rival in rivals)}."
    if failed := [
        view.label(name) for name, model in sorted(models.items()) if model.status == "failed"
    ]:
        yield f"There are no scores for {listed(failed)}, which failed."
    if BASELINE in models and models[BASELINE].status == "ok":
        naive = view.dataset.naive_baseline
        baseline = f"The baseline, {naive}," if naive else "A baseline that ignores the features"
        baseline = baseline if view.baseline == BASELINE else "A guess that ignores the features"
        yield f"{baseline} was scored in the same way."
    if view.baseline not in ("", BASELINE):
        yield f"The baseline was {view.label(view.baseline)}."
    for name, model in sorted(models.items()):
        if model.void:
            yield f"The scores of {view.dataset.spoken(name)} are void: it {void_text(model.void)}."
    if forecast := view.dataset.forecast:
        yield from _forecast(view, forecast)


def _forecast(view: DatasetView, forecast: Forecast) -> Iterator[str]:
    if forecast.series_columns:
        columns = listed(f"“{name}”" for name in forecast.series_columns)
        yield f"The test rows held {forecast.series:,} series, by {columns}."
    if forecast.error == "MASE" or forecast.period > 1:
        yield f"The seasonal period was {count(forecast.period, 'step')}."
    for model, own in sorted(forecast.models.items()):
        if own.lead:
            yield f"Given lagged targets, {view.label(model)} forecast {steps_ahead(own.lead)}."


def _items(view: DatasetView) -> Iterator[str]:
    if (items := view.dataset.items) is None:
        return
    groups = f", in {count(items.groups, 'group')}" if items.groups else ""
    yield (
        f"We compared {count(len(items.models), 'model')} on the same "
        f"{count(view.dataset.rows, 'item')} of “{view.title}”{groups}."
    )
    if items.left_out:
        yield f"That leaves out {count(items.left_out, 'item')} that some model lacked."
    if any(model.samples > 1 for model in items.models.values()):
        yield "An item's samples were combined before the items were."
    if view.dataset.weights:
        yield f"Items were weighted by “{view.dataset.weights.column}”."
    for info in view.dataset.metrics.values():
        if reducer := info.params.get("reducer"):
            yield f"For {info.title}, an item's samples were reduced by “{reducer}”."
        if average := info.params.get("average"):
            yield f"For {info.title}, all {average} counted the same, and not all items."
    if view.baseline:
        yield f"The baseline was {view.label(view.baseline)}."


def _splits(view: DatasetView) -> Iterator[str]:
    split = view.dataset.split
    if split.final_test_size:
        yield f"A final test set of {count(split.final_test_size, 'row')} was first set aside."
    if split.method == "all":
        yield f"{split.description}."
    else:
        design = split.description[:1].lower() + split.description[1:]
        yield f"All models were tested on the same rows, by {design}."


def _preparation(view: DatasetView) -> Iterator[str]:
    rivals = [(label, model) for label, model in _rivals(view) if model.timing]
    if any(len(model.pipeline) > 1 for _, model in rivals):
        yield "Every step of a pipeline was fitted on its split's training rows alone."
    said = {
        "numbers": "any missing number took the training median",
        "categories": "categories were one-hot encoded, with missing values as a category",
    }
    encoded = grouped(
        (" and ".join(kinds), label)
        for label, model in rivals
        for step in model.pipeline
        if step.estimator == "Automatic encoding"
        and (kinds := [words for kind, words in said.items() if kind in step.params])
    )
    for how, labels in encoded.items():
        yield f"In the automatic encoding for {labels}, {how}."
    samplers = grouped(
        (step.estimator, label)
        for label, model in rivals
        for step in model.pipeline
        if step.role == "sampler"
    )
    for sampler, labels in samplers.items():
        source = " (Chawla et al., 2002)" if sampler == "SMOTE" else ""
        yield f"For {labels}, {sampler}{source} resampled the training rows, and never test rows."
    if view.dataset.weights:
        unweighted = "It was fitted without the weights"
        fits = grouped(
            ("without" if any(n.startswith(unweighted) for n in model.notes) else "with", label)
            for label, model in rivals
        )
        yield from (f"We fitted {labels} {how} the weights." for how, labels in fits.items())


def _search(view: DatasetView, label: str, search: Search) -> Iterator[str]:
    kind = (
        "a grid search" if search.kind == "grid" else "a random search (Bergstra and Bengio, 2012)"
    )
    if search.method == "tpe":
        kind = (
            "a search by the tree-structured Parzen estimator (Bergstra et al., 2011) in Optuna "
            "(Akiba et al., 2019)"
        )
    tuned = [key for candidate in search.candidates for key in candidate.params]
    yield (
        f"For {label}, {kind} of {count(search.tried, 'candidate')} chose "
        f"{listed(tuned or ['the parameters'])} by {metric_name(view, search.metric)}, on "
        f"{search.inner} within each split's training rows."
    )
    if search.startup:
        yield f"The first {min(search.startup, search.tried):,} were drawn at random."
    if search.halved:
        rungs = max(search.rungs, key=len)
        yield (
            f"Successive halving (Jamieson and Talwalkar, 2016) began on as little as 1/"
            f"{round(1 / rungs[0].share)} of the inner training rows, and passed the best "
            f"1/{round(1 / rungs[-2].share)} of the candidates to each larger subset; the winner "
            "was chosen on all of those rows."
        )


def _tuning(view: DatasetView) -> Iterator[str]:
    for label, model in _rivals(view):
        if search := model.search:
            yield from _search(view, label, search)
        if model.rounds:
            yield f"Early stopping for {label} was judged on rows set aside from the training rows."
        if (threshold := model.threshold) and threshold.metric:
            yield (
                f"The decision threshold of {label} was tuned for "
                f"{metric_name(view, threshold.metric)} in each split, with no test row."
            )
        elif threshold:
            scale = "probability" if threshold.scale == "probability" else "decision score"
            yield f"The threshold of {label} was fixed at a {scale} of {threshold.value:g}."


def _metrics(view: DatasetView) -> Iterator[str]:
    def cited(metric: str) -> str:
        info = dataset.metrics[metric]
        source = _METRIC_SOURCES.get("pass_at" if "pass_at" in info.params else info.builtin or "")
        return f"{info.title} ({source})" if source else info.title

    dataset = view.dataset
    others = [cited(metric) for metric in dataset.metrics if metric != dataset.primary_metric]
    also = f"; we also measured {listed(others)}" if others else ""
    yield f"The primary metric was {cited(dataset.primary_metric)}{also}."
    if view.one_split:
        return
    scores = [
        (metric_name(view, metric), score.aggregation == "pooled")
        for model in dataset.models.values()
        for metric, score in model.metrics.items()
        if score.value is not None
    ]
    pooled = [
        f"{name} for some models" if (name, False) in scores else name
        for name, is_pooled in scores
        if is_pooled
    ]
    mean = f"means over the {len(dataset.split.test_sizes)} test folds"
    if pooled:
        rest = f"; other scores are {mean}" if len(pooled) < len(scores) else ""
        yield f"Each repeat's test folds were pooled to score {listed(pooled)}{rest}."
    else:
        yield f"Scores are {mean}."


def _cohorts(view: DatasetView) -> Iterator[str]:
    dataset, cohorts = view.dataset, view.dataset.cohorts
    sets = ["the final test set"] if dataset.split.final_test_size else []
    if external := [
        f"{cohorts[name].title} ({count(cohorts[name].rows, 'row')})" for name in view.externals
    ]:
        sets.append(f"the external set{'s' if len(external) > 1 else ''} {listed(external)}")
    if not sets:
        return
    fitted = "Each model was"
    if dataset.development and any(model.timing for _, model in _rivals(view)):
        which = "" if all(model.timing for _, model in _rivals(view)) else " that was trained here"
        rows = count(dataset.development.rows, "development row")
        fitted = f"Each model{which} was then fitted once on the {rows}, and all were"
    yield f"{fitted} scored on {' and on '.join(sets)}, which played no part in ranking or tuning."
    if dataset.weights and (plain := [c.title for c in cohorts.values() if not c.weighted]):
        yield f"Rows were unweighted in {listed(plain)}."
    if intervals := inference.interval_methods(view, [FINAL, *view.externals]):
        yield f"Intervals there describe one fitted model, and came from {intervals}."
    pairs = [pair for cohort in cohorts.values() for pair in cohort.comparisons]
    if tests := inference.pair_methods(view, pairs):
        yield f"Paired comparisons there, on the primary metric, used {tests}."


def _shift(view: DatasetView) -> Iterator[str]:
    if shifts := view.dataset.shifts:
        sets = listed(
            "each split's test rows" if each.kind == "split" else view.rows_of(each.name)
            for each in shifts
        )
        yield (
            f"Shift in the target and the features, from the training rows to {sets}, was measured "
            "by the population stability index (Yurdakul and Naranjo, 2020) and tested by "
            "Pearson's chi-squared test, corrected for any groups or weights (Rao and Scott, 1984) "
            "and adjusted for the number of columns (Holm, 1979)."
        )


def _slices(view: DatasetView) -> Iterator[str]:
    if not (slices := [each for _, model in _rivals(view) for each in model.slices]):
        return
    columns = listed(f"“{each.column}”" for each in slices)
    text = f"The primary metric was also measured in subgroups by {columns}, on {view.pooled_rows}"
    approximate = ", with approximate intervals that leave out variation between fits"
    yield f"{text}{'' if view.one_split else approximate}."
    if any(each.rate_method for each in slices):
        gaps = ", and their largest gaps Newcombe's (Newcombe, 1998) with Bonferroni's correction"
        yield (
            "Subgroups' selection rates, recalls and false-positive rates have Wilson's intervals "
            f"(Wilson, 1927){gaps if any(each.gaps for each in slices) else ''}."
        )
    protected = [each for each in slices if each.protected and each.disparities]
    measures = {
        "selection_rate_ratio": "the ratio of the least to the greatest rate of each predicted "
        "outcome, with an interval recovered from the rates' limits (Donner and Zou, 2012)",
        "equalized_odds_difference": "the equalized-odds difference (Hardt et al., 2016)",
    }
    if used := [w for key, w in measures.items() if any(key in p.disparities for p in protected)]:
        columns = listed(f"“{each.column}”" for each in protected)
        yield f"Disparity over {columns} was measured by {', and by '.join(used)}."


def _importance(view: DatasetView) -> Iterator[str]:
    found = (model.importance for _, model in _rivals(view))
    if importance := next((each for each in found if each and each.columns), None):
        yield (
            f"A feature's importance is the loss in {metric_name(view, importance.metric)} when it "
            f"is permuted among test rows (Breiman, 2001), {count(importance.shuffles, 'time')} "
            "in a split."
        )


def _software(study: Results) -> str:
    made, learnt = study.provenance, any(not each.items for each in study.datasets.values())
    versions = (
        f"{'Python' if name == 'python' else name} {version}"
        + (" (Pedregosa et al., 2011)" if name == "scikit-learn" else "")
        for name, version in made.versions.items()
        if learnt or name not in ("scikit-learn", "imbalanced-learn")
    )
    return f"The analysis used {listed(versions)}, with the random seed {made.seed}."


_PARTS = (
    _data,
    _models,
    _splits,
    _preparation,
    _tuning,
    _metrics,
    inference.intervals,
    inference.comparisons,
    _cohorts,
    inference.multiplicity,
    _shift,
    _slices,
    _importance,
)
_OF_ITEMS = (
    _items,
    _metrics,
    inference.intervals,
    inference.comparisons,
    inference.multiplicity,
    _slices,
)
