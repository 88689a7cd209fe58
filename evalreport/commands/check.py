"""`evalreport check`: validates studies and checks their data, without fitting any model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalreport.analysis.ranked_block import (
    NO_BLOCK,
    Contenders,
    largest_block,
    source_fingerprint,
    too_few,
)
from evalreport.compiler.findings import data_findings
from evalreport.compiler.load import Paths, load
from evalreport.execution.experiment import Experiment
from evalreport.results.base import BASELINE
from evalreport.results.findings import Check, Finding, muting
from evalreport.study.schema.study import StudySpec
from evalreport.study.study import Study


@dataclass(frozen=True)
class CheckedStudy:
    """A study's experiments, each with its data's findings and the checks that could not run.

    `outlook` says what a suite and a ranking over its datasets will be able to show.
    """

    name: str
    experiments: Sequence[tuple[Experiment, Sequence[Finding], Sequence[Check]]]
    outlook: str | None


def check(paths: Paths) -> list[CheckedStudy]:
    """Loads studies and checks their data, without any fit."""
    checked = []
    for datasets in load(paths):
        study, experiments = datasets[0].study, []
        for experiment in (dataset.experiment for dataset in datasets):
            findings, checks = data_findings(experiment)
            unchecked = [check for check in checks if check.reason]
            experiments.append((experiment, muting(findings, study.spec.mute), unchecked))
        by_name = {dataset.name: dataset.experiment for dataset in datasets}
        outlook = " ".join(filter(None, [_suite(study, by_name), _outlook(study.spec, by_name)]))
        checked.append(CheckedStudy(study.name, experiments, outlook or None))
    return checked


def _suite(study: Study, experiments: Mapping[str, Experiment]) -> str:
    """A sentence on the models that cannot have a suite score, if only some can."""
    counted = [experiments[name] for name in study.suite_datasets()]
    whole = [m for m in study.spec.models if all(m in dataset.models for dataset in counted)]
    is_suite = len({dataset.metrics[0].name for dataset in counted}) == 1
    if not (is_suite and 0 < len(whole) < len(study.spec.models)):
        return ""
    return f"A suite score needs every dataset, which {len(whole)} of the models have."


def _may_share(experiments: Sequence[Experiment]) -> str:
    """A sentence if graded datasets have ids in common. Only their scores show what that means."""
    graded = [
        e.dataset for e in experiments if e.dataset.metadata.grades and e.dataset.task.has_items
    ]
    ids = [id for dataset in graded for id in dataset.ids]
    return "Any that turn out to share their items count once." * (len(set(ids)) < len(ids))


def _outlook(spec: StudySpec, experiments: Mapping[str, Experiment]) -> str | None:
    if len(experiments) < 2 or len(spec.models) < 2:
        return None
    entries = {
        name: Contenders(
            [model for model in experiment.models if model != BASELINE],
            frozenset({experiment.dataset.hash, source_fingerprint(name, spec.datasets[name])}),
        )
        for name, experiment in experiments.items()
    }
    block = largest_block(entries)
    if block is None:
        return NO_BLOCK
    confidence = max(experiment.evaluation.confidence for experiment in experiments.values())
    sentences = [
        f"{len(block.models)} of {len(spec.models)} models will be ranked over "
        f"{len(block.datasets)} of {len(entries)} datasets.",
        *(f'"{copy}" has the rows of "{first}".' for copy, first in block.copies.items()),
        too_few(block, confidence),
        _may_share([experiments[name] for name in block.datasets]),
    ]
    return " ".join(filter(None, sentences))
