"""The plan: which fits a model needs, first to tune and then to be scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalreport.engine.experiment import Experiment, Model
from evalreport.engine.fits import Fit
from evalreport.study.recipes import Recipe


def tuning_fits(model: Model) -> list[list[list[Fit]]]:
    """By outer split, then candidate, then inner split."""
    if (tuning := model.tuning) is None:
        return []
    recipes = [model.recipe.tuned(candidate) for candidate in tuning.candidates]
    needs = tuning.metric.needs
    return [
        [[Fit(recipe, split, needs, on_train=False) for split in inner] for recipe in recipes]
        for inner in tuning.inner
    ]


@dataclass(frozen=True)
class ScoringFits:
    """`outer` has a fit for each outer split; `curve` has the first repeat's, at each size."""

    outer: list[Fit]
    curve: list[list[Fit]]


def scoring_fits(experiment: Experiment, recipes: Sequence[Recipe]) -> ScoringFits:
    """`recipes` has each outer split's winner."""
    outer = [Fit(recipe, split) for recipe, split in zip(recipes, experiment.outer, strict=True)]
    if experiment.evaluation.importance and recipes[0].features:
        first = experiment.splits.folds
        outer[:first] = [replace(fit, importance=experiment.primary) for fit in outer[:first]]
    needs = experiment.metrics[0].needs
    curve = [
        [
            # A curve's full size is the outer fit itself.
            whole if split.hash == whole.split.hash else Fit(whole.recipe, split, needs)
            for split, whole in zip(point, outer, strict=False)
        ]
        for point in experiment.curve
    ]
    return ScoringFits(outer, curve)


def count_fits(experiment: Experiment) -> int:
    """How many fits the plan has, if no model fails."""
    partial = sum(
        len(split.train) < len(whole.train)
        for point in experiment.curve
        for split, whole in zip(point, experiment.outer, strict=False)
    )
    tunings = [model.tuning for model in experiment.models.values() if model.tuning]
    tuning = sum(len(t.candidates) * sum(map(len, t.inner)) for t in tunings)
    return tuning + len(experiment.models) * (len(experiment.outer) + partial)
