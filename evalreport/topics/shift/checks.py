"""The check that test rows are like the training rows."""

from collections.abc import Sequence

from evalreport.analysis.checks.check import Remark, Remarks, data_check
from evalreport.core.toml import key, toml
from evalreport.execution.experiment import Experiment
from evalreport.results.cohorts import FINAL
from evalreport.results.shift import LARGE_PSI, MISSING, Shift, Stability
from evalreport.results.wording import joined, percent, quoted
from evalreport.topics.shift.measure.stability import measured_shifts


@data_check("shift")
def shift(experiment: Experiment) -> Remarks:
    if not (shifts := measured_shifts(experiment)):
        return None
    splits = [measured for measured in shifts if measured.kind == "split" and measured.found]
    cohorts = [[measured] for measured in shifts if measured.kind == "cohort" and measured.found]
    groups = [group for group in (splits, *cohorts) if group]
    return [_remark(experiment, group, advise=group is groups[0]) for group in groups]


def _remark(experiment: Experiment, shifts: Sequence[Shift], *, advise: bool) -> Remark:
    worst = max(shifts, key=lambda shift: (shift.target.shifted, shift.target.psi))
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
    moved = sorted(
        (f for shift in shifts for f in shift.features if f.shifted), key=lambda f: -f.psi
    )
    largest = {feature.column: feature for feature in reversed(moved)}
    if columns := list(dict.fromkeys(feature.column for feature in moved)):
        named = [_named(largest[name]) for name in columns]
        sentences.append(
            f"{joined(named, 'columns')} "
            f"{'moves' if len(named) == 1 else 'move'}{' too' * worst.target.shifted}; a "
            f"population stability index (PSI) of {LARGE_PSI} is a large move."
        )
    if coded := _missing_code_advice(shifts, experiment):
        sentences.append(coded)
    elif advise:
        sentences.append(
            "Scores there show how a model carries over, and it may need recalibrating."
        )
    # Calendar features always shift between time splits, so only the target's shift is a warning.
    expected = experiment.splitter.in_time and worst.kind == "split" and not worst.target.shifted
    return Remark("note" if expected else "warning", " ".join(sentences), columns)


def _named(feature: Stability) -> str:
    """A feature with its index, and with its missing values where they are what moved."""
    cause = f"; {feature.movement()}" if feature.value == MISSING else ""
    return f"{quoted(feature.column)} (PSI {feature.psi:.2f}{cause})"


def _missing_code_advice(shifts: Sequence[Shift], experiment: Experiment) -> str:
    """Sentences on columns with a likely missing-value code, and the read.missing to set, or ""."""
    places, codes = {}, dict[str, list[float]]()
    for shift in shifts:
        for moved in (shift.target, *shift.features):
            if (code := moved.missing_code) and moved.column not in codes:
                value = int(code.value) if code.value.is_integer() else code.value
                where = f"in {shift.title.lower()}" if len(shifts) > 1 else "there"
                held = f"{value} in {percent(code.share)} of the rows"
                held = f"always {value}" if code.share == 1 else held
                places[moved.column] = f"{quoted(moved.column)} is {held} {where}"
                codes[moved.column] = [value]
    if not codes:
        return ""
    # By column, since a code such as 0 is a real value elsewhere, and may be a class.
    name, read = shifts[0].name, experiment.dataset.metadata.schema.read
    if shifts[0].kind == "cohort" and name != FINAL:
        line = f"read.missing = {toml(codes)}"
        advice = f"give that set its own read: {key(name)} = {{ path = ..., {line} }}"
    else:
        line = f"read.missing = {toml(read.missing_with(codes))}"
        advice = f"set {line} in [datasets.{key(experiment.name)}]"
    return (
        f"{joined(list(places.values()), 'columns hold such a code')}, outside the training "
        f"range. If that stands for a missing value, {advice}."
    )
