"""What must be said beside a model's name before anyone is told to use it."""

from collections.abc import Sequence

from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.wording import count


def caveats(dataset: DatasetResult, model: str, gates: Sequence[Gate]) -> list[str]:
    """Clauses that follow "it". A void score says all, since its gates fail for that reason."""
    if void := dataset.models[model].void:
        return list(dict.fromkeys(each.reason for each in void))
    clauses = [
        "does no better than the naive forecast"
        for finding in dataset.findings
        if (finding.code, finding.severity, finding.model)
        == ("no-better-than-naive", "warning", model)
    ]
    if failed := sum(gate.model == model and not gate.passed for gate in gates):
        clauses.append("fails a gate" if failed == 1 else f"fails {count(failed, 'gate')}")
    return clauses
