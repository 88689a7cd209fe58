"""A paper's methods: what one study did, read from its results, with the sources."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from evalreport import topics
from evalreport.report import gfm, hooks, tex
from evalreport.report.prose import effective_rows, grouped, listed, metric_name
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import void_text
from evalreport.results.models import ModelResult
from evalreport.results.wording import count, percent
from evalreport.site.methods import inference, sharing, suite
from evalreport.site.methods.references import cited_in

# More like datasets than this are described together, by the ranges of their sizes.
MOST_DESCRIBED_SINGLY = 3
MOST_PARAGRAPHS = 5


@dataclass(frozen=True)
class Methods:
    """Plain-text paragraphs: one for each protocol, and any on the suite and the ranking."""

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
        parts = [tex.paragraphs(self.paragraphs), r"\paragraph{References}\mbox{}", *references]
        return "\n\n".join(parts) + "\\par\n"


def methods(study: Results, views: Sequence[DatasetView]) -> Methods:
    """The methods of these datasets. Those that had the same protocol share a paragraph."""
    paragraphs = [[*_paragraph(group)] for group in _alike([*_distinctly_titled(views)])]
    together = [*suite.sentences(study, study.suite)] if study.suite else []
    if study.ranking and study.ranking.models:
        together += inference.over_datasets(study.ranking, len(views))
    if together and len(views) == len(study.datasets):
        paragraphs.append(together)
    paragraphs[-1].append(_software(study))
    return Methods([" ".join(sentences) for sentences in paragraphs])


def _distinctly_titled(views: Sequence[DatasetView]) -> Iterator[DatasetView]:
    """The views, with a dataset's name after its title if another has that title too."""
    uses = Counter(view.title for view in views)
    for view in views:
        title = f"{view.title} ({view.name})" if uses[view.title] > 1 else view.title
        yield replace(view, dataset=view.dataset.model_copy(update={"title": title}))


def _alike(views: Sequence[DatasetView]) -> list[list[DatasetView]]:
    """The datasets by protocol. If that makes many paragraphs, by how they were tested alone."""

    def by(key: Callable[[DatasetView], Hashable]) -> list[list[DatasetView]]:
        groups: dict[Hashable, list[DatasetView]] = {}
        for view in views:
            groups.setdefault(key(view), []).append(view)
        return [*groups.values()]

    groups = by(_protocol)
    if len(groups) <= MOST_PARAGRAPHS:
        return groups
    return by(lambda view: (view.row, view.dataset.split.method))


def _protocol(view: DatasetView) -> Hashable:
    """What datasets must have in common for one paragraph to be the clearer account of them."""
    dataset, split = view.dataset, view.dataset.split
    design = split.method, split.folds, split.repeats
    # The methods say nothing of a single graded model.
    models = () if dataset.graded else dataset.models
    return view.row, design, dataset.primary_metric, frozenset(models)


def _paragraph(views: Sequence[DatasetView]) -> Iterator[str]:
    holders = {model: view for view in reversed(views) for model in view.dataset.models}
    constant = [view.title for view in views if inference.never_varies(view)]
    if len(constant) == len(views):
        constant = []
    passages = [[*_passages(v, holders, len(views), v.title in constant)] for v in views]
    if len(views) <= MOST_DESCRIBED_SINGLY:
        yield from sharing.introductions({v.title: [*_data(v), *_parts(v, [v])] for v in views})
    else:
        yield _data_together(views)
        if views[0].dataset.graded:
            yield _graded_models(views)
        # Each dataset's first sentence has its size, which has just been given.
        passages = [
            [[*_data(view)][1:], _parts(view, views), *protocol]
            for view, protocol in zip(views, passages, strict=True)
        ]
    texts = [
        {view.title: [*text] for view, text in zip(views, of_each, strict=True) if text is not None}
        for of_each in zip(*passages, strict=True)
    ]
    if len(views) > 1:
        differ = any(len({*map(frozenset, by_dataset.values())}) > 1 for by_dataset in texts)
        unless = ", unless it names some" * (differ or bool(constant))
        yield f"What follows holds for each of these {len(views)} datasets{unless}."
    for by_dataset in texts:
        yield from sharing.merged(by_dataset)
    if constant:
        named = listed(f"“{title}”" for title in constant)
        where = named if len(constant) <= sharing.MOST_NAMED else f"{len(constant)} of the datasets"
        yield (
            f"On {where}, each model had the same score in every fold, so no interval could be "
            "estimated."
        )


