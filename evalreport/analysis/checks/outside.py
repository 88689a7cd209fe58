"""Checks on models that were trained elsewhere."""

import numpy as np

from evalreport.analysis.checks.check import (
    Evaluated,
    Remarks,
    data_check,
    model_check,
    note,
    voiding,
    warning,
)
from evalreport.data.copies import MANY_COPIES
from evalreport.execution.experiment import Experiment
from evalreport.learners.learner import Learner
from evalreport.learners.outside import OutsidePredictions
from evalreport.results.base import BASELINE
from evalreport.results.wording import count, joined, percent, quoted

_MANY_VALUES = 20


@data_check("prefitted-model")
def prefitted_model(experiment: Experiment) -> Remarks:
    # A split that the data bring was there to be respected when that estimator was fitted.
    if experiment.splitter.method in ("column", "all") or experiment.dataset.held_out is not None:
        return None
    remarks = []
    for name, model in experiment.models.items():
        if kind := model.learner.prefitted:
            text = (
                f"{quoted(name)} holds a {kind} that is already fitted, and that no split fits "
                "again. If it was fitted on these rows, it knows the test rows: pass it unfitted. "
                "If it was fitted on others, mute this finding."
            )
            voids = {name: "holds an estimator that may have been fitted on its test rows"}
            remarks.append(voiding(text, voids, named=[name]))
    return remarks or None


@data_check("training-rows")
def training_rows(experiment: Experiment) -> Remarks:
    outside = {n: m.learner for n, m in experiment.models.items() if not m.learner.trains}
    if not outside or not experiment.dataset.task.has_target:
        return None
    remarks = []
    for name, learner in outside.items():
        text = (
            f"{quoted(name)} is scored on {count(learner.retested, 'row')} that its own file says "
            "it was trained on. Test it on its other rows alone"
        )
        if _is_the_target(experiment, learner):
            text = (
                f"The predictions of {quoted(name)} equal the target in every test row, so they "
                "are a copy of it, and no forecast. Remove that model, or name another column."
            )
            remarks.append(voiding(text, {name: "is a copy of the target"}, named=[name]))
        elif learner.retested >= MANY_COPIES * len(experiment.splits.tested):
            advice = ", which is what a study with no split does." * bool(
                experiment.splitter.spec.model_fields_set
            )
            voids = {name: "was tested on its training rows"}
            remarks.append(voiding(text + (advice or "."), voids, named=[name]))
        elif learner.retested:
            remarks.append(note(f"{text}.", [name]))
    # The check cannot pass unless every model's training rows are known.
    all_known = not experiment.dataset.backtest and all(
        learner.knows_training_rows for learner in outside.values()
    )
    return remarks or ([] if all_known else None)


def _is_the_target(experiment: Experiment, learner: Learner) -> bool:
    """Whether numbers from elsewhere equal a target that has too many values to be guessed."""
    dataset, splits = experiment.dataset, experiment.splits
    if dataset.task.classes or len(np.unique(dataset.y[splits.tested])) < _MANY_VALUES:
        return False
    parts = ((learner.given(split), dataset.y[split.test]) for split in splits.splits)
    return all(made is not None and np.array_equal(made.values, y) for made, y in parts)


@data_check("reversed-score")
def reversed_score(experiment: Experiment) -> Remarks:
    scored = {
        name: model.learner
        for name, model in experiment.models.items()
        if isinstance(model.learner, OutsidePredictions) and model.learner.score_sign
    }
    remarks, positive = [], quoted(experiment.dataset.task.positive_title or "")
    for name, learner in scored.items():
        lean = learner.lean(experiment.splitter)
        if lean.side < 0:
            end, other = ("higher", "false") if learner.score_sign == 1 else ("lower", "true")
            text = (
                f"The study says that a {end} score of {quoted(name)} means {positive}, and the "
                f"data show the opposite: its ROC AUC is {lean.auc:.2f}, where guessing has 0.5. "
                f"Set higher_is_positive = {other}, or mute this finding if it is really that bad."
            )
            remarks.append(voiding(text, {name: "has its score read backwards"}, named=[name]))
    return remarks if scored else None


@model_check("unknown-training-rows")
def unknown_training_rows(evaluated: Evaluated) -> Remarks:
    models = evaluated.experiment.models
    rivals = any(model.learner.follows_splits for name, model in models.items() if name != BASELINE)
    if evaluated.model.learner.trains or not rivals or evaluated.experiment.dataset.backtest:
        return None
    text = (
        "Its training rows are unknown. If they include test rows, the comparison favours it, "
        "since its rivals were not trained on those. Test on rows that are newer than it, or train "
        "it on the splits that evalreport export --splits gives."
    )
    return [] if evaluated.model.learner.knows_training_rows else [note(text)]


@model_check("unmatched-answers")
def unmatched_answers(evaluated: Evaluated) -> Remarks:
    learner, report = evaluated.model.learner, evaluated.result.class_report
    if learner.trains or report is None:
        return None
    if not (rows := report.macro.support - sum(map(sum, report.confusion))):
        return []
    examples = [quoted(answer) if answer else "an empty cell" for answer in learner.unmatched]
    listed = f": {joined(examples, 'answers')}" if examples else ""
    return [
        warning(
            f"{rows:,} of {count(report.macro.support, 'answer')} "
            f"({percent(rows / report.macro.support)}) {'is' if rows == 1 else 'are'} no class of "
            f"the target{listed}. Each counts as "
            "wrong. If they mean a class, spell them as the target does."
        )
    ]


@model_check("loose-join")
def loose_join(evaluated: Evaluated) -> Remarks:
    learner = evaluated.model.learner
    if not isinstance(learner, OutsidePredictions) or learner.spec.path is None:
        return None
    if not learner.padded_id:
        return []
    theirs, ours = map(quoted, learner.padded_id)
    text = f"Ids were matched by their values: its file has {theirs}, and the dataset {ours}."
    return [warning(f"{text} If they are the same rows, save the ids as text.")]
