"""A linear model's coefficients, by original column and in that column's own units.

`coef_` refers to scaled and encoded columns. So the coefficients are measured on the whole
pipeline, by changing one feature at a time, and kept only if they reproduce its scores on real
rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from evalreport.core.errors import Refused, describe_error
from evalreport.data.columns import Column, Columns
from evalreport.data.dataset import Dataset
from evalreport.execution.explaining.dependence import known_rows, levels, sample
from evalreport.execution.fits import Equation, Fit
from evalreport.learners.calendar import Calendar
from evalreport.learners.encoding import ColumnSteps, Encoding
from evalreport.learners.learner import Predictor
from evalreport.learners.nesting import nested_in
from evalreport.learners.training import Features
from evalreport.metrics.prediction import Array
from evalreport.results.base import CoefficientScale

_VERIFIED_ROWS = 1_000
_ROWS_AT_ONCE = 1_000
# Relative to the scores' size: the largest error allowed, and the change that counts as zero.
_TOLERANCE, _ROUNDING = 1e-4, 1e-12

# Maps rows to linear scores, with a column for each class or one for a numeric target.
Scorer = Callable[[Columns], Array]


def read_equation(fit: Fit, predictor: Predictor, dataset: Dataset) -> Equation:
    """Returns a linear model's equation. On an error, returns one that holds only the reason."""
    try:
        return _equation(fit, predictor, dataset)
    except Refused as refusal:
        return Equation(str(refusal))
    except MemoryError:
        return Equation("The rows with changed values did not fit in memory.")
    except Exception as error:
        return Equation(f"On rows with a changed value: {describe_error(error)}")


def _equation(fit: Fit, predictor: Predictor, dataset: Dataset) -> Equation:
    linear = _innermost(predictor.estimator)
    if not hasattr(linear, "coef_"):
        raise Refused(f"{type(linear).__name__} has none.")
    _check_steps(predictor)
    real = _verified(fit, dataset)
    classes = len(dataset.task.classes)
    scale, score = (
        _of_classifier(predictor, real, classes) if classes else _of_regressor(predictor, linear)
    )
    equation, is_linear = probe(fit, dataset, score)
    if not is_linear:
        raise Refused(
            "Its steps bend or combine the columns, as splines, logarithms and polynomial features "
            "do, so a column's effect is no single number."
        )
    return replace(equation, scale=scale, penalised=_is_penalised(linear))


def _verified(fit: Fit, dataset: Dataset) -> Columns:
    """The real rows whose scores an equation must reproduce."""
    rows = sample(known_rows(fit, dataset), _VERIFIED_ROWS, fit.learner.seed)
    return {name: dataset.columns[name].take(rows) for name in fit.learner.features}


def probe(fit: Fit, dataset: Dataset, score: Scorer) -> tuple[Equation, bool]:
    """The equation of `score`, from changing one feature at a time, and whether it holds."""
    known, real = known_rows(fit, dataset), _verified(fit, dataset)
    whole = {name: dataset.columns[name] for name in real}
    tried = {name: _values(column, known, real[name].values) for name, column in whole.items()}
    origin, changes = _changes(score, whole, tried)

    actual = score(real) - origin
    intercept, terms, rebuilt = origin.copy(), {}, np.zeros(actual.shape)
    for name, column in whole.items():
        values, change, given = tried[name], changes[name], real[name].values
        if column.categories is None:
            median, least, most = values[:3]
            unknown = np.full(len(origin), np.nan)
            slope = (change[2] - change[1]) / (most - least) if most > least else unknown
            missing = change[3] if len(values) > 3 else unknown
            terms[name] = [slope.tolist(), missing.tolist()]
            intercept -= np.nan_to_num(slope * median)
            added = np.where(np.isnan(given)[:, None], missing, np.outer(given - median, slope))
            rebuilt += np.nan_to_num(added)
        else:
            by_code = dict(zip(values.tolist(), change.tolist(), strict=True))
            terms[name] = [by_code.get(code, [np.nan] * len(origin)) for code in levels(column)]
            added = np.array([by_code[code] for code in given.tolist()])
            rebuilt += added
            # With no category to name as the reference, the intercept is for their mean.
            intercept += 0 if terms[name] else added.mean(axis=0)
    slack = _TOLERANCE * np.median(np.abs(actual)) + _ROUNDING * np.abs(origin).max()
    holds = np.allclose(rebuilt, actual, rtol=_TOLERANCE, atol=slack)
    return Equation(intercept=intercept.tolist(), terms=terms), holds


def _innermost(estimator: Any) -> Any:
    """The fitted estimator at the end of any pipelines, searches and other wrappers of one."""
    if steps := getattr(estimator, "steps", None):
        return _innermost(steps[-1][1])
    for name in ("best_estimator_", "regressor_", "estimator_"):
        if (inner := getattr(estimator, name, None)) is not None:
            # An ensemble's `estimator_` is only the unfitted template of its members.
            return estimator if hasattr(estimator, "estimators_") else _innermost(inner)
    return estimator


