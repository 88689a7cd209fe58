"""Resolves a study's comparisons (as families of model pairs) and gates for one dataset."""

from dataclasses import replace
from itertools import combinations

from evalreport.core.errors import Refused, within
from evalreport.execution.experiment import Experiment
from evalreport.inference.choices import check_choice
from evalreport.inference.comparisons import Family
from evalreport.inference.gates import Condition
from evalreport.results.base import BASELINE, GUESSING
from evalreport.results.gates import DISPARITIES, PSI
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.study.schema.gates import GateSpec
from evalreport.study.schema.study import ComparisonSpec
from evalreport.study.study import Study
from evalreport.tasks.labels import UNMATCHED, find_label, fold, match
from evalreport.tasks.task import Task
from evalreport.usercode.metrics import named_metric

# How each disparity metric is named in the sentence that states a gate.
_DISPARITY_PHRASES = {
    "selection_rate_ratio": "a selection-rate ratio",
    "equalized_odds_difference": "an equalized-odds difference",
}
# With fewer rows, bins are merged until a shift cannot show.
_FEWEST_FOR_PSI = 50


def with_questions(experiment: Experiment, study: Study, problems: Problems) -> Experiment:
    """The experiment with its families of comparisons, its gates and its favourable class."""
    baseline, primary = experiment.baseline, experiment.metrics[0]
    rivals = [name for name in experiment.models if name not in (baseline, BASELINE)]
    families, conditions = [], []
    if not study.spec.comparisons:
        families.append(
            Family("all pairs", tuple(combinations(rivals, 2)), primary, is_contest=True)
        )
    for index, spec in enumerate(study.spec.comparisons):
        with problems.at("comparisons", index).catching():
            families.append(_family(f"comparison {index + 1}", spec, rivals, experiment))
    if baseline is not None:
        pairs = tuple((name, baseline) for name in rivals)
        margin = None if baseline == BASELINE else _general_margin(study, experiment, families)
        families.append(Family(BASELINE, pairs, primary, margin=margin))
    if baseline != BASELINE and BASELINE in experiment.models:
        everyone = (name for name in experiment.models if name != BASELINE)
        families.append(Family(GUESSING, tuple((name, BASELINE) for name in everyone), primary))
    for index, gate in study.gates(experiment.name).items():
        with problems.at("gates", index).catching():
            conditions.append(_condition(gate, experiment, study.is_on_psi(gate)))
    for index, gate in study.suite_gates(experiment.name).items():
        with problems.at("gates", index, "metric").catching():
            experiment = _with_suite_metric(experiment, gate.metric)
    with problems.at("datasets", experiment.name, "favourable").catching():
        favourable = _favourable(study.spec.datasets[experiment.name], experiment.dataset.task)
        experiment = replace(experiment, favourable=favourable)
    experiment = replace(
        experiment, families=[f for f in families if f.pairs], conditions=conditions
    )
    return _with_baselines(experiment) if BASELINE in experiment.models else experiment


def _with_suite_metric(experiment: Experiment, name: str | None) -> Experiment:
    if name is None:
        return experiment
    metric = experiment.metric(name)
    if metric.ideal is not None:
        raise Refused(
            f"is best at {metric.ideal:g}, so its errors would cancel in a suite. Remove suite, to "
            "judge each dataset."
        )
    return replace(experiment, suite_metrics={**experiment.suite_metrics, name: metric})


def _favourable(spec: DatasetSpec, task: Task) -> int | None:
    """The code of the favourable class, which the study names by its label or its title."""
    if (given := spec.favourable) is None:
        return None
    task.require_positive()
    if isinstance(spec.classes, dict):
        index = match([given], [*spec.classes])[0]
        if index != UNMATCHED:
            given = [*spec.classes.values()][index]
    return find_label(task.titles, given)


def _with_baselines(experiment: Experiment) -> Experiment:
    """Adds a best-constant learner for each metric on which the baseline is compared or gated."""
    judged = [f.metric for f in experiment.families if any(BASELINE in pair for pair in f.pairs)]
    judged += [
        c.metric
        for c in experiment.conditions
        if BASELINE in (c.spec.model, c.spec.rival) and c.is_on_metric
    ]
    baseline = experiment.models[BASELINE]
    by_metric = {}
    for metric in judged:
        learner = baseline.learner.for_metric(named_metric(metric.name, experiment.custom_metrics))
        if learner:
            by_metric[metric.name] = learner
    return replace(
        experiment, models={**experiment.models, BASELINE: replace(baseline, by_metric=by_metric)}
    )


