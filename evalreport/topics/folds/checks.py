"""Checks on scores by fold."""

from evalreport.analysis.checks.check import Remarks, data_check, note, warning
from evalreport.execution.experiment import Experiment
from evalreport.results.wording import count, joined, quoted
from evalreport.tasks.scores import FoldScores


@data_check("missing-folds", FoldScores)
def missing_folds(experiment: Experiment) -> Remarks:
    grades, folds = experiment.dataset.metadata.grades, len(experiment.dataset.ids)
    assert grades is not None
    if grades.left_out:
        text = (
            f"Some model has no score on {grades.left_out:,} of "
            f"{count(grades.left_out + folds, 'fold')}, which no model's mean includes. If a model "
            "failed there, that flatters it. Score every model on every fold."
        )
        return [warning(text)]
    unscored = [name for name, model in sorted(grades.models.items()) if model.records.unscored]
    if unscored:
        text = (
            f"Some records of {joined([*map(quoted, unscored)], 'models')} have no score. The "
            "cards say how many, and what they count as."
        )
        return [note(text, unscored)]
    return [] if folds > 1 else None
