"""Checks on graded items."""

from evalreport.analysis.checks.check import Remarks, data_check, note, warning
from evalreport.execution.experiment import Experiment
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.tasks.scores import Scores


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


@data_check("single-run", Scores)
def single_run(experiment: Experiment) -> Remarks:
    grades = experiment.dataset.metadata.grades
    assert grades is not None
    once = [name for name, model in sorted(grades.models.items()) if model.runs == 1]
    if len(once) == len(grades.models):
        return None
    if not once:
        return []
    text = (
        f"There is one run of {joined([*map(quoted, once)], 'models')}, and several of the others. "
        "The spread between runs cannot be seen in one, so those intervals and verdicts leave it "
        "out."
    )
    return [warning(text, named=once)]