def fitted_steps(predictor: Predictor) -> Iterator[Any]:
    """The fitted transformers before a predictor's estimator."""
    features: object = predictor.features
    while isinstance(features, Features):
        if isinstance(features.step, Encoding):
            for block in features.step.blocks:
                yield from block.fitted if isinstance(block, ColumnSteps) else ()
        elif features.step is not None:
            yield features.step
        features = features.parent


def _check_steps(predictor: Predictor) -> None:
    """Raises `Refused` if a step (text vectorizer, calendar, PCA) replaces the original columns."""
    steps = predictor.estimator, *fitted_steps(predictor)
    for step, *_ in (inner for outer in steps for inner in nested_in(outer)):
        name, module = type(step).__name__, type(step).__module__
        if module.startswith("sklearn.feature_extraction.text"):
            raise Refused(f"{name} makes many columns of a text, so they belong to its words.")
        if isinstance(step, Calendar):
            raise Refused("A calendar makes many columns of a date, so they belong to those.")
        if module.startswith("sklearn.decomposition"):
            raise Refused(f"{name} mixes the columns, so they belong to its components.")


def _of_regressor(predictor: Predictor, linear: Any) -> tuple[CoefficientScale, Scorer]:
    """A regressor's scale and scorer: its prediction, or the log of that for a log link."""

    def predict(columns: Columns) -> Array:
        return predictor.values(predictor.features.apply(columns))[:, None]

    link = getattr(linear, "link", None)
    if (
        type(linear).__name__ in ("PoissonRegressor", "GammaRegressor")
        or link == "log"
        or (link == "auto" and linear.power > 0)
    ):
        return "log_target", lambda columns: np.log(predict(columns))
    return "target", predict


def _of_classifier(
    predictor: Predictor, real: Columns, classes: int
) -> tuple[CoefficientScale, Scorer]:
    """A classifier's scale and scorer. The scale is log odds if softmax gives its probabilities."""
    estimator = predictor.estimator
    if not hasattr(estimator, "decision_function"):
        raise Refused(f"{type(estimator).__name__} has no decision function to read them from.")
    learnt = predictor.coding.decode(np.asarray(estimator.classes_))
    if sorted(learnt) != list(range(classes)):
        raise Refused("A fit did not learn exactly the dataset's classes.")
    if classes > 2 and hasattr(_innermost(estimator), "support_vectors_"):
        raise Refused("It votes between pairs of classes, so no class has an equation of its own.")

    def score(columns: Columns) -> Array:
        decided = predictor.decisions(predictor.features.apply(columns))
        if decided.shape[1] == 1:
            decided = np.column_stack([np.zeros(len(decided)), decided])
        return decided[:, np.argsort(learnt)]

    given = predictor.predict(predictor.features.apply(real), "probabilities").probabilities
    logistic = given is not None and np.allclose(softmax(score(real), axis=1), given, 0, 1e-6)
    return "log_odds" if logistic else "score", score


def _values(column: Column, known: Array, verified: Array) -> Array:
    """The values to try for a column. The first is its reference while other columns vary.

    For numbers: the median, minimum and maximum, and NaN if any of the `known` rows is missing.
    """
    values = column.values[known]
    if column.categories is not None:
        return np.union1d(np.intersect1d(levels(column), values), verified)
    present = values[~np.isnan(values)]
    if not len(present):
        return np.full(3, np.nan)
    missing = [np.nan] if len(present) < len(values) else []
    return np.array([np.median(present), present.min(), present.max(), *missing])


def _changes(
    score: Scorer, whole: Columns, tried: dict[str, Array]
) -> tuple[Array, dict[str, Array]]:
    """Returns the score of the reference row, and its change for each tried value of a column."""
    owners = np.repeat(range(len(tried)), [len(values) for values in tried.values()])
    values, parts = np.concatenate([*tried.values()]), []
    for start in range(0, len(owners), _ROWS_AT_ONCE):
        part, columns = slice(start, start + _ROWS_AT_ONCE), {}
        for index, (name, column) in enumerate(whole.items()):
            cells = np.where(owners[part] == index, values[part], tried[name][0])
            columns[name] = column.changed(
                np.zeros(len(cells), int), cells.astype(column.values.dtype)
            )
        parts.append(score(columns))
    scores = np.concatenate(parts)
    changes = scores - scores[0]
    changes[np.abs(changes) <= _ROUNDING * np.abs(scores[0]).max()] = 0
    return scores[0], {name: changes[owners == index] for index, name in enumerate(tried)}


def _is_penalised(linear: Any) -> bool:
    if getattr(linear, "penalty", "") is None:
        return False
    strengths = (getattr(linear, name, None) for name in ("alpha", "alpha_", "C", "C_"))
    return any(0 < np.max(strength) < np.inf for strength in strengths if strength is not None)
