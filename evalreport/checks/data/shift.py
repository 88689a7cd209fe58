"""The check that test rows are like the training rows."""

from collections.abc import Sequence

from evalreport.checks.check import Found, Remark
from evalreport.checks.data import data_check
from evalreport.checks.shift import measured_shifts
from evalreport.execution.experiment import Experiment
from evalreport.results.cohorts import FINAL, Shift
from evalreport.results.wording import joined, quoted


@data_check("shift")
def shift(experiment: Experiment) -> Found:
    if not (shifts := measured_shifts(experiment)):
        return None
    splits = [each for each in shifts if each.kind == "split" and each.found]
    cohorts = [[each] for each in shifts if each.kind == "cohort" and each.found]
    groups = [group for group in (splits, *cohorts) if group]
    return [_remark(experiment, group, advise=group is groups[0]) for group in groups]


def _remark(experiment: Experiment, shifts: Sequence[Shift], *, advise: bool) -> Remark:
    worst = max(shifts, key=lambda each: (each.target.shifted, each.target.psi))
    if worst.kind == "cohort":
        subject = f"The rows of {worst.title}" if worst.name != FINAL else "The final test rows"
    elif experiment.splits.folds > 1:
        subject = f"In {len(shifts)} of {experiment.splits.folds} folds, the test rows"
    else:
        subject = "The test rows"
    sentences, task = [f"{subject} are unlike the training rows."], experiment.dataset.task
    if worst.target.shifted:
        where = f" in {worst.title.lower()}" if len(shifts) > 1 else ""
        sentences.append(f"The target moves{where}: {worst.target.movement(task.titled)}.")
    moved = sorted((f for each in shifts for f in each.features if f.shifted), key=lambda f: -f.psi)
    largest = {each.column: each for each in reversed(moved)}
    if columns := list(dict.fromkeys(each.column for each in moved)):
        named = [f"{quoted(name)} (PSI {largest[name].psi:.2f})" for name in columns]
        sentences.append(
            f"{joined(named, 'columns')} "
            f"{'moves' if len(named) == 1 else 'move'}{' too' * worst.target.shifted}."
        )
    if advise:
        sentences.append(
            "Scores there show how a model carries over, and it may need recalibrating."
        )
    # In time, the calendar moves whatever else does.
    expected = experiment.splitter.in_time and worst.kind == "split" and not worst.target.shifted
    return Remark("note" if expected else "warning", " ".join(sentences), columns)
