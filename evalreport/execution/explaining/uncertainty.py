"""The standard errors of a linear fit's terms, from its training rows."""

from collections.abc import Mapping

import numpy as np

from evalreport.core.errors import Refused, describe_error
from evalreport.data.columns import Columns
from evalreport.data.dataset import Dataset
from evalreport.execution.explaining.coefficients import probe
from evalreport.execution.explaining.plain_fit import PlainFit
from evalreport.execution.explaining.terms import reference_class, terms_of
from evalreport.execution.fits import Equation, Fit, Uncertainty
from evalreport.learners.learner import Predictor
from evalreport.metrics.prediction import Array
from evalreport.results.base import NoInterval, Unit
from evalreport.stats import sandwich
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.stats.glm import Observations

# The cost grows with the square of this: encoded columns, times the classes but one.
MOST_COEFFICIENTS = 200
# Rows near in time are correlated, so the training times are cut into this many units.
STRETCHES = 10
_FEWEST_UNITS = 3


def measure_uncertainty(
    fit: Fit, predictor: Predictor, dataset: Dataset, equation: Equation
) -> Uncertainty | None:
    """The uncertainty of a fit's `equation`, if the fit asks for it, or the reason for none."""
    if fit.references is None or equation.reason:
        return None
    try:
        return _uncertainty(fit, predictor, dataset, equation, fit.references)
    except Refused as refusal:
        return Uncertainty(str(refusal))
    except MemoryError:
        return Uncertainty("They did not fit in memory.")
    except Exception as error:
        return Uncertainty(f"Computing them raised {describe_error(error)}")


def _uncertainty(
    fit: Fit,
    predictor: Predictor,
    dataset: Dataset,
    equation: Equation,
    references: Mapping[str, int],
) -> Uncertainty:
    if not fit.learner.trains:
        raise Refused("They need the rows that it was fitted on, and it was fitted elsewhere.")
    plain = PlainFit.of(predictor)
    if equation.scale == "score":
        raise Refused("It fits each class against the rest, and is no multinomial model.")
    size = plain.width * max(len(dataset.task.classes) - 1, 1)
    if size > MOST_COEFFICIENTS:
        raise Refused(f"It has {size:,} coefficients, and the limit is {MOST_COEFFICIENTS}.")
    rows, weights = _weighted_rows(fit, plain, dataset)
    x = plain.matrix({name: dataset.columns[name].take(rows) for name in fit.learner.features})
    # On one scale, columns can be told to be collinear whatever their units.
    varies = np.ptp(x, axis=0) > 0
    centre = np.where(varies, x.mean(axis=0), x[0]) * plain.has_intercept
    spread = np.sqrt(((x - centre) ** 2).mean(axis=0))

    def standardised(matrix: Array) -> Array:
        scaled = (matrix - centre) / np.where(spread > 0, spread, 1)
        return np.column_stack([np.full(len(matrix), float(plain.has_intercept)), scaled])

    def encode(columns: Columns) -> Array:
        return standardised(plain.matrix(columns))

    # Read as an equation with an output for each encoded column, a term is its own contrast.
    terms = terms_of(probe(fit, dataset, encode)[0], dataset, references)
    contrasts = np.nan_to_num([*terms.values()])
    against, y = reference_class(dataset, equation.scale), dataset.y[rows, None]
    if against is not None:
        y = y == np.delete(np.arange(len(dataset.task.classes)), against)
    unit, units = _units(dataset, rows)
    observed = Observations(plain.family, standardised(x), y.astype(float), weights)
    estimated = sandwich.estimate(observed, contrasts, units)
    if estimated is None:
        raise Refused("The likelihood has no maximum that could be found.")
    if (spare := len(rows) - estimated.rank) < FEWEST_ROWS:
        raise Refused(f"{len(rows):,} rows are too few for {size:,} coefficients.")
    if estimated.is_exact:
        raise Refused("The columns give the target exactly.")
    return Uncertainty(
        unit=unit,
        units=len(np.unique(units)),
        unpenalised=estimated.estimates.tolist(),
        errors=estimated.errors.tolist(),
        freedom=np.minimum(estimated.units - 1, spare).tolist(),
        obstacles=_obstacles(estimated, contrasts),
    )


def _weighted_rows(fit: Fit, plain: PlainFit, dataset: Dataset) -> tuple[Array, Array]:
    """The training rows that have any weight in the fit, with that weight."""
    rows = fit.split.train
    weights = np.ones(len(rows))
    if fit.learner.fits_with_weights:
        weights = dataset.truth.relative_weights[rows]
    weights = weights * plain.class_weights(dataset.y[rows], weights)
    return rows[weights > 0], weights[weights > 0]


def _units(dataset: Dataset, rows: Array) -> tuple[Unit, Array]:
    """What counts as independent, and the code of each row's unit."""
    if dataset.groups is not None and not (dataset.groups_are_copies and dataset.timeline):
        return "copies" if dataset.groups_are_copies else "group", dataset.groups.values[rows]
    if dataset.times is None:
        return "row", rows
    distinct, rank = np.unique(dataset.times[rows], return_inverse=True)
    return "time", rank * STRETCHES // len(distinct)


def _obstacles(estimated: sandwich.Contrasts, contrasts: Array) -> list[list[NoInterval | None]]:
    """Why each term has no interval for each output, or None. Later causes override."""
    # Rounded, since five equal rows come to a hair under five.
    rows, units = estimated.rows.round(6), estimated.units.round(6)
    obstacles = np.full(rows.shape, None)
    obstacles[(rows < FEWEST_ROWS) | (units < _FEWEST_UNITS)] = "few"
    obstacles[estimated.separated] = "separated"
    obstacles[estimated.collinear] = "collinear"
    obstacles[~contrasts.any(axis=1)] = "fixed"
    return [list(of_term) for of_term in obstacles]
