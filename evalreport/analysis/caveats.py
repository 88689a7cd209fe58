"""What must be said beside a model's name before anyone is told to use it."""

from collections.abc import Sequence

from evalreport.results.datasets import DatasetResult
from evalreport.results.forecasts import steps_ahead
from evalreport.results.gates import Gate
from evalreport.results.wording import count, joined, quoted

# Findings that flatter every model that is trained here, with what a sentence says of them.
_LEAKS = {
    "duplicate-rows": "was tested on copies of its training rows",
    "shuffled-time": "was trained on the future of its test rows",
}


def caveats(dataset: DatasetResult, model: str, gates: Sequence[Gate]) -> list[str]:
    """Clauses that follow "it". A finding that is muted counts too."""
    result, found = dataset.models[model], []
    for finding in dataset.findings:
        if finding.severity != "warning":
            continue
        if finding.code == "leaky-feature":
            if columns := [quoted(name) for name in finding.columns if name in result.features]:
                verb = "looks" if len(columns) == 1 else "look"
                found.append(f"reads {joined(columns, 'columns')}, which {verb} like a leak")
        elif finding.code == "no-better-than-naive" and finding.model == model:
            found.append("does no better than the naive forecast")
        elif finding.code in _LEAKS and result.timing and result.features:
            found.append(_LEAKS[finding.code])
    if dataset.forecast and (lead := dataset.forecast.lead_of(model)):
        found.append(f"is scored for {steps_ahead(lead)}, not {dataset.forecast.reach:,}")
    if failed := sum(gate.model == model and not gate.passed for gate in gates):
        found.append("fails a gate" if failed == 1 else f"fails {count(failed, 'gate')}")
    return list(dict.fromkeys(found))