def _passages(
    view: DatasetView, holders: Mapping[str, DatasetView], datasets: int, is_constant: bool
) -> Iterator[Iterable[str] | None]:
    """The protocol, as runs of sentences that belong together. Like datasets have like runs.

    `holders` has each model of the paragraph's `datasets`, with a dataset on which it ran. A
    dataset that `is_constant` leaves it to the others to describe the intervals and tests.
    """
    if not view.dataset.graded:
        yield from (_models(view, holders), _splits(view), _preparation(view))
        yield from (
            _tuning(view, name) if name in view.dataset.models else () for name in sorted(holders)
        )
    yield from (_voids(view), _metrics(view))
    yield None if is_constant else inference.intervals(view)
    yield None if is_constant else inference.comparisons(view)
    yield _cohorts(view)
    yield None if is_constant else inference.multiplicity(view)
    # A paper does not report the choice on each of many datasets.
    yield inference.choice(view) if datasets <= sharing.MOST_NAMED else ()
    yield from (inference.calibration(view), topics.gather(hooks.METHODS_OF_EVIDENCE, view))
    yield inference.subgroups(view)


def _rivals(view: DatasetView) -> list[tuple[str, ModelResult]]:
    """Every model but the baseline, by label, in an order that the scores do not decide."""
    models = sorted(view.dataset.models.items())
    return [(view.plain_label(name), model) for name, model in models if name != BASELINE]


def _is_from_elsewhere(model: ModelResult) -> bool:
    return model.status == "ok" and not model.timing


def _data(view: DatasetView) -> Iterator[str]:
    """What is a dataset's own: its size and its target."""
    yield from topics.gather(hooks.METHODS_OF_DATA, view)
    dataset = view.dataset
    if dataset.graded:
        return
    target = f"its target was “{dataset.target}”"
    if _positives(dataset):
        events = count(_positives(dataset), "row")
        target += f", whose positive class, “{view.positive}”, had {events}"
    elif dataset.classes:
        target += f", with {count(len(dataset.classes), 'class', 'classes')}"
    columns = dataset.data.columns
    features = f" and {count(len(columns), 'feature')}" if columns else ""
    yield f"The dataset “{view.title}” had {count(dataset.rows, 'row')}{features}; {target}."


def _positives(dataset: DatasetResult) -> int:
    """The rows of the positive class, or 0 if there is none."""
    counts = dict(zip(dataset.classes or (), dataset.data.class_counts or (), strict=False))
    return counts.get(dataset.positive or "", 0)


def _range(sizes: Iterable[int], noun: str, plural: str = "") -> str:
    """A count of things, or the range of several counts."""
    least, *_, most = sorted([*sizes] * 2)
    return (f"{least:,} to " if least < most else "") + count(most, noun, plural)


def _data_together(views: Sequence[DatasetView]) -> str:
    """One sentence on the sizes and targets of many datasets."""
    datasets = [view.dataset for view in views]
    sizes = [_range((dataset.rows for dataset in datasets), views[0].row)]
    if all(dataset.data.columns and not dataset.graded for dataset in datasets):
        sizes.append(_range((len(dataset.data.columns) for dataset in datasets), "feature"))
    if all(map(_positives, datasets)):
        sizes.append(f"{_range(map(_positives, datasets), 'row')} of the positive class")
    elif all(dataset.classes for dataset in datasets):
        sizes.append(_range((len(d.classes or ()) for d in datasets), "class", "classes"))
    targets = {"" if dataset.graded else dataset.target for dataset in datasets}
    titles = listed(
        f"“{view.title}”" + (f" (target “{view.dataset.target}”)" if len(targets) > 1 else "")
        for view in views
    )
    shared = f"; the target was “{min(targets)}”" if len(targets) == 1 and all(targets) else ""
    named = f" {titles}" if len(views) <= sharing.MOST_NAMED else ""
    if all(dataset.rows == 1 for dataset in datasets):
        return f"Each model had one score on each of the {len(views)} datasets{named}."
    return f"The {len(views)} datasets{named} each had {listed(sizes)}{shared}."


def _graded_models(views: Sequence[DatasetView]) -> str:
    """Which models were graded, which the sentence on many datasets' sizes leaves unsaid."""
    labels = sorted({label for view in views for label, _ in _rivals(view)})
    named = listed(labels) if 0 < len(labels) <= sharing.MOST_NAMED else count(len(labels), "model")
    is_same = len({frozenset(view.dataset.models) for view in views}) == 1
    return f"We compared {named}{'' if is_same else ', though not every one on every dataset'}."


