"""The check that no model with one run is compared with others that have several."""

from evalreport.analysis.checks.check import Remarks, data_check, warning
from evalreport.execution.experiment import Experiment
from evalreport.results.base import BASELINE
from evalreport.results.wording import joined, quoted


@data_check("single-run")
def single_run(experiment: Experiment) -> Remarks:
    learners = {n: m.learner for n, m in sorted(experiment.models.items()) if n != BASELINE}
    grades = experiment.dataset.metadata.grades
    counts = {n: grades.models[n].runs if grades else len(m.runs) for n, m in learners.items()}
    if max(counts.values(), default=0) < 2:
        return None
    # A model that is fitted here for each fold has the luck of its fits in its interval.
    refitted = {n for n, m in learners.items() if m.trains and experiment.splits.folds > 1}
    once = [name for name, count in counts.items() if count < 2 and name not in refitted]
    if not once:
        return []
    text = (
        f"There is one run of {joined([*map(quoted, once)], 'models')}, and several of the others. "
        "The luck of a seed cannot be seen in one run, so those intervals and verdicts leave it "
        "out."
    )
    return [warning(text, named=once)]
