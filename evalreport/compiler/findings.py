"""Runs every diagnostic check, including the topics', on a dataset and on its models."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module

import numpy as np

from evalreport import topics
from evalreport.analysis import checks
from evalreport.analysis.blends import with_blends_voided
from evalreport.analysis.checks.check import Evaluated, data_check, model_check
from evalreport.execution.experiment import Experiment
from evalreport.execution.phases import Run
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import CODES, Check, Finding

# A check registers itself as its module loads.
for _module in pkgutil.iter_modules(checks.__path__, f"{checks.__name__}."):
    import_module(_module.name)
topics.modules("checks")


def data_findings(experiment: Experiment) -> tuple[list[Finding], list[Check]]:
    """Returns the findings on a dataset and its splits, and the checks that gave no finding."""
    with np.errstate(all="ignore"):
        findings, passed = data_check.run(experiment, experiment.dataset.task)
    return [with_blends_voided(finding, experiment) for finding in findings], passed


def model_findings(
    experiment: Experiment, dataset: DatasetResult, runs: Mapping[str, Run]
) -> tuple[list[Finding], list[Check]]:
    """Returns all models' findings, and the checks that passed for all or could not run."""
    findings: list[Finding] = []
    without_finding: dict[str, Check] = {}
    for name, model in sorted(dataset.models.items()):
        if name != BASELINE and model.status == "ok":
            evaluated = Evaluated(name, experiment, dataset, runs[name])
            of_model, passed = model_check.run(evaluated, experiment.dataset.task, name)
            findings += [finding for finding in of_model if finding not in findings]
            without_finding |= {
                c.code: c for c in passed if c.reason or c.code not in without_finding
            }
    raised, order = {finding.code for finding in findings}, list(CODES)
    findings.sort(key=lambda finding: order.index(finding.code))
    return findings, [c for c in without_finding.values() if c.reason or c.code not in raised]