def _general_margin(study: Study, experiment: Experiment, declared: list[Family]) -> float | None:
    """The strictest margin on the primary metric of the blocks that are for all models."""
    margins = (
        family.margin
        for spec, family in zip(study.spec.comparisons, declared, strict=False)
        if not (spec.models or spec.against) and family.metric.name == experiment.metrics[0].name
    )
    return min(filter(None, margins), default=None)


def _family(name: str, spec: ComparisonSpec, rivals: list[str], experiment: Experiment) -> Family:
    """The pairs that one `[[comparisons]]` block asks for on this dataset."""
    if experiment.baseline is None and BASELINE in (spec.against, *(spec.models or ())):
        raise Refused(f'"{experiment.name}" has no baseline. Name one of the models.')
    aliases = {BASELINE: experiment.baseline or BASELINE}
    named = dict.fromkeys(aliases.get(model, model) for model in spec.models or rivals)
    models = [model for model in named if model in experiment.models]
    pairs = tuple(combinations(models, 2))
    if against := spec.against and aliases.get(spec.against, spec.against):
        pairs = tuple((m, against) for m in models if m != against and against in experiment.models)
    # If the block's models are not on this dataset, skip validating its metric and method.
    if (spec.models or against) and not pairs:
        return Family(name, (), experiment.metrics[0])
    with within("metric"):
        metric = experiment.metric(spec.metric)
    with within("method"):
        runs = any(experiment.models[model].learner.runs for pair in pairs for model in pair)
        check_choice(spec.method, metric, experiment.design(experiment.splits), runs=runs)
    return Family(name, pairs, metric, spec.method, spec.margin, spec.n)


def _condition(spec: GateSpec, experiment: Experiment, is_psi: bool) -> Condition:
    """One `[[gates]]` block, checked against this dataset."""
    dataset = experiment.dataset
    disparity = next((name for name in DISPARITIES if spec.slice and name == spec.metric), None)
    disparity = None if disparity in experiment.custom_metrics else disparity
    with within("metric"):
        metric = experiment.metric(None if disparity or is_psi else spec.metric)
        if disparity:
            dataset.task.require_positive()
            metric = replace(metric, name=disparity, title=_DISPARITY_PHRASES[disparity])
    if spec.final_test and experiment.final is None:
        in_time = experiment.splitter.method == "time"
        fix = "time split a final_from" if in_time else "k-fold split a test_size"
        raise Refused(
            f'"{experiment.name}" has no final test set. Give its {fix}, or remove final_test.',
            "final_test",
        )
    judged = dataset.externals.get(spec.external or "", dataset)
    if is_psi:
        _check_psi(spec, experiment)
        metric = replace(metric, name=PSI, title="a population stability index (PSI)")
    wanted = set(map(fold, spec.slice or ()))
    slicing = next(
        (s for s in judged.metadata.slicings if set(map(fold, s.columns)) == wanted), None
    )
    if spec.slice and slicing is None and judged is not dataset:
        raise Refused(f'names a column that "{spec.external}" lacks.', "slice")
    return Condition(spec, experiment.name, metric, slicing, disparity, judged.title, is_psi)


def _check_psi(spec: GateSpec, experiment: Experiment) -> None:
    """Refuses a gate on PSI that has no meaning, or that could pass only for lack of rows."""
    if spec.at_most is None:
        raise Refused("cannot judge psi, which is 0 where nothing moved. Use at_most.", spec.rule)
    if spec.at_most < 0:
        raise Refused("can never be met, since psi is 0 or more.", "at_most")
    if spec.slice:
        raise Refused("cannot be used with psi, which is of all of a set's rows.", "slice")
    if spec.on == "interval":
        raise Refused("cannot be used with psi, which has no interval. Remove it.", "on")
    if spec.model == BASELINE:
        raise Refused("ignores the features, so its psi says nothing. Name a model.", "model")
    external = experiment.dataset.externals.get(spec.external or "")
    if external is not None:
        later = len(external.y)
    elif spec.final_test and experiment.final:
        later = len(experiment.final.test)
    elif spec.external is None:
        raise Refused(
            "psi compares the predictions with those for other rows. Add final_test = true, or "
            'external = "NAME".',
            "metric",
        )
    else:
        # The external set is unknown or unreadable, which has been reported.
        return
    fewest = min(later, len(experiment.splits.tested))
    if fewest < _FEWEST_FOR_PSI:
        raise Refused(
            f"psi needs {_FEWEST_FOR_PSI} rows on each side to fill its bins, and one side "
            f"has {fewest}.",
            "metric",
        )
