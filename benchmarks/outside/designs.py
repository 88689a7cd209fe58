"""The benchmark's populations that are formulas, and the learners that are fitted to them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import special
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from evalreport.metrics.prediction import Array

# Draws so many rows: their features, and the target's mean or its chance of being 1.
Draw = Callable[[np.random.Generator, int], tuple[Array, Array]]


def _bates(features: int, link: Callable[[Array], Array] = np.asarray) -> Draw:
    def draw(rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
        x = rng.normal(size=(rows, features))
        return x, link(x[:, :5].sum(axis=1))

    return draw


def _friedman(rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
    x = rng.random((rows, 10))
    a, b, c, d, e = x.T[:5]
    return x, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def _chen(rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
    latents = rng.random((rows, 6))
    a, b, c = latents.T[:3]
    noise = (0.01 + 0.5 * np.arange(10) / 9) * rng.normal(0.3, size=(rows, 6, 10))
    x = (latents[:, :, None] + noise).reshape(rows, -1)
    return x, 0.25 * np.exp(4 * a) + 4 * special.expit(20 * (b - 0.5)) + 3 * c


@dataclass(frozen=True)
class Population:
    """A regression with normal `noise` of this standard deviation or, with none, two classes.

    `twins` are two columns that play the same part, so that losing either costs the same.
    """

    draw: Draw
    noise: float | None
    twins: tuple[int, int] = (0, 1)

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
        x, mean = self.draw(rng, rows)
        if self.noise is None:
            return x, (rng.random(rows) < mean).astype(int)
        return x, mean + rng.normal(0, self.noise, rows)

    def error(self, mean: Array, predicted: Array) -> float:
        """The expected squared or 0–1 loss of predictions, for rows whose target has this mean."""
        if self.noise is None:
            return float(np.abs(mean - predicted).mean())
        return float(((mean - predicted) ** 2).mean() + self.noise**2)


POPULATIONS = {
    "bates_regr_20": Population(_bates(20), 1),
    "bates_regr_100": Population(_bates(100), 1),
    "bates_classif_20": Population(_bates(20, special.expit), None),
    "bates_classif_100": Population(_bates(100, special.expit), None),
    "friedman1": Population(_friedman, 1),
    "chen_10": Population(_chen, 0.2, twins=(30, 40)),
}
# Least squares cannot be fitted to 100 features on 80 rows.
DESIGNS = [
    (name, rows) for name in POPULATIONS for rows in (100, 500) if rows > 100 or "100" not in name
]
SIMPLE, ENSEMBLES = ("linear", "lasso", "tree"), ("forest", "booster")
TIES = (("forest", "forest, another seed"), ("linear less one twin", "linear less the other"))
MODELS = (*SIMPLE, *ENSEMBLES, TIES[0][1], *TIES[1])


def fit(
    model: str, population: Population, x: Array, y: Array, rng: np.random.Generator
) -> Callable[[Array], Array]:
    """Fits one of `MODELS`, and returns its function from features to predictions."""
    kept = np.arange(x.shape[1])
    if model in TIES[1]:
        kept = np.delete(kept, population.twins[TIES[1].index(model)])
    learner = model.replace(",", "").split()[0]
    estimator = _estimator(learner, population.noise is None, int(rng.integers(2**31)))
    estimator.fit(x[:, kept], y)
    return lambda new: estimator.predict(new[:, kept])


def _estimator(learner: str, classifies: bool, seed: int) -> Any:
    if learner == "linear":
        return LogisticRegression(solver="newton-cholesky") if classifies else LinearRegression()
    if learner == "lasso":
        if classifies:
            return LogisticRegression(C=0.3, l1_ratio=1, solver="liblinear", random_state=seed)
        return Lasso(0.05)
    if learner == "tree":
        tree = DecisionTreeClassifier if classifies else DecisionTreeRegressor
        return tree(min_samples_leaf=7, random_state=seed)
    if learner == "forest":
        forest = RandomForestClassifier if classifies else RandomForestRegressor
        return forest(21, max_features="sqrt", min_samples_leaf=3, random_state=seed)
    booster = LGBMClassifier if classifies else LGBMRegressor
    size = {"n_estimators": 50, "num_leaves": 8, "min_child_samples": 5, "max_bin": 63}
    return booster(learning_rate=0.15, n_jobs=1, verbose=-1, random_state=seed, **size)
