"""The stage that turns predictions into results: scores, verdicts and the topics' evidence."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from evalreport import topics
from evalreport.analysis import hooks
from evalreport.analysis.cohorts import cohort_of, development
from evalreport.analysis.copies import with_copies_judged
from evalreport.analysis.cost import cheaper_than
from evalreport.analysis.curves import curves
from evalreport.analysis.mistakes import mistakes
from evalreport.analysis.models import model_result
from evalreport.analysis.summary import summarise
from evalreport.analysis.testset import TestSet, TestSets
from evalreport.compiler.findings import data_findings, model_findings
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.inference.comparisons import compare
from evalreport.inference.gates import Condition, judge
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.datasets import DatasetResult, SplitSummary, Weights
from evalreport.results.gates import Gate
from evalreport.results.models import ModelResult, Validation
from evalreport.results.scores import Comparison


def analyse(experiment: Experiment, test_sets: TestSets) -> tuple[DatasetResult, list[Gate]]:
    """A dataset's results and its gates' outcomes, without any text that the authors wrote."""
    dataset, task = experiment.dataset, experiment.dataset.task
    test_set, cohorts = test_sets
    runs = test_set.runs
    models = {name: _model(name, test_sets) for name in experiment.models}
    comparisons = []
    for family in experiment.families:
        pairs = tuple(pair for pair in family.pairs if not any(runs[name].error for name in pair))
        comparisons += compare(
            test_set.scorer, replace(family, pairs=pairs), test_set.predictions(family.metric)
        )
    undeclared, primary = _undeclared(test_set, comparisons), experiment.metrics[0]
    described = {name: cohort_of(cohort) for name, cohort in cohorts.items()}
    gates = [_judge(condition, test_sets) for condition in experiment.conditions]
    result = DatasetResult(
        rows=len(dataset.y),
        target=dataset.target_name,
        task=task.name,
        classes=task.labels or None,
        positive=task.positive_label,
        class_titles=dict(task.titled),
        weights=_weights(dataset),
        baseline=experiment.baseline,
        primary_metric=experiment.metrics[0].name,
        cost_metric=experiment.cost.name if experiment.cost else None,
        confidence=experiment.evaluation.confidence,
        data_hash=dataset.hash,
        splits_hash=digest([split.hash for split in experiment.named_splits.values()]),
        metrics={metric.name: metric.info for metric in experiment.named_metrics},
        methods={},
        split=_split_summary(experiment),
        data=summarise(dataset, experiment.development_rows),
        readings=experiment.readings,
        models=models,
        comparisons=comparisons,
        undeclared=undeclared,
        covariance=test_set.scorer.covariance(primary, test_set.predictions(primary)),
        cohorts=described,
        development=development(experiment),
    )
    evidence = topics.fields(hooks.ON_DATASET, test_sets, result)
    methods = {
        key: info for rows in (test_set, *cohorts.values()) for key, info in rows.methods.items()
    }
    result = result.with_fields({**evidence, "methods": methods})
    findings, checks = data_findings(experiment)
    findings = with_copies_judged(findings, test_set, cohorts)
    more, others = model_findings(experiment, result, runs)
    result = result.with_fields({"findings": findings + more, "checks": checks + others})
    return result.with_fields({"cheaper_than": cheaper_than(test_set, result, gates)}), gates


def _model(name: str, test_sets: TestSets) -> ModelResult:
    """One model's results on every test set, with the topics' evidence."""
    ranking, result = test_sets.ranking, model_result(name, test_sets.ranking)
    if result.status == "failed":
        return result
    external = {key: _validation(name, cohort) for key, cohort in test_sets.cohorts.items()}
    final = external.pop(FINAL, None)
    later = {"final_test": final and final.metrics, "final": final, "external": external}
    evidence = topics.fields(hooks.ON_MODEL, ranking, name, result) | _evidence(name, ranking)
    return result.with_fields(later | evidence)


def _validation(model: str, cohort: TestSet) -> Validation:
    if error := cohort.fits(model).error:
        return Validation(reason=error)
    return Validation(metrics=cohort.scores(model)).with_fields(_evidence(model, cohort))


def _evidence(model: str, test_set: TestSet) -> hooks.Fields:
    """What a model's predictions show beyond its scores, on any test set."""
    drawn = curves(test_set, model)
    if drawn:
        drawn = drawn.with_fields(topics.fields(hooks.ON_CURVES, test_set, model))
    of_topics = topics.fields(hooks.ON_TEST_SET, test_set, model)
    return {**mistakes(test_set, model), "curves": drawn, **of_topics}


def _judge(condition: Condition, test_sets: TestSets) -> Gate:
    """A gate's outcome: by a topic's evidence if one takes it up, and else by all the rows."""
    test_set = test_sets.named(condition.cohort)
    for name in filter(None, (condition.spec.model, condition.spec.rival)):
        if not test_set.runs[name].error and (error := test_set.fits(name).error):
            who = condition.role(name).capitalize()
            return condition.outcome(None, f"{who} has no scores there. {error}")
    by_topic = next(filter(None, topics.ask(hooks.JUDGE_GATE, condition, test_sets)), None)
    return by_topic or judge(condition, test_set.scorer, test_set.predictions(condition.metric))


def _undeclared(test_set: TestSet, declared: Sequence[Comparison]) -> list[Comparison]:
    """The comparisons that the best set needs, and that no block of the study declares."""
    metric = test_set.experiment.metrics[0]
    covered = {frozenset((pair.a, pair.b)) for pair in declared if pair.metric == metric.name}
    rivals = test_set.predictions(metric).keys() - {test_set.experiment.baseline, BASELINE}
    if covered.issuperset(map(frozenset, combinations(rivals, 2))):
        return []
    pairs = test_set.all_pairs("all pairs", with_baseline=False)
    return [pair for pair in pairs if frozenset((pair.a, pair.b)) not in covered]


def _weights(dataset: Dataset) -> Weights | None:
    if dataset.metadata.weight_name is None:
        return None
    return Weights(column=dataset.metadata.weight_name, effective_rows=dataset.truth.effective_rows)


def _split_summary(experiment: Experiment) -> SplitSummary:
    splits, final, start = experiment.splits, experiment.final, experiment.splitter.final_from
    return SplitSummary(
        method=experiment.splitter.method,
        description=splits.description,
        folds=splits.folds,
        repeats=splits.repeats,
        train_sizes=[len(split.train) for split in splits.splits],
        test_sizes=[len(split.test) for split in splits.splits],
        final_test_size=None if final is None else len(final.test),
        final_from=start.label if start else None,
    )
