"""Checks on graded items."""

import numpy as np
import pandas as pd

from evalreport.analysis.checks.check import Remarks, data_check, note, warning
from evalreport.data.dataset import Dataset
from evalreport.data.scores.gold import lacks
from evalreport.execution.experiment import Experiment
from evalreport.metrics.grades import GradeMetric, is_corrected
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.tasks.scores import Scores
from evalreport.topics.graded.labels import ItemTraits, JudgedRecords, differences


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
                f"The {metric.info.spoken} of {joined([*map(quoted, short)], 'models')} is "
                f"withheld. {reasons} Other models' labels cannot stand in, since a judge may "
                "flatter one model alone. Label more answers, picked at random."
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
            labelled = ~np.isnan(records.gold[metric.name])
            columns = items, records.values[gold.judge], labelled
            samples[name] = JudgedRecords(*(column[items >= 0] for column in columns))
        if ways := differences(samples, _traits(dataset)):
            way = next(iter(ways.values()))
            alike = [name for name in ways if ways[name] == way]
            rest = [quoted(name) for name in ways if name not in alike]
            too = f" Those of {joined(rest, 'models')} differ from the rest too." if rest else ""
            text = (
                f"The answers of {joined([*map(quoted, alike)], 'models')} that have a label in "
                f"{quoted(gold.column)} {way}.{too} The correction takes them for a random "
                "sample, so scores and verdicts may be off. Label answers that are picked at "
                "random, and leave out the others' labels."
            )
            remarks.append(warning(text, named=[*ways]))
    return remarks if _corrected(experiment) else None


def _traits(dataset: Dataset) -> ItemTraits:
    rows, slices = np.arange(len(dataset.ids)), {}
    for slicing in dataset.metadata.slicings:
        slices[slicing.name] = np.zeros(len(rows), int)
        for code, (_, positions) in enumerate(slicing.cut(dataset.metadata.slices, rows)):
            slices[slicing.name][positions] = code
    groups, weights = dataset.truth.groups, dataset.truth.weights
    codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
    return ItemTraits(codes, weights, slices)