def _parts(view: DatasetView, like: Sequence[DatasetView]) -> Iterator[str]:
    """A dataset's gaps and parts. A size is the range over the `like` datasets that have one."""

    def sized(sentence: str, noun: str, size: Callable[[DatasetResult], int | None]) -> list[str]:
        sizes = filter(None, (size(other.dataset) for other in like))
        return [sentence.replace("{}", _range(sizes, noun), 1)] if size(dataset) else []

    dataset, split = view.dataset, view.dataset.split
    if dataset.folds and dataset.folds.test_share:
        known = (other.dataset.folds.test_share for other in like if other.dataset.folds)
        least, *_, most = (f"{100 * share:.3g}%" for share in sorted([*filter(None, known)] * 2))
        yield f"A fold tested {least if least == most else f'{least} to {most}'} of the rows."
    if dataset.graded:
        if len(like) > 1:
            yield from sized(
                "The items were in {}.", "group", lambda d: d.items.groups if d.items else 0
            )
        return
    yield from sized(
        "The count leaves out {} with no target.", "row", lambda d: d.data.rows_without_target
    )
    yield from sized(
        "Values were missing in {}.",
        "feature",
        lambda d: sum(c.missing > 0 for c in d.data.columns),
    )
    if dataset.weights:
        yield (
            f"Scores and intervals were weighted by “{dataset.weights.column}”, for an effective "
            f"sample size (Kish, 1965) of {effective_rows(view)}."
        )
    since = f", all those from {split.final_from} on," if split.final_from else ""
    yield from sized(
        f"A final test set of {{}}{since} was first set aside.",
        "row",
        lambda d: d.split.final_test_size,
    )
    yield from sized(
        "There were {}.",
        "development row",
        lambda d: d.development.rows if d.development and d.cohorts else 0,
    )
    external = [f"{s.title} ({count(s.cohort.rows, 'row')})" for s in view.externals]
    if external:
        yield f"The external set{'s were' if len(external) > 1 else ' was'} {listed(external)}."
    if split.method == "all":
        yield f"{split.description}."
    elif view.one_split and len({*map(_design, like)}) == 1:
        yield f"The design was {_design(view)}."
    elif view.one_split:
        example = f"on “{like[0].title}”, {_design(like[0])}"
        yield from sized(
            f"One split had {{}} ({example}).", "test row", lambda d: d.split.test_sizes[0]
        )


def _design(view: DatasetView) -> str:
    description = view.dataset.split.description
    return description[:1].lower() + description[1:]


def _models(view: DatasetView, holders: Mapping[str, DatasetView]) -> Iterator[str]:
    def described(name: str) -> str:
        holder = view if name in view.dataset.models else holders[name]
        label, model = holder.plain_label(name), holder.dataset.models[name]
        if model.blend:
            return f"{label} ({_blend(holder, model)})"
        parts = [s.estimator for s in model.pipeline if s.role != "encoding" or s.column]
        steps = ", ".join(dict.fromkeys(parts))
        origin = "trained elsewhere" if _is_from_elsewhere(model) else ""
        details = "; ".join(filter(None, [steps, origin]))
        return f"{label} ({details})" if details else label

    models = view.dataset.models
    rivals = sorted(holders.keys() - {BASELINE})
    if rivals:
        yield f"We evaluated {listed(map(described, rivals))}."
    if holders.keys() - models.keys():
        yield "Some of these models were not run."
    failed = [label for label, model in _rivals(view) if model.status == "failed"]
    if failed:
        yield f"There are no scores for {listed(failed)}, which failed."
    if BASELINE in models and models[BASELINE].status == "ok":
        naive = view.dataset.naive_baseline
        baseline = f"The baseline, {naive}," if naive else "A baseline that ignores the features"
        baseline = baseline if view.baseline == BASELINE else "A guess that ignores the features"
        yield f"{baseline} was scored in the same way."
    if view.baseline not in ("", BASELINE):
        yield f"The baseline was {view.plain_label(view.baseline)}."
    yield from topics.gather(hooks.METHODS_OF_MODELS, view)


def _blend(view: DatasetView, model: ModelResult) -> str:
    averaged = "probabilities" if view.dataset.classes else "predictions"
    if len(set(model.blend.values())) == 1:
        return f"the mean of the {averaged} of {listed(map(view.plain_label, model.blend))}"
    members = (f"{view.plain_label(name)} at {percent(x)}" for name, x in model.blend.items())
    return f"the weighted mean of the {averaged} of {listed(members)}"


def _voids(view: DatasetView) -> Iterator[str]:
    void = [(name, m) for name, m in sorted(view.dataset.models.items()) if m.void]
    reasons = [
        (void_text(m.void), view.dataset.spoken(name)) for name, m in void if m.status == "ok"
    ]
    for reason, models in grouped(reasons).items():
        subject = "it" if (reason, models) in reasons else "each"
        yield f"The scores of {models} are void: {subject} {reason}."


