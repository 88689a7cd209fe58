"""What a model's score means, in counts that need no knowledge of the metric."""

import math
from collections.abc import Iterable

from evalreport.results import benefit
from evalreport.results.datasets import DatasetResult
from evalreport.results.mistakes import Rate, Tally
from evalreport.results.models import ModelResult
from evalreport.results.places import primary_places, primary_text
from evalreport.results.rounding import MINUS, decimals, number, with_interval

_WHOLES = (100, 1_000, 10_000, 100_000, 1_000_000)
# The fewest rows that a class is given, so that rounding does not distort the share that is found.
_FEWEST_OF_CLASS = 20
# The built-in metrics that find a threshold of their own on the test rows.
_PICK_THRESHOLD = ("ks", "lift", "recall_at_precision", "recall_at_specificity")
# A ranking is of use from this ROC AUC, if that is this many standard errors above chance.
_USEFUL_AUC, _CLEAR_ERRORS = 0.6, 3


def meaning(dataset: DatasetResult, model: str, subject: str) -> str:
    """A model's score in plain counts, as sentences whose subject is `subject`, or else "".

    `subject` is the model's name, or "It".
    """
    if tally := dataset.models[model].tally:
        if dataset.positive:
            return _of_positive(dataset, dataset.models[model], tally, subject)
        return _of_classes(dataset, tally, subject)
    if (error := _mae(dataset, model)) is not None:
        return _of_errors(dataset, model, error, subject)
    if (passed := _pass_rate(dataset, model)) is None:
        return ""
    whole = whole_for([(1, passed)])
    tries = dataset.metrics[dataset.primary_metric].params.get("pass_at", 1)
    text = f"Of every {whole:,} items, {_lower(subject)} passes {_counted(passed, whole)}"
    text += "" if tries == 1 else f" in {tries} tries"
    if held := _rival(dataset, model):
        usual = number((dataset.primary(held).value or 0) * whole, 0)
        text += f", where the baseline, {dataset.spoken(held)}, passes {usual}"
    return f"{text}."


def in_units(dataset: DatasetResult, model: str, value: float, low: float, high: float) -> str:
    """A value of the primary metric with its interval, in the units of the model's `meaning`."""
    if (passed := _pass_rate(dataset, model)) is None:
        return with_interval(value, low, high, places=primary_places(dataset, model))
    whole = whole_for([(1, passed)])
    return f"{_counted(Rate(value=value, low=low, high=high), whole)} of every {whole:,}"


def _pass_rate(dataset: DatasetResult, model: str) -> Rate | None:
    """A model's primary score, if that is a pass rate which can be given as a count."""
    info, score = dataset.metrics[dataset.primary_metric], dataset.primary(model)
    is_pass_rate = info.builtin == "pass_rate" and info.higher_is_better
    # A count would say of a hundred items what was seen of a few.
    if not is_pass_rate or score.low is None or dataset.rows < _FEWEST_OF_CLASS:
        return None
    return Rate(value=score.value or 0, low=score.low, high=score.high)


def restates_score(dataset: DatasetResult) -> bool:
    """Whether a `meaning` is the primary score itself, which then needs no other sentence."""
    return dataset.metrics[dataset.primary_metric].builtin in ("pass_rate", "mean_absolute_error")


def _rival(dataset: DatasetResult, model: str) -> str | None:
    """The baseline, if it is another model and has a sound score."""
    held = dataset.baseline
    return held if held != model and held in dataset.ranks() else None


def _of_errors(dataset: DatasetResult, model: str, error: float, subject: str) -> str:
    held, is_primary = _rival(dataset, model), restates_score(dataset)
    text = f"{subject} is off by {primary_text(dataset, model) if is_primary else number(error)}"
    if held is None or (usual := _mae(dataset, held)) is None:
        return f"{text} on average."
    places = primary_places(dataset, held) if is_primary else min(decimals(error), decimals(usual))
    return f"{text} on average, where the baseline is off by {number(usual, places)}."


def whole_for(parts: Iterable[tuple[float, Rate]]) -> int:
    """The one denominator for some rates, each given with the share of all rows that it is of.

    It is the least power of ten at which no count is rounded to none or to all, and no interval
    to a point.
    """
    parts = list(parts)

    def suits(whole: int, share: float, rate: Rate) -> bool:
        rows = round(whole * share)
        low, high = rate.low or 0, rate.high or 0
        if low < high and round(rows * low) == round(rows * high):
            return False
        exact = rate.value in (0, 1)
        return rows >= _FEWEST_OF_CLASS and (exact or 0 < round(rows * rate.value) < rows)

    return next((n for n in _WHOLES if all(suits(n, *part) for part in parts)), _WHOLES[-1])


