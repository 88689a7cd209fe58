"""One simulated study of a design: all the fits, which no rule for an interval can change."""

import warnings
import zlib
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import RepeatedKFold
from threadpoolctl import threadpool_limits

from benchmarks.outside import published
from benchmarks.outside.designs import MODELS, POPULATIONS, fit
from evalreport.metrics.prediction import Array

FOLDS, REPEATS = 5, 3
_FRESH_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Study:
    """A sample's targets and test folds, with what each model of `MODELS` made of them.

    `predictions` go by model and split. `fold_errors` and `shipped_errors` are the true errors of
    the first split's fit and of a fit on all rows. `refitted` has the published methods that need
    fits of their own, for least squares.
    """

    y: Array
    tests: list[Array]
    predictions: list[list[Array]]
    fold_errors: Array
    shipped_errors: Array
    refitted: dict[str, published.Estimate]


def run(name: str, rows: int, seed: int, number: int) -> Study:
    population = POPULATIONS[name]
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), rows, number])
    x, y = population.sample(rng, rows)
    fresh, mean = population.draw(rng, _FRESH_ROWS)
    folds = RepeatedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=rng.integers(2**31))
    splits, predictions, errors = list(folds.split(y)), [], []
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for model in MODELS:
            fits = [fit(model, population, x[train], y[train], rng) for train, _ in splits]
            predictions.append([f(x[test]) for f, (_, test) in zip(fits, splits, strict=True)])
            shipped = fit(model, population, x, y, rng)
            errors.append([population.error(mean, f(fresh)) for f in (fits[0], shipped)])
        # These train on as little as two fifths of the rows, which must outnumber the features.
        can_refit = population.noise is not None and 2 * rows > 5 * x.shape[1] + 50
        methods = published.REFITTING if can_refit else {}
        refitted = {title: method(x, y, rng) for title, method in methods.items()}
    return Study(y, [test for _, test in splits], predictions, *np.transpose(errors), refitted)
