"""Passes what voids a model's scores on to each blend that has it as a member."""

from evalreport.execution.experiment import Experiment
from evalreport.results.findings import Finding
from evalreport.results.wording import quoted


def with_blends_voided(finding: Finding, experiment: Experiment) -> Finding:
    """The finding, which also voids every blend of a model that it voids."""
    voids = dict(finding.voids)
    for name, model in experiment.models.items():
        for member in model.members:
            if member in finding.voids:
                voids.setdefault(name, f"blends {quoted(member)}, which {finding.voids[member]}")
    return finding.model_copy(update={"voids": voids})
