"""What a model's score means, in counts that need no knowledge of the metric."""

from evalreport.results.datasets import DatasetResult
from evalreport.results.mistakes import Tally
from evalreport.results.rounding import decimals, number


def meaning(dataset: DatasetResult, model: str, subject: str) -> str:
    """A model's score in plain counts, as a sentence that begins with `subject`, or else ""."""
    if tally := dataset.models[model].tally:
        describe = _of_positive if dataset.positive else _of_classes
        return f"{subject} {describe(dataset, tally)}."
    if (error := _mae(dataset, model)) is not None:
        text = f"{subject} is off by {number(error)} on average"
        sound = dataset.baseline in dataset.ranks()
        if (
            sound
            and model != dataset.baseline
            and (usual := _mae(dataset, dataset.baseline)) is not None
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
    """A share as "93 of 100", or of 1,000 or 10,000 if it would round to 0 or 100."""
    if not 0 < share < 1:
        return "all" if share else "none of the"
    whole = next((n for n in (100, 1_000) if 0 < round(share * n) < n), 10_000)
    return f"{round(share * whole):,} of {whole:,}"


def _mae(dataset: DatasetResult, model: str | None) -> float | None:
    """A model's mean absolute error: the leaderboard's, if it has one, so that the two agree."""
    if (result := dataset.models.get(model or "")) is None or result.residuals is None:
        return None
    shown = (
        name for name, info in dataset.metrics.items() if info.builtin == "mean_absolute_error"
    )
    return next((result.metrics[name].value for name in shown), result.residuals.mae)


def _of_positive(dataset: DatasetResult, tally: Tally) -> str:
    label = dataset.positive or ""
    code, title = (dataset.classes or []).index(label), dataset.class_title(label)
    if (precision := tally.precision[code]) is None:
        return f"never answers “{title}”"
    alarms = (
        f"{in_hundred(1 - precision)} rows that it flags are false alarms"
        if precision < 1
        else "raises no false alarm"
    )
    return f"finds {in_hundred(tally.recall[code] or 0)} “{title}” rows, and {alarms}"


def _of_classes(dataset: DatasetResult, tally: Tally) -> str:
    overall = in_hundred(tally.accuracy or 0)
    recalls = zip(tally.recall, dataset.classes or [], strict=True)
    recall, label = min((recall, label) for recall, label in recalls if recall is not None)
    text = f"is right for {overall} rows"
    if in_hundred(recall) == overall:
        return text
    title = dataset.class_title(label)
    return f"{text}, and for {in_hundred(recall)} “{title}” rows, its weakest class"
