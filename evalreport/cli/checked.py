"""What `check` and `init` print of a study that is ready to build."""

from collections.abc import Iterator

from evalreport.commands.check import CheckedStudy
from evalreport.execution.plan import count_fits
from evalreport.report.summary import finding_line
from evalreport.results.wording import count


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
