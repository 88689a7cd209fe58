"""Checks on a dataset and its splits. No model of the study is fitted for them."""

import numpy as np

from evalreport.analysis.checks.check import Checks
from evalreport.execution.experiment import Experiment
from evalreport.results.findings import Check, Finding

data_check = Checks[Experiment](__name__)


def data_findings(experiment: Experiment) -> tuple[list[Finding], list[Check]]:
    with np.errstate(all="ignore"):
        return data_check.run(experiment, experiment.dataset.task)
