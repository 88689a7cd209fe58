"""Checks on one model: how it is set up, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from evalreport.analysis.checks.check import Checks
from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.phases import Run
from evalreport.metrics.metric import Metric
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import CODES, Check, Finding
from evalreport.results.models import ModelResult
from evalreport.results.slices import Slices


@dataclass(frozen=True, eq=False)
class Evaluated:
    """One model that ran, with its experiment and its dataset's results."""

    name: str
    experiment: Experiment
    dataset: DatasetResult
    run: Run

    @property
    def model(self) -> Model:
        return self.experiment.models[self.name]

    @property
    def result(self) -> ModelResult:
        return self.dataset.models[self.name]

    @property
    def slicings(self) -> list[tuple[str, Slices]]:
        """Its slices on every set of test rows, each after the words that say which."""
        found = [("", each) for each in self.result.slices]
        for name, cohort in self.dataset.cohorts.items():
            where = " on the final test set" if name == FINAL else f" in {cohort.title}"
            found += [(where, each) for each in self.result.validation(name).slices]
        return found

    @property
    def metric(self) -> Metric:
        return self.experiment.metrics[0]


model_check = Checks[Evaluated](__name__)


def model_findings(
    experiment: Experiment, dataset: DatasetResult, runs: Mapping[str, Run]
) -> tuple[list[Finding], list[Check]]:
    """Every model's findings, and the checks that found nothing for any model."""
    findings: list[Finding] = []
    checks: dict[str, Check] = {}
    for name, model in sorted(dataset.models.items()):
        if name != BASELINE and model.status == "ok":
            evaluated = Evaluated(name, experiment, dataset, runs[name])
            found, quiet = model_check.run(evaluated, experiment.dataset.task, name)
            findings += found
            checks |= {c.code: c for c in quiet if c.reason or c.code not in checks}
    raised, order = {finding.code for finding in findings}, list(CODES)
    findings.sort(key=lambda finding: order.index(finding.code))
    return findings, [c for c in checks.values() if c.reason or c.code not in raised]
