"""The check that no model's probabilities are far off."""

from evalreport.analysis.checks.check import Evaluated, Remarks, model_check, note
from evalreport.results.wording import quoted
from evalreport.topics.calibration.verdict import example, judge


@model_check("poorly-calibrated")
def poorly_calibrated(evaluated: Evaluated) -> Remarks:
    """A note on the first test set, if any, on which the probabilities are judged far off."""
    dataset, result = evaluated.dataset, evaluated.result
    verdicts = [("", judge(dataset, result))]
    verdicts += [
        (f" {dataset.where(cohort)}", judge(dataset, result.validation(cohort)))
        for cohort in dataset.cohorts
    ]
    for place, verdict in verdicts:
        if verdict and verdict.trust == "far off":
            text = (
                f"Its probabilities cannot be taken at face value{place}: "
                f"{example(dataset, verdict, quoted)}. If anyone reads them as chances, "
                "recalibrate them, as CalibratedClassifierCV does."
            )
            return [note(text)]
    return [] if any(verdict for _, verdict in verdicts) else None
