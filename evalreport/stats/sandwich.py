"""Standard errors of a regression's coefficients, from each independent unit's influence on them.

A unit's influence is how far one Newton step moves the coefficients without it. The sum of their
squares is the sandwich covariance: HC3 for rows (MacKinnon and White, 1985), and CR3 for groups
(Bell and McCaffrey, 2002). The degrees of freedom are one less than the effective number of units
that inform a coefficient (Carter, Schnepel and Steigerwald, 2017).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.glm import BATCH_CELLS, Observations, Solution, solve, whitener
from evalreport.stats.weights import effective_size

_Array = NDArray[Any]
# A contrast lies along some directions if they hold this share of its squared length.
_ALONG = 1e-8
# Residuals this small beside the target are rounding error.
_EXACT = 1e-11


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Weighted sums of a regression's coefficients. Each array is contrasts by outputs.

    `rows` and `units` are the effective numbers that inform each, and `units` is 1 where it cannot
    be estimated without some unit. The numbers of a `collinear` or `separated` one mean nothing.
    """

    estimates: _Array
    errors: _Array
    rows: _Array
    units: _Array
    collinear: _Array
    separated: _Array
    # How many independent columns the regression has.
    rank: int
    # Whether a numeric target is fitted without error.
    is_exact: bool


def estimate(observed: Observations, contrasts: _Array, units: _Array) -> Contrasts | None:
    """Fits a regression, and estimates each row of `contrasts` for each output.

    `units` has a code for each row. Weights must be positive. Returns None if the fit fails.
    """
    x, weights = observed.x, observed.weights / observed.weights.sum()
    white, null = whitener((x.T * weights) @ x)
    observed = replace(observed, x=x @ white, weights=weights)
    solution = solve(observed)
    if solution is None:
        return None
    outputs = observed.y.shape[1]
    stacked = np.kron(np.eye(outputs), contrasts @ white)
    whitened = stacked @ solution.whitener
    variance, alone, shares, squares = np.zeros((4, len(stacked)))
    for batch in _units(observed, solution, whitened, units):
        is_whole = batch.leverages > 1 - _ALONG
        gain = 1 / np.where(is_whole, np.inf, 1 - batch.leverages) - 1
        along = np.einsum("ukp,up->uk", batch.directions, batch.scores)
        influences = batch.scores + np.einsum("ukp,uk->up", batch.directions, gain * along)
        variance += ((influences @ whitened.T) ** 2).sum(axis=0)
        alone += ((batch.directions[is_whole] @ whitened.T) ** 2).sum(axis=0)
        shares += batch.shares.sum(axis=0)
        squares += (batch.shares**2).sum(axis=0)
    row_squares = sum(
        (_shares(part, part.roots(solution.coefficients) @ solution.whitener, whitened) ** 2).sum(0)
        for part in observed.batches(len(stacked))
    )
    needs_one = alone > _ALONG * (whitened**2).sum(axis=1)
    missed = np.abs(observed.residuals(solution.coefficients)).max()

    def by_output(values: _Array) -> _Array:
        return values.reshape(outputs, -1).T

    return Contrasts(
        estimates=by_output(stacked @ solution.coefficients),
        errors=by_output(np.sqrt(variance)),
        rows=by_output(effective_size(shares, row_squares)),
        units=by_output(np.where(needs_one, 1, effective_size(shares, squares))),
        collinear=by_output(np.tile(_lies_along(contrasts, null), outputs)),
        separated=by_output(_lies_along(stacked, solution.unbounded)),
        rank=white.shape[1],
        is_exact=observed.family != "logistic" and missed <= _EXACT * np.abs(observed.y).max(),
    )


def _lies_along(contrasts: _Array, basis: _Array) -> _Array:
    return np.asarray(((contrasts @ basis) ** 2).sum(axis=1) > _ALONG * (contrasts**2).sum(axis=1))


class _UnitBatch(NamedTuple):
    """Some units, in coordinates where the information of all rows is the identity.

    `leverages` and `directions` are the eigenvalues and eigenvectors of each unit's information.
    `shares` is what each adds to each contrast's variance, if the model is right.
    """

    scores: _Array
    leverages: _Array
    directions: _Array
    shares: _Array


def _units(
    observed: Observations, solution: Solution, contrasts: _Array, codes: _Array
) -> Iterator[_UnitBatch]:
    """All units, with small ones of equal size together, so that the cost is linear in the rows."""
    order, sizes = np.argsort(codes, kind="stable"), np.unique(codes, return_counts=True)[1]
    starts, outputs = sizes.cumsum() - sizes, observed.y.shape[1]
    width = max(len(solution.coefficients), len(contrasts))
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        if size * outputs > width:
            yield from (_large(observed.take(rows), solution, contrasts) for rows in members)
            continue
        step = max(BATCH_CELLS // (size * outputs * width), 1)
        for rows in np.split(members, range(step, len(members), step)):
            yield _small(observed.take(rows.ravel()), len(rows), solution, contrasts)


def _small(rows: Observations, units: int, solution: Solution, contrasts: _Array) -> _UnitBatch:
    """Several units of equal size, whose `rows` follow one another."""
    roots = rows.roots(solution.coefficients) @ solution.whitener
    stacked = roots.reshape(units, len(roots) // units * roots.shape[1], roots.shape[2])
    if stacked.shape[1] == 1:
        lengths = np.linalg.norm(stacked, axis=2)
        directions = stacked / np.where(lengths > 0, lengths, 1)[..., None]
    else:
        _, lengths, directions = np.linalg.svd(stacked, full_matrices=False)
    scores = rows.scores(solution.coefficients).reshape(units, -1, len(solution.coefficients))
    shares = _shares(rows, roots, contrasts).reshape(units, -1, len(contrasts))
    return _UnitBatch(
        scores.sum(axis=1) @ solution.whitener, lengths**2, directions, shares.sum(axis=1)
    )


def _large(rows: Observations, solution: Solution, contrasts: _Array) -> _UnitBatch:
    """One unit of any size."""
    coefficients, white = solution.coefficients, solution.whitener
    scores, shares = np.zeros(len(coefficients)), np.zeros(len(contrasts))
    for batch in rows.batches(len(contrasts)):
        scores += batch.scores(coefficients).sum(axis=0)
        shares += _shares(batch, batch.roots(coefficients) @ white, contrasts).sum(axis=0)
    leverages, directions = np.linalg.eigh(white.T @ rows.information(coefficients) @ white)
    return _UnitBatch((scores @ white)[None], leverages[None], directions.T[None], shares[None])


def _shares(rows: Observations, roots: _Array, contrasts: _Array) -> _Array:
    """What each row adds to each contrast's variance. A sampling weight counts twice in that."""
    return np.asarray(((roots @ contrasts.T) ** 2).sum(axis=1) * rows.weights[:, None])
