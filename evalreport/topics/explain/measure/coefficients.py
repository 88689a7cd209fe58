"""A linear model's coefficients: those of one fit with their intervals, and those over splits."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy import special

from evalreport.core.errors import Refused
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.explaining.dependence import known_rows, levels
from evalreport.execution.explaining.plain_fit import check_searched
from evalreport.execution.explaining.terms import TermKey, reference_class, terms_of
from evalreport.execution.fits import Equation, Uncertainty
from evalreport.execution.phases import Fits, Run
from evalreport.metrics.prediction import Array
from evalreport.results.explain import ClassTerms, Coefficients, Term
from evalreport.stats.disclosure import FEWEST_ROWS, is_aggregate
from evalreport.topics.explain.measure.fits import count_levels, outputs, why_none

# A penalty may move a coefficient by this many standard errors. Past that, an interval for the
# coefficient would say little about the fit.
MOST_SHRINKAGE = 1.0
_SHRUNK = (
    "The penalty shrinks some of them too far for an interval to mean much. For intervals, use {}."
)
_UNPENALISED = {
    "target": "LinearRegression",
    "log_odds": "LogisticRegression with C = inf",
    "log_target": "alpha = 0",
}
_UNSETTLED = 'The fit stopped short of its optimum. Put "StandardScaler" in steps, or lower tol.'
# Fields of `Term`, by term and output.
_Fields = dict[tuple[TermKey, int], dict[str, Any]]


def coefficients(experiment: Experiment, model: Model, run: Run) -> Coefficients | None:
    """A linear model's coefficients, or None unless the study asks for them."""
    fits = [result.equation for result in run.outer.results if result.equation]
    if not fits:
        return None
    if reason := why_none(fits):
        return Coefficients(reason=reason)
    dataset, splits = experiment.dataset, len(experiment.splits.splits)
    against = reference_class(dataset, fits[0].scale)
    by_fit = [_terms(experiment, fit, against) for fit in fits]
    values = {key: np.array([terms[key] for terms in by_fit]) for key in by_fit[0]}
    values = {key: value for key, value in values.items() if _is_public(dataset, key, value)}
    imputed = [key for key in values if key.kind == "missing" and _is_nil(values[key])]
    listed = [key for key in values if key not in imputed]
    of_fit, of_terms = _stated(experiment, model, run.stated, fits[0], listed)
    equations = [
        ClassTerms(
            label=label,
            terms=[
                Term(
                    **_names(dataset, key),
                    **_over_splits(values[key][:splits, output]),
                    **of_terms.get((key, output), {}),
                )
                for key in listed
            ],
        )
        for output, label in outputs(dataset)
        if output != against
    ]
    return Coefficients(
        scale=fits[0].scale,
        equations=equations,
        against=None if against is None else dataset.task.labels[against],
        splits=splits,
        penalised=any(fit.penalised for fit in fits),
        imputed=[key.column or "" for key in imputed],
        abridged=[name for name in fits[0].terms if _is_abridged(dataset, name, values)],
    ).with_fields(of_fit)


def _terms(experiment: Experiment, fit: Equation, against: int | None) -> dict[TermKey, Array]:
    """Each term's value for each class, relative to the class `against`."""
    terms = terms_of(fit, experiment.dataset, experiment.references)
    return {key: value - (0 if against is None else value[against]) for key, value in terms.items()}


def _stated(
    experiment: Experiment, model: Model, stated: Fits, first: Equation, listed: Collection[TermKey]
) -> tuple[dict[str, Any], _Fields]:
    """The fields of `Coefficients` and of its terms that describe the one stated fit."""
    result = None if stated.error else stated.results[0]
    if result is None or result.equation is None or why_none([first, result.equation]):
        cause = stated.error or "Its model is not of the kind that the splits chose."
        return {"no_intervals": f"A fit on all training rows gave no equation. {cause}"}, {}
    dataset, fit, equation = experiment.dataset, stated.fits[0], result.equation
    rows = known_rows(fit, dataset)
    rows = rows[dataset.truth.relative_weights[rows] > 0]
    against = reference_class(dataset, equation.scale)
    estimates = _terms(experiment, equation, against)
    shown = [key for key in listed if _has_rows(experiment, key, rows, equation.terms)]
    of_fit: dict[str, Any] = {
        "rows": len(fit.split.train) if fit.learner.trains else None,
        "penalised": equation.penalised,
    }
    names = ("estimate", "refit") if experiment.refit else ("estimate",)
    of_terms: _Fields = {
        (key, output): dict.fromkeys(names, estimate)
        for key in shown
        for output, estimate in enumerate(estimates[key])
    }
    uncertainty = result.uncertainty
    assert uncertainty is not None
    try:
        if uncertainty.reason:
            raise Refused(uncertainty.reason)
        check_searched(_varied(model))
        confidence = experiment.evaluation.confidence
        intervals = _intervals(equation, uncertainty, estimates, shown, against, confidence)
    except Refused as refusal:
        return of_fit | {"no_intervals": str(refusal)}, of_terms
    of_fit |= {"unit": uncertainty.unit, "units": uncertainty.units}
    return of_fit, {place: fields | intervals.get(place, {}) for place, fields in of_terms.items()}


