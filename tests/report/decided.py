"""Made-up results with adjusted intervals, and the conclusion that follows from them."""

from evalreport.analysis.conclusion import conclude
from evalreport.results.gates import Gate
from tests.report import factory


def dataset(*titles):
    """Models 0.02 apart, which take a gap of 0.05 to be told apart."""
    found = factory.dataset(titles)
    found["findings"] = []
    for pair in found["comparisons"]:
        gap = pair["difference"]
        pair.update(low=gap - 0.01, high=gap + 0.01)
        pair.update(low_adjusted=gap - 0.05, high_adjusted=gap + 0.05)
    return found


def study(found, failing=None, hint=""):
    """`failing` names a model that fails a gate."""
    gate = {"dataset": "d", "metric": "f1", "rule": "at_least", "bound": 1, "on": "estimate"}
    gate |= {"observed": 0.9, "passed": False, "message": "Too low."}
    gates = [Gate(model=failing, **gate)] if failing else []
    measured = factory.study(d=found).datasets["d"]
    conclusion = conclude(measured, gates).model_copy(update={"fit_time_hint": hint})
    results = factory.study(d=found | {"conclusion": conclusion})
    return results.model_copy(update={"gates": gates})
