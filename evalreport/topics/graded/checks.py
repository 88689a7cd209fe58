"""Checks on graded items."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evalreport.analysis.checks.check import Remark, Remarks, data_check, note, voiding, warning
from evalreport.data.dataset import Dataset
from evalreport.data.scores.gold import lacks
from evalreport.execution.experiment import Experiment
from evalreport.metrics.grades import GradeMetric, is_corrected
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.tasks.scores import Scores
from evalreport.topics.graded.labels import ItemTraits, JudgedRecords, LabelImbalance, differences


@data_check("missing-items", Scores)
def missing_items(experiment: Experiment) -> Remarks:
    grades, remarks = experiment.dataset.metadata.grades, []
    assert grades is not None
    if left := grades.left_out:
        share = percent(left / (left + len(experiment.dataset.ids)))
        text = (
            f"{count(left, 'item')} ({share}) lack a score from some model, and are left out for "
            "all. If they are the hard ones, as items that time out often are, every score is too "
            "good. Grade them, or count them as failures."
        )
        remarks.append(warning(text))
    if unscored := [n for n, m in sorted(grades.models.items()) if m.records.unscored]:
        text = (
            f"Some records of {joined([*map(quoted, unscored)], 'models')} have no score. The "
            "cards say how many, and what they count as."
        )
        remarks.append(note(text, unscored))
    return remarks


def _corrected(experiment: Experiment) -> list[GradeMetric]:
    """The metrics that have gold labels, less those that read the same ones as an earlier one."""
    by_gold: dict[object, GradeMetric] = {}
    for metric in experiment.named_metrics:
        if isinstance(metric, GradeMetric) and is_corrected(metric):
            by_gold.setdefault(metric.params["gold"], metric)
    return [*by_gold.values()]


@data_check("few-labels", Scores)
def few_labels(experiment: Experiment) -> Remarks:
    dataset, remarks = experiment.dataset, []
    assert dataset.metadata.grades is not None
    for metric in _corrected(experiment):
        if short := lacks(dataset.truth, dataset.metadata.grades.models, metric.column):
            reasons = " ".join(dict.fromkeys(short.values()))
            text = (
                f"No score is given for {joined([*map(quoted, short)], 'models')} on the metric "
                f"{quoted(metric.info.title)}. {reasons} Other models' labels cannot stand in, "
                "since a judge may flatter one model alone. Label more answers, picked at random."
            )
            remarks.append(warning(text, named=[*short]))
    return remarks if _corrected(experiment) else None


@data_check("unrandom-labels", Scores)
def unrandom_labels(experiment: Experiment) -> Remarks:
    dataset, remarks = experiment.dataset, []
    assert dataset.metadata.grades is not None
    models, ids = dataset.metadata.grades.models, pd.Index(dataset.ids, object)
    for metric in _corrected(experiment):
        samples, gold = {}, metric.grading.gold
        assert gold is not None
        for name in sorted(models.keys() - lacks(dataset.truth, models, metric.column).keys()):
            records = models[name].records
            items = ids.get_indexer(pd.Index(records.ids, object))
            columns = items, records.values[gold.judge], records.gold[metric.name]
            samples[name] = JudgedRecords(*(column[items >= 0] for column in columns))
        shown = differences(samples, _traits(dataset))
        for distorts in (True, False):
            if alike := {name: way for name, way in shown.items() if way.distorts == distorts}:
                remarks.append(_unrandom(gold.column, alike))
    return remarks if _corrected(experiment) else None


def _unrandom(column: str, shown: Mapping[str, LabelImbalance]) -> Remark:
    """The finding on models whose labels differ from the rest, and all distort or none."""
    first = next(iter(shown.values()))
    alike = [quoted(name) for name in shown if shown[name] == first]
    rest = [quoted(name) for name in shown if shown[name] != first]
    too = f" Those of {joined(rest, 'models')} differ from the rest too." if rest else ""
    harm = "cannot be relied on" if first.distorts else "may be off"
    text = (
        f"The answers of {joined(alike, 'models')} that have a label in {quoted(column)} "
        f"{first.way}.{too} The correction takes them for a random sample, so scores and verdicts "
        f"{harm}. Label answers that are picked at random, and leave out the others' labels."
    )
    reason = "is corrected by labels that are not a random sample"
    return voiding(text, dict.fromkeys(shown, reason) if first.distorts else {}, [column], [*shown])


def _traits(dataset: Dataset) -> ItemTraits:
    rows, slices = np.arange(len(dataset.ids)), {}
    for slicing in dataset.metadata.slicings:
        slices[slicing.name] = np.zeros(len(rows), int)
        for code, (_, positions) in enumerate(slicing.cut(dataset.metadata.slices, rows)):
            slices[slicing.name][positions] = code
    groups, weights = dataset.truth.groups, dataset.truth.weights
    codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
    return ItemTraits(codes, weights, slices)