def _splits(view: DatasetView) -> Iterator[str]:
    # A single split has its sizes in its description, which is given with the data.
    design = "" if view.one_split else f", by {_design(view)}"
    yield f"All models were tested on the same rows{design}."


def _preparation(view: DatasetView) -> Iterator[str]:
    trained = [(label, model) for label, model in _rivals(view) if model.timing and not model.blend]
    if any(len(model.pipeline) > 1 for _, model in trained):
        outside = any(_is_from_elsewhere(model) for _, model in _rivals(view))
        which = " that was trained here" if outside else ""
        yield f"Every step of a pipeline{which} was fitted on its split's training rows alone."
    yield from _encoding(view, trained)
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


def _encoding(view: DatasetView, trained: Sequence[tuple[str, ModelResult]]) -> Iterator[str]:
    """What the automatic encoding did. Missing values are spoken of only where it met some."""
    dataset = view.dataset
    gapped = {c.name for c in dataset.data.columns if c.missing}
    gapped |= {c.name for cohort in dataset.cohorts.values() for c in cohort.columns if c.missing}

    def encoded(kinds: str, with_missing: str = "") -> list[str]:
        lacking = gapped & {c.name for c in dataset.data.columns if c.kind == with_missing}
        # That step has no `column`, and has a parameter for each kind of column.
        return [
            label
            for label, model in trained
            for step in model.pipeline
            if step.role == "encoding" and step.column is None and kinds in step.params
            if not with_missing or lacking.intersection(model.features)
        ]

    scored = [label for label, model in _rivals(view) if model.status == "ok" and not model.blend]
    treatments = [
        (encoded("numbers", "number"), "gave missing numbers the training median"),
        (encoded("categories"), "one-hot encoded categories"),
        (encoded("categories", "category"), "made missing values a category"),
    ]
    done = grouped(
        ("" if labels == scored else f" for {listed(labels)}", treatment)
        for labels, treatment in treatments
        if labels
    )
    yield from (f"The automatic encoding{which} {what}." for which, what in done.items())


def _tuning(view: DatasetView, name: str) -> Iterator[str]:
    label, model = view.plain_label(name), view.dataset.models[name]
    if name == BASELINE or model.status != "ok":
        return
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
        folds = "Each repeat's test folds" if dataset.split.repeats > 1 else "The test folds"
        yield f"{folds} were pooled to score {listed(pooled)}{rest}."
    else:
        yield f"Scores are {mean}."


def _cohorts(view: DatasetView) -> Iterator[str]:
    dataset, cohorts = view.dataset, view.dataset.cohorts
    sets = ["the final test set"] if dataset.split.final_test_size else []
    if view.externals:
        sets.append(f"the external set{'s' if len(view.externals) > 1 else ''}")
    if not sets:
        return
    models = [(label, model) for label, model in _rivals(view) if model.status == "ok"]
    fitted = "The models were"
    if dataset.development and any(model.timing for _, model in models):
        which = "" if all(model.timing for _, model in models) else " that was trained here"
        is_tuned = any(m.search or (m.threshold and m.threshold.metric) for _, m in models)
        tuning = ", with any tuning done again there" if is_tuned else ""
        fitted = f"Each model{which} was then fitted on the development rows{tuning}, and all were"
    yield f"{fitted} scored on {' and on '.join(sets)}, which played no part in ranking or tuning."
    for test_set in view.cohorts:
        lacking = [
            label
            for label, model in models
            if all(s.value is None for s in model.validation(test_set.name).metrics.values())
        ]
        if lacking:
            yield f"No score could be given to {listed(lacking)} {dataset.where(test_set.name)}."
    plain = [cohort.title for cohort in cohorts.values() if not cohort.weighted]
    if dataset.weights and plain:
        yield f"Rows were unweighted in {listed(plain)}."
    intervals = inference.interval_methods(view, view.cohorts)
    if intervals:
        yield f"Intervals there describe {inference.subject(view)}, and came from {intervals}."
    pairs = [pair for cohort in cohorts.values() for pair in cohort.comparisons]
    tests = inference.pair_methods(view, pairs)
    if tests:
        yield f"Paired comparisons there, on the primary metric, used {tests}."


def _software(study: Results) -> str:
    made, learnt = study.provenance, any(not dataset.graded for dataset in study.datasets.values())
    versions = (
        f"{'Python' if name == 'python' else name} {version}"
        + (" (Pedregosa et al., 2011)" if name == "scikit-learn" else "")
        for name, version in made.versions.items()
        if learnt or name not in ("scikit-learn", "imbalanced-learn")
    )
    return f"The analysis used {listed(versions)}, with the random seed {made.seed}."
