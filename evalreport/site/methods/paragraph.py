"""A paper's methods: what one study did, read from its results, with the sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalreport import topics
from evalreport.report import gfm, hooks, tex
from evalreport.report.prose import effective_rows, grouped, listed, metric_name, rivals
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.findings import void_text
from evalreport.results.models import ModelResult
from evalreport.results.wording import count
from evalreport.site.methods import inference
from evalreport.site.methods.references import cited_in


@dataclass(frozen=True)
class Methods:
    """A plain-text paragraph for each dataset, and any ranking. The last ends with the software."""

    paragraphs: Sequence[str]

    @property
    def references(self) -> list[str]:
        return cited_in(" ".join(self.paragraphs))

    def markdown(self) -> str:
        references = gfm.bullets(map(gfm.escape, self.references))
        text = map(gfm.escape, self.paragraphs)
        return gfm.document(["# Methods", *text, "## References", references])

    def tex(self) -> str:
        references = (rf"\noindent {tex.escape(reference)}" for reference in self.references)
        parts = [*map(tex.escape, self.paragraphs), r"\paragraph{References}\mbox{}", *references]
        return "\n\n".join(parts) + "\\par\n"


def methods(study: Results, views: Sequence[DatasetView]) -> Methods:
    paragraphs = [
        [text for part in (_OF_ITEMS if view.dataset.graded else _PARTS) for text in part(view)]
        for view in views
    ]
    if study.ranking and study.ranking.models and len(views) == len(study.datasets):
        paragraphs.append(list(inference.over_datasets(study.ranking)))
    paragraphs[-1].append(_software(study))
    return Methods([" ".join(sentences) for sentences in paragraphs])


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
    lacking = dataset.data.rows_without_target
    if lacking:
        yield f"That leaves out {count(lacking, 'row')} with no target."
    incomplete = sum(column.missing > 0 for column in columns)
    if incomplete:
        yield f"Values were missing in {count(incomplete, 'feature')}."
    if dataset.weights:
        yield (
            f"Scores and intervals were weighted by “{dataset.weights.column}”, for an effective "
            f"sample size (Kish, 1965) of {effective_rows(view)}."
        )


def _models(view: DatasetView) -> Iterator[str]:
    def described(label: str, model: ModelResult) -> str:
        parts = [s.estimator for s in model.pipeline if s.role != "encoding" or s.column]
        steps = ", ".join(dict.fromkeys(parts))
        origin = "" if model.timing else "trained elsewhere"
        details = "; ".join(filter(None, [steps, origin]))
        return f"{label} ({details})" if details else label

    models = view.dataset.models
    evaluated = rivals(view)
    if evaluated:
        yield f"We evaluated {listed(described(*rival) for rival in evaluated)}."
    failed = [
        view.label(name) for name, model in sorted(models.items()) if model.status == "failed"
    ]
    if failed:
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
    yield from topics.gather(hooks.METHODS_OF_MODELS, view)


def _splits(view: DatasetView) -> Iterator[str]:
    split = view.dataset.split
    if split.final_test_size:
        rows = count(split.final_test_size, "row")
        rows += f", all those from {split.final_from} on," if split.final_from else ""
        yield f"A final test set of {rows} was first set aside."
    if split.method == "all":
        yield f"{split.description}."
    else:
        design = split.description[:1].lower() + split.description[1:]
        yield f"All models were tested on the same rows, by {design}."


def _preparation(view: DatasetView) -> Iterator[str]:
    trained = [(label, model) for label, model in rivals(view) if model.timing]
    if any(len(model.pipeline) > 1 for _, model in trained):
        yield "Every step of a pipeline was fitted on its split's training rows alone."
    # The automatic encoding step has no `column`, and has a parameter for each kind of column.
    treatments = {
        "numbers": "any missing number took the training median",
        "categories": "categories were one-hot encoded, with missing values as a category",
    }
    encoded = grouped(
        (" and ".join(words for kind, words in treatments.items() if kind in step.params), label)
        for label, model in trained
        for step in model.pipeline
        if step.role == "encoding" and step.column is None and treatments.keys() & step.params
    )
    for how, labels in encoded.items():
        yield f"In the automatic encoding for {labels}, {how}."
    samplers = grouped(
        (step.estimator, label)
        for label, model in trained
        for step in model.pipeline
        if step.role == "sampler"
    )
    for sampler, labels in samplers.items():
        source = " (Chawla et al., 2002)" if sampler == "SMOTE" else ""
        yield f"For {labels}, {sampler}{source} resampled the training rows, and never test rows."
    if view.dataset.weights:
        fits = grouped(
            ("with" if model.fitted_with_weights else "without", label) for label, model in trained
        )
        yield from (f"We fitted {labels} {how} the weights." for how, labels in fits.items())


def _tuning(view: DatasetView) -> Iterator[str]:
    for label, model in rivals(view):
        yield from topics.gather(hooks.METHODS_OF_TUNING, view, label, model)
        if model.rounds:
            yield f"Early stopping for {label} was judged on rows set aside from the training rows."
        threshold = model.threshold
        if threshold and threshold.metric:
            yield (
                f"The decision threshold of {label} was tuned for "
                f"{metric_name(view, threshold.metric)} in each split, with no test row."
            )
        elif threshold and threshold.at_most:
            yield f"For {label}, a score of {threshold.value:g} or less counted as positive."
        elif threshold:
            scale = "probability" if threshold.scale == "probability" else "decision score"
            yield f"The threshold of {label} was fixed at a {scale} of {threshold.value:g}."


def _metrics(view: DatasetView) -> Iterator[str]:
    def cited(metric: str) -> str:
        info = dataset.metrics[metric]
        return f"{info.title} ({info.citation})" if info.citation else info.title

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
    external = [f"{s.title} ({count(s.cohort.rows, 'row')})" for s in view.externals]
    if external:
        sets.append(f"the external set{'s' if len(external) > 1 else ''} {listed(external)}")
    if not sets:
        return
    fitted = "Each model was"
    if dataset.development and any(model.timing for _, model in rivals(view)):
        which = "" if all(model.timing for _, model in rivals(view)) else " that was trained here"
        rows = count(dataset.development.rows, "development row")
        fitted = f"Each model{which} was then fitted once on the {rows}, and all were"
    yield f"{fitted} scored on {' and on '.join(sets)}, which played no part in ranking or tuning."
    plain = [cohort.title for cohort in cohorts.values() if not cohort.weighted]
    if dataset.weights and plain:
        yield f"Rows were unweighted in {listed(plain)}."
    intervals = inference.interval_methods(view, view.cohorts)
    if intervals:
        yield f"Intervals there describe one fitted model, and came from {intervals}."
    pairs = [pair for cohort in cohorts.values() for pair in cohort.comparisons]
    tests = inference.pair_methods(view, pairs)
    if tests:
        yield f"Paired comparisons there, on the primary metric, used {tests}."


def _data_of_topics(view: DatasetView) -> list[str]:
    return topics.gather(hooks.METHODS_OF_DATA, view)


def _evidence(view: DatasetView) -> list[str]:
    return topics.gather(hooks.METHODS_OF_EVIDENCE, view)


def _software(study: Results) -> str:
    made, learnt = study.provenance, any(not dataset.graded for dataset in study.datasets.values())
    versions = (
        f"{'Python' if name == 'python' else name} {version}"
        + (" (Pedregosa et al., 2011)" if name == "scikit-learn" else "")
        for name, version in made.versions.items()
        if learnt or name not in ("scikit-learn", "imbalanced-learn")
    )
    return f"The analysis used {listed(versions)}, with the random seed {made.seed}."


_PARTS = (
    _data_of_topics,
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
    inference.choice,
    _evidence,
)
_OF_ITEMS = (
    _data_of_topics,
    _metrics,
    inference.intervals,
    inference.comparisons,
    inference.multiplicity,
    inference.choice,
    _evidence,
)
