"""What `check` and `init` print of a study that is ready to build."""

from collections.abc import Iterator, Sequence

from evalreport.commands.check import CheckedStudy
from evalreport.execution.plan import count_fits
from evalreport.report.summary import finding_line
from evalreport.results.wording import count

_MOST_LINES = 6


def checked_lines(study: CheckedStudy) -> Iterator[str]:
    """The lines that `check` prints for one study."""
    for experiment, findings, unchecked in study.experiments:
        label, dataset = f"{study.name}/{experiment.name}", experiment.dataset
        title = dataset.task.positive_title
        positive = f' (positive: "{title}")' if title else ""
        models = count(len(experiment.models), "model")
        if not dataset.task.has_target:
            rows = f"on {count(len(dataset.y), dataset.task.unit)}"
            is_single = len(dataset.y) == 1 and not dataset.task.has_items
            yield f"{label}: scores of {models} {'(one each)' if is_single else rows}."
        else:
            unasked = set(dataset.on_request) - experiment.features.keys()
            yield (
                f"{label}: {dataset.task.name}{positive}, {count(len(dataset.y), 'row')}, "
                f"{count(len(dataset.features) - len(unasked), 'feature')}. "
                f"{experiment.splits.description}. "
                f"{models} with the baseline, {count(count_fits(experiment), 'fit')}."
            )
        for reading in experiment.readings:
            yield f"read: {'/'.join(filter(None, (label, reading.model)))}: {reading.text}"
        yield from (finding_line(label, finding) for finding in findings)
        yield from (f"not checked: {label}: {c.reason} [{c.code}]" for c in unchecked)
    if study.outlook:
        yield f"{study.name}: {study.outlook}"


def brief_lines(study: CheckedStudy) -> list[str]:
    """The lines of `check` or, for many datasets or models, one for each kind of thing found."""
    lines, experiments = [*checked_lines(study)], study.experiments
    if len(lines) <= 2 * _MOST_LINES or experiments[0][0].dataset.task.has_target:
        return lines
    kinds: dict[str, list[str]] = {}
    for experiment, findings, _ in experiments:
        for finding in findings:
            line = finding_line(f"{study.name}/{experiment.name}", finding)
            kinds.setdefault(finding.code, []).append(line)
    for experiment, _, _ in experiments:
        for reading in experiment.readings:
            label = "/".join(filter(None, (study.name, experiment.name, reading.model)))
            kinds.setdefault(reading.text, []).append(f"read: {label}: {reading.text}")
    notes = [first + f" (and {len(rest):,} alike)" * bool(rest) for first, *rest in kinds.values()]
    models = {model for experiment, _, _ in experiments for model in experiment.models}
    return [
        f"{study.name}: scores of {count(len(models), 'model')} on "
        f"{count(len(experiments), 'dataset')}. evalreport check lists everything about each.",
        *at_most(notes, "in what evalreport check prints"),
        *([f"{study.name}: {study.outlook}"] if study.outlook else []),
    ]


def at_most(lines: Sequence[str], where: str) -> list[str]:
    """The first few lines, and one that says `where` the rest are."""
    if len(lines) <= _MOST_LINES + 1:
        return [*lines]
    return [*lines[:_MOST_LINES], f"{len(lines) - _MOST_LINES:,} more are {where}."]
