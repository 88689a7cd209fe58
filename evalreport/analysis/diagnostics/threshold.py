"""The threshold that a model used, and the note on it for its card."""

from typing import Literal

import numpy as np

from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.phases import Run
from evalreport.results.models import Threshold
from evalreport.results.rounding import number


def summarise_threshold(experiment: Experiment, model: Model, run: Run) -> Threshold | None:
    if not model.has_threshold:
        return None
    chances = run.outer.test[0].probabilities is not None
    scale: Literal["probability", "score"] = "probability" if chances else "score"
    chosen = [winner.threshold or 0.0 for winner in run.winners]
    if not (model.tuning and model.tuning.threshold_metric):
        return Threshold(scale=scale, value=chosen[0])
    final = chosen.pop() if experiment.refit else None
    return Threshold(
        scale=scale,
        value=float(np.median(chosen)),
        metric=model.tuning.threshold_metric.name,
        chosen=chosen,
        final_test=final,
    )


def threshold_note(experiment: Experiment, model: Model, threshold: Threshold) -> str:
    scale = "probability" if threshold.scale == "probability" else "decision score"
    text = f"It predicts “{experiment.dataset.task.positive_title}” from a {scale} of "
    if not (model.tuning and model.tuning.threshold_metric):
        return f"{text}{threshold.value:g}, which the study sets."
    text += (
        f"{number(threshold.value)}, tuned for {model.tuning.threshold_metric.title} on "
        f"{experiment.splitter.describe_inner(model.tuning.folds)}, with no test row."
    )
    if len(chosen := threshold.chosen) > 1:
        ends = f"{number(min(chosen))} to {number(max(chosen))}"
        text += f" That is the median: each split chose its own, from {ends}."
    if threshold.final_test is not None:
        later = "final test" if experiment.final else "external sets"
        text += f" The {later} used {number(threshold.final_test)}."
    return text
