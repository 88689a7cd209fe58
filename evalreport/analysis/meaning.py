"""What a model's score means, in counts that need no knowledge of the metric."""

from evalreport.results.datasets import DatasetResult
from evalreport.results.models import ClassReport
from evalreport.results.rounding import decimals, number


def meaning(dataset: DatasetResult, model: str, subject: str) -> str:
    """One sentence, or none where the results hold no counts."""
    result = dataset.models[model]
    if report := result.class_report:
        tell = _of_positive if dataset.positive else _of_classes
        return f"{subject} {tell(dataset, report)}."
    if result.residuals and (error := result.residuals.mae) is not None:
        text = f"{subject} is off by {number(error)} on average"
        baseline = dataset.models.get(dataset.baseline or "")
        if (
            baseline is not result
            and (guess := baseline and baseline.residuals)
            and (usual := guess.mae) is not None
        ):
            text += (
                ", where the baseline is off by "
                f"{number(usual, min(decimals(error), decimals(usual)))}"
            )
        return f"{text}."
    info, share = dataset.metrics[dataset.primary_metric], dataset.primary(model).value
    if info.builtin == "pass_rate" and info.higher_is_better and share is not None:
        k = info.params.get("pass_at", 1)
        tries = "" if k == 1 else f" in {k} tries"
        return f"{subject} passes {in_hundred(share)} items{tries}."
    return ""


def in_hundred(share: float) -> str:
    """As "93 of 100", with a larger whole where that would round to none or to all."""
    whole = next((n for n in (100, 1_000) if 0 < round(share * n) < n), 10_000)
    return (
        f"{round(share * whole):,} of {whole:,}"
        if 0 < share < 1
        else "all"
        if share
        else "none of the"
    )


def _of_positive(dataset: DatasetResult, report: ClassReport) -> str:
    scores = next(each for each in report.classes if each.label == dataset.positive)
    rows = f"“{dataset.class_title(scores.label)}” rows"
    at = report.classes.index(scores)
    if not sum(row[at] for row in report.confusion):
        return f"never answers “{dataset.class_title(scores.label)}”"
    false = 1 - (scores.precision or 0)
    alarms = (
        f"{in_hundred(false)} rows that it flags are false alarms"
        if false
        else "raises no false alarm"
    )
    return f"finds {in_hundred(scores.recall or 0)} {rows}, and {alarms}"


def _of_classes(dataset: DatasetResult, report: ClassReport) -> str:
    text = f"is right for {in_hundred(report.weighted.recall or 0)} rows"
    tested = [each for each in report.classes if each.support]
    weakest = min(tested, key=lambda each: each.recall or 0)
    if in_hundred(weakest.recall or 0) == in_hundred(report.weighted.recall or 0):
        return text
    title = dataset.class_title(weakest.label)
    return f"{text}, and for {in_hundred(weakest.recall or 0)} “{title}” rows, its weakest class"