def _varied(model: Model) -> list[str]:
    """The parameters in which a search's candidates differ."""
    keys = dict.fromkeys(key for candidate in model.candidates for key in candidate)
    return [key for key in keys if len({repr(c.get(key)) for c in model.candidates}) > 1]


def _intervals(
    equation: Equation,
    uncertainty: Uncertainty,
    estimates: Mapping[TermKey, Array],
    shown: Collection[TermKey],
    against: int | None,
    confidence: float,
) -> _Fields:
    """Each term's interval or obstacle. Raises `Refused` if the fit is far from unpenalised.

    A penalty biases an estimate. Its interval reaches further on one side by that bias, so it holds
    at least as often as the unpenalised fit's.
    """
    intervals: _Fields = {}
    wanted = set(shown)
    for term, (key, by_output) in enumerate(estimates.items()):
        fitted = [output for output in range(len(by_output)) if output != against]
        for index, output in enumerate(fitted if key in wanted else []):
            if obstacle := uncertainty.obstacles[term][index]:
                intervals[key, output] = {"no_interval": obstacle}
                continue
            low, high = sorted((by_output[output], uncertainty.unpenalised[term][index]))
            error = uncertainty.errors[term][index]
            if high - low > MOST_SHRINKAGE * error:
                shrunk = _SHRUNK.format(_UNPENALISED[equation.scale])
                raise Refused(shrunk if equation.penalised else _UNSETTLED)
            reach = error * special.stdtrit(uncertainty.freedom[term][index], (1 + confidence) / 2)
            intervals[key, output] = {"low": low - reach, "high": high + reach}
    return intervals


def _names(dataset: Dataset, key: TermKey) -> dict[str, Any]:
    names = {"kind": key.kind, "column": key.column}
    if key.kind != "category":
        return names
    categories = dataset.columns[key.column or ""].categories
    category, reference = Column(np.array([key.category, key.reference]), categories).spelt
    return names | {"category": category, "reference": reference}


def _over_splits(values: Array) -> dict[str, Any]:
    learnt = values[~np.isnan(values)]
    if not len(learnt):
        return {}
    spread = learnt.std(ddof=1) if len(learnt) > 1 else None
    ends = {"least": learnt.min(), "most": learnt.max()}
    return {"value": learnt.mean(), "spread": spread, **ends, "splits": len(learnt)}


def _is_nil(values: Array) -> bool:
    return not np.nan_to_num(values).any()


def _is_public(dataset: Dataset, key: TermKey, values: Array) -> bool:
    """Whether a term rests on enough of the dataset's rows. Rare categories have no term."""
    if key.column is None or key.kind == "category":
        return True
    column = dataset.columns[key.column]
    if key.kind == "slope":
        return is_aggregate(column.values)
    has_rows = column.missing.sum() >= FEWEST_ROWS
    return bool(has_rows or _is_nil(values)) and not np.isnan(values).all()


def _has_rows(experiment: Experiment, key: TermKey, rows: Array, names: Collection[str]) -> bool:
    """Whether a term rests on enough of one fit's `rows`. `names` are the fit's features."""

    def has(name: str, code: int | None) -> bool:
        return bool((experiment.dataset.columns[name].values[rows] == code).sum() >= FEWEST_ROWS)

    if key.column is None:
        references = experiment.references.items()
        return all(has(name, code) for name, code in references if name in names)
    if key.kind == "category":
        return has(key.column, key.category) and has(key.column, key.reference)
    values = experiment.dataset.columns[key.column].values[rows]
    return is_aggregate(values) if key.kind == "slope" else np.isnan(values).sum() >= FEWEST_ROWS


def _is_abridged(dataset: Dataset, name: str, listed: Collection[TermKey]) -> bool:
    """Whether some of a column's terms rest on too few rows to be listed, or are too many."""
    column = dataset.columns[name]
    if column.categories is not None:
        return count_levels(column) > len(levels(column))
    if TermKey("slope", name) not in listed:
        return True
    return bool(column.missing.any()) and TermKey("missing", name) not in listed
