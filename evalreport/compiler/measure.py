"""An experiment's predictions to its results: all that is measured, and nothing authored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from evalreport.analysis.checks.data import data_findings
from evalreport.analysis.checks.models import model_findings
from evalreport.analysis.cohorts import cohort_of, development
from evalreport.analysis.copies import with_copies_judged
from evalreport.analysis.models import model_result
from evalreport.analysis.periods import periods
from evalreport.analysis.summary import summarise
from evalreport.analysis.test_set import Bench, benches
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.execution.phases import Run
from evalreport.inference.comparisons import compare
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult, SplitSummary, Weights
from evalreport.results.gates import Gate
from evalreport.results.scores import Comparison
from evalreport.topics.examples.measure import examples
from evalreport.topics.forecast.measure import forecast_of
from evalreport.topics.graded.measure import items
from evalreport.topics.shift.measure import shifts
from evalreport.topics.slices.measure.gates import judge_gate


def analyse(experiment: Experiment, runs: Mapping[str, Run]) -> tuple[DatasetResult, list[Gate]]:
    dataset, task = experiment.dataset, experiment.dataset.task
    bench, cohorts = benches(experiment, runs)
    models = {name: model_result(name, bench, cohorts) for name in experiment.models}
    comparisons = []
    for family in experiment.families:
        pairs = tuple(pair for pair in family.pairs if not any(runs[name].error for name in pair))
        comparisons += compare(
            bench.scorer, replace(family, pairs=pairs), bench.predictions(family.metric)
        )
    undeclared = _undeclared(bench, comparisons)
    described = {name: cohort_of(cohort) for name, cohort in cohorts.items()}
    gates = [judge_gate(c, cohorts[c.cohort] if c.cohort else bench) for c in experiment.conditions]
    forecast = forecast_of(bench)
    rows = np.arange(len(dataset.y)) if experiment.final is None else experiment.final.train
    result = DatasetResult(
        rows=len(dataset.y),
        target=dataset.target_name,
        task=task.name,
        classes=task.labels or None,
        positive=task.positive_label,
        class_titles=dict(task.titled),
        weights=_weights(dataset),
        baseline=experiment.baseline,
        items=items(bench),
        primary_metric=experiment.metrics[0].name,
        confidence=experiment.evaluation.confidence,
        data_hash=dataset.hash,
        splits_hash=digest([split.hash for split in experiment.named_splits.values()]),
        metrics={metric.name: metric.info for metric in experiment.named_metrics},
        methods={
            key: info for each in (bench, *cohorts.values()) for key, info in each.methods.items()
        },
        split=_split_summary(experiment),
        data=summarise(dataset, rows),
        readings=experiment.readings,
        models=models,
        comparisons=comparisons,
        undeclared=undeclared,
        cohorts=described,
        development=development(experiment),
        shifts=shifts(bench, cohorts),
        periods=periods(bench),
        forecast=forecast,
    )
    result = result.model_copy(update={"examples": examples(bench, result.ranked())})
    findings, checks = data_findings(experiment)
    findings = with_copies_judged(findings, bench, cohorts)
    more, others = model_findings(experiment, result, runs)
    return result.model_copy(update={"findings": findings + more, "checks": checks + others}), gates


def _undeclared(bench: Bench, declared: Sequence[Comparison]) -> list[Comparison]:
    metric = bench.experiment.metrics[0]
    covered = {frozenset((pair.a, pair.b)) for pair in declared if pair.metric == metric.name}
    rivals = bench.predictions(metric).keys() - {bench.experiment.baseline, BASELINE}
    if covered.issuperset(map(frozenset, combinations(rivals, 2))):
        return []
    pairs = bench.all_pairs("all pairs", with_baseline=False)
    return [pair for pair in pairs if frozenset((pair.a, pair.b)) not in covered]


def _weights(dataset: Dataset) -> Weights | None:
    if dataset.weight_name is None:
        return None
    return Weights(column=dataset.weight_name, effective_rows=dataset.truth.effective_rows)


def _split_summary(experiment: Experiment) -> SplitSummary:
    splits, final = experiment.splits, experiment.final
    return SplitSummary(
        method=experiment.splitter.method,
        description=splits.description,
        folds=splits.folds,
        repeats=splits.repeats,
        train_sizes=[len(split.train) for split in splits.splits],
        test_sizes=[len(split.test) for split in splits.splits],
        final_test_size=None if final is None else len(final.test),
    )
