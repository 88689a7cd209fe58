"""The check that test rows are like the training rows."""

from collections.abc import Sequence

from evalreport.analysis.checks.check import Remark, Remarks, data_check
from evalreport.core.toml import key, toml
from evalreport.execution.experiment import Experiment
from evalreport.results.cohorts import FINAL
from evalreport.results.shift import MISSING, Shift
from evalreport.results.wording import joined, percent, quoted
from evalreport.topics.shift.measure.stability import measured_shifts


@data_check("shift")
def shift(experiment: Experiment) -> Remarks:
    if not (shifts := measured_shifts(experiment)):
        return None
    splits = [measured for measured in shifts if measured.kind == "split" and measured.found]
    cohorts = [measured for measured in shifts if measured.kind == "cohort" and measured.found]
    groups = [group for group in (splits, cohorts) if group]
    return [_remark(experiment, group, advise=group is groups[0]) for group in groups]


def _remark(experiment: Experiment, shifts: Sequence[Shift], *, advise: bool) -> Remark:
    worst = max(shifts, key=lambda shift: (shift.target.shifted, shift.target.psi))
    if worst.kind == "cohort":
        subject = f"The rows of {joined([*map(_title, shifts)], 'sets')}"
        subject = "The final test rows" if [s.name for s in shifts] == [FINAL] else subject
    elif experiment.splits.folds > 1:
        subject = f"In {len(shifts)} of {experiment.splits.folds} folds, the test rows"
    else:
        subject = "The test rows"
    sentences, task = [f"{subject} are unlike the training rows."], experiment.dataset.task
    if worst.target.shifted:
        where = f" in {_title(worst)}" if len(shifts) > 1 else ""
        most = " most" * (sum(shift.target.shifted for shift in shifts) > 1)
        sentences.append(f"The target moves{most}{where}: {worst.target.movement(task.titled)}.")
    moved = sorted(
        (f for shift in shifts for f in shift.features if f.shifted), key=lambda f: -f.psi
    )
    columns = list(dict.fromkeys(feature.column for feature in moved))
    if columns:
        names = [*map(quoted, columns)]
        if len(shifts) == 1 and moved[0].value == MISSING:
            names[0] += f" ({moved[0].movement()})"
        uneven = any(shift.shifted < len(columns) for shift in shifts)
        sentences.append(
            f"{joined(names, 'columns')} {'moves' if len(names) == 1 else 'move'}"
            f"{' in one or more of them' if uneven else ' too' * worst.target.shifted}."
        )
    # Each cohort has its own line to set, and the splits share one.
    readers = [[shift] for shift in shifts] if worst.kind == "cohort" else [shifts]
    coded = [_missing_code_advice(of, experiment, alone=len(shifts) == 1) for of in readers]
    if any(coded):
        sentences += filter(None, coded)
    elif advise:
        sentences.append(
            "Scores there show how a model carries over, and it may need recalibrating."
        )
    # Calendar features always shift between time splits, so only the target's shift is a warning.
    expected = experiment.splitter.in_time and worst.kind == "split" and not worst.target.shifted
    return Remark("note" if expected else "warning", " ".join(sentences), columns)


def _title(shift: Shift) -> str:
    """A set of test rows inside a sentence."""
    if shift.kind == "split":
        return shift.title.lower()
    return "the final test set" if shift.name == FINAL else shift.title


def _missing_code_advice(shifts: Sequence[Shift], experiment: Experiment, *, alone: bool) -> str:
    """Sentences on columns with a likely missing-value code, and the read.missing to set, or ""."""
    places, codes = {}, dict[str, list[float]]()
    for shift in shifts:
        for moved in (shift.target, *shift.features):
            if (code := moved.missing_code) and moved.column not in codes:
                value = int(code.value) if code.value.is_integer() else code.value
                where = "there" if alone else f"in {_title(shift)}"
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
