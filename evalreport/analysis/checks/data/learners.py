"""Checks on what is known of the models before any fit."""

from evalreport.analysis.checks.check import Found, note, voiding
from evalreport.analysis.checks.data import data_check
from evalreport.data.copies import MANY_COPIES
from evalreport.execution.experiment import Experiment
from evalreport.results.wording import count, joined, quoted


@data_check("training-rows")
def training_rows(experiment: Experiment) -> Found:
    outside = {n: m.learner for n, m in experiment.models.items() if not m.learner.trains}
    if not outside or experiment.dataset.grades:
        return None
    found = []
    for name, learner in outside.items():
        text = (
            f"{quoted(name)} is scored on {count(learner.retested, 'row')} that its own file says "
            "it was trained on. Test it on its other rows alone"
        )
        if learner.retested >= MANY_COPIES * len(experiment.splits.tested):
            advice = ", which is what a study with no split does." * bool(
                experiment.splitter.spec.model_fields_set
            )
            voids = {name: "was tested on its training rows"}
            found.append(voiding(text + (advice or "."), voids, named=[name]))
        elif learner.retested:
            found.append(note(f"{text}.", [name]))
    # Where no file says, nothing has been checked.
    return found or ([] if all(each.knows_training_rows for each in outside.values()) else None)


@data_check("ignored-columns")
def ignored_columns(experiment: Experiment) -> Found:
    found = []
    for name, model in experiment.models.items():
        if lost := model.learner.lost:
            listed = joined([*map(quoted, lost)], "columns")
            text = (
                f"A selector of {quoted(name)} finds no column, and its first step drops {listed}. "
                'Select text with dtype_exclude="number" or, if that is meant, list them in the '
                "model's drop."
            )
            voids = {name: f"ignores {listed} by accident"}
            found.append(voiding(text, voids, lost, [name]))
    return found or None