def _counted(rate: Rate, rows: int) -> str:
    """A rate as a count among so many rows, with its interval."""
    value, low, high = (None if x is None else x * rows for x in (rate.value, rate.low, rate.high))
    return with_interval(value, low, high, places=0)


def _rows(dataset: DatasetResult, whole: int) -> str:
    return f"{whole:,} {'weighted ' * bool(dataset.weights)}rows"


def _mae(dataset: DatasetResult, model: str | None) -> float | None:
    """A model's mean absolute error: the leaderboard's, if it has one, so that the two agree."""
    if (result := dataset.models.get(model or "")) is None or result.residuals is None:
        return None
    shown = (
        name for name, info in dataset.metrics.items() if info.builtin == "mean_absolute_error"
    )
    return next((result.metrics[name].value for name in shown), result.residuals.mae)


def _of_positive(dataset: DatasetResult, result: ModelResult, tally: Tally, subject: str) -> str:
    label = dataset.positive or ""
    code, title = (dataset.classes or []).index(label), dataset.class_title(label)
    if tally.precision[code] is None:
        if not threshold_may_help(result):
            return f"{subject} never answers “{title}”.{_scored_apart(dataset, result)}"
        return (
            f"{subject} never answers “{title}” {_at_threshold(result)}, so move the threshold "
            f"before acting on its answers.{_scored_apart(dataset, result)}"
        )
    found, alarms, share = tally.found, tally.false_alarms, tally.share
    if found is None or alarms is None or share is None:
        return ""
    whole = whole_for([(share, found), (1 - share, alarms)])
    positives = round(whole * share)
    raised = _counted(alarms, whole - positives)
    rule = "" if tally.is_scored else f"{_at_threshold(result)}, "
    return (
        f"Of every {_rows(dataset, whole)}, {positives:,} are “{title}”: {rule}{_lower(subject)} "
        f"finds {_counted(found, positives)} of them, and raises {raised} false "
        f"alarm{'s' * (raised != '1')}.{_scored_apart(dataset, result)}"
    )


def _is_tuned(result: ModelResult) -> bool:
    return bool(result.threshold and result.threshold.metric)


def _threshold(result: ModelResult) -> float | None:
    """The one threshold that gives a model's answers, if there is one."""
    sweep = result.curves.thresholds if result.curves else None
    return sweep.used if sweep and not _is_tuned(result) else None


def _at_threshold(result: ModelResult) -> str:
    if _is_tuned(result):
        return "at its tuned threshold"
    if (used := _threshold(result)) is None:
        return "by its own answers"
    return f"at a threshold of {round(used, 10) + 0:,.10g}".replace(" -", f" {MINUS}")


def _scored_apart(dataset: DatasetResult, result: ModelResult) -> str:
    """A sentence, after a space, if the primary metric has a threshold that is not the model's."""
    if dataset.metrics[dataset.primary_metric].builtin in _PICK_THRESHOLD:
        return " Its score is for a threshold that the metric picks."
    scored, used = benefit.thresholds(dataset).get(dataset.primary_metric), _threshold(result)
    if scored is None or (used is not None and math.isclose(scored, used)):
        return ""
    return f" Its score is for a threshold of {scored:g}, which it is not set to use."


def threshold_may_help(result: ModelResult) -> bool:
    """Whether a model of two classes clearly ranks rows, by scores with an untuned threshold."""
    curves = result.curves
    counts = curves.thresholds.counts if curves and curves.thresholds else None
    if not curves or not counts or _threshold(result) is None:
        return False
    # The standard error of the AUC of a random ranking (Mann and Whitney, 1947).
    error = math.sqrt((1 / counts.positives + 1 / counts.negatives) / 12)
    return curves.classes[0].roc_auc >= max(_USEFUL_AUC, 0.5 + _CLEAR_ERRORS * error)


def _of_classes(dataset: DatasetResult, tally: Tally, subject: str) -> str:
    right, found, share = tally.right, tally.found, tally.share
    if right is None:
        return ""
    weakest = [(share, found)] if found and share and right.value - found.value >= 0.01 else []
    whole = whole_for([(1, right), *weakest])
    text = (
        f"Of every {_rows(dataset, whole)}, {_lower(subject)} gets {_counted(right, whole)} right"
    )
    for share, found in weakest:
        rows, title = round(whole * share), dataset.class_title(tally.label or "")
        text += f", among them {_counted(found, rows)} of the {rows:,} “{title}”, its weakest class"
    return f"{text}."


def _lower(subject: str) -> str:
    return "it" if subject == "It" else subject
