"""Checks on the target."""

import numpy as np

from evalreport.analysis.checks.check import Remarks, data_check, note, warning
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.tasks.classification import Classification
from evalreport.usercode.metrics import weighs_by_order

_FEW_ROWS = 10


@data_check("rare-class", Classification)
def rare_class(experiment: Experiment) -> Remarks:
    y, labels, splits = (
        experiment.dataset.y,
        experiment.dataset.task.titles,
        experiment.splits.first_repeat,
    )
    sides = [side for split in splits for side in (split.train, split.test) if len(side)]
    least = np.min([np.bincount(y[side], minlength=len(labels)) for side in sides], axis=0)
    total, tested = (
        np.bincount(x, minlength=len(labels)) for x in (y, y[experiment.splits.tested])
    )

    def listed(codes: Array, counts: Array) -> str:
        named = [f"{quoted(labels[c])} ({count(int(counts[c]), 'row')})" for c in codes]
        return joined(named, "classes")

    fix = "Gather more rows, or merge classes"
    if len(lacking := np.flatnonzero(total == 0)):
        names = joined([quoted(labels[code]) for code in lacking], "classes")
        return [warning(f"No row is of the class {names}, so the scores say nothing of such rows.")]
    if len(absent := np.flatnonzero(least == 0)):
        design = f"Some of the {len(splits)} folds have" if len(splits) > 1 else "The split has"
        fix += ", or use fewer folds" if len(splits) > 2 else ""
        return [
            warning(
                f"{design} no training row or no test row of {listed(absent, total)}, so scores "
                f"for such a class are rough. {fix}."
            )
        ]
    if len(few := np.flatnonzero(tested < _FEW_ROWS)):
        text = f"Few test rows are of the class {listed(few, tested)}, so one row moves its scores"
        return [note(f"{text} by over {1 / _FEW_ROWS:.0%}. {fix}.")]
    return []


@data_check("missing-target")
def missing_target(experiment: Experiment) -> Remarks:
    if not experiment.dataset.task.has_target:
        return None
    if not (lacking := experiment.dataset.metadata.rows_without_target):
        return []
    total = lacking + len(experiment.dataset.y)
    text = (
        f"{count(lacking, 'row')} of {total:,} ({percent(lacking / total)}) had no target, and "
        f"{'was' if lacking == 1 else 'were'} left out. If such rows differ from the rest, the "
        "scores do not speak for them. Fill in the target, or remove them."
    )
    return [(warning if lacking >= 0.05 * total else note)(text)]


@data_check("imbalanced-accuracy", Classification)
def imbalanced_accuracy(experiment: Experiment) -> Remarks:
    if experiment.metrics[0].kind != "accuracy" or len(experiment.dataset.task.classes) < 2:
        return None
    shares = (weights := experiment.dataset.truth.class_weights) / weights.sum()
    whole = "weight is" if experiment.dataset.truth.weighted else "rows are"
    text = (
        f"Accuracy ranks the models, but {percent(shares.max())} of the {whole} of the class "
        f"{quoted(experiment.dataset.task.titles[shares.argmax()])}, so always answering that "
        'scores as much. Put "balanced_accuracy" or "f1" first in metrics.'
    )
    return [warning(text)] if shares.max() >= 0.8 else []


@data_check("unordered-classes", Classification)
def unordered_classes(experiment: Experiment) -> Remarks:
    task, custom = experiment.dataset.task, experiment.custom_metrics
    names = [
        m.name for m in experiment.named_metrics if m.custom and weighs_by_order(custom[m.name])
    ]
    if not names:
        return None
    text = (
        f'The metric "{names[0]}" weighs a mistake by how far apart its classes are, and takes '
        f"them in the order {', '.join(map(quoted, task.labels[:10]))}. If that is not their "
        "order, it can favour the worse model. List them in the dataset's classes = [...]."
    )
    return [] if task.has_order or len(task.classes) == 2 else [warning(text)]
