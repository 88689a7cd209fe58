"""Quick learners for the simulations, and the line-ups in which they meet."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from scipy import spatial, special
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from benchmarks.worlds import FIRST, TWIN, WEAK
from evalreport.metrics.prediction import Array, Prediction

# The learners predict columns of numbers: a quantity, or one column of 0 and 1 for each class.
Predict = Callable[[Array], Array]
Learner = Callable[[Array, Array, np.random.Generator], Predict]
_NEIGHBOURS = np.array([1, 3, 7, 15, 31])


def ridge(x: Array, y: Array, rng: object = None, alpha: float = 1e-6) -> Predict:
    centre = x.mean(axis=0)
    centred = x - centre
    slopes = np.linalg.solve(centred.T @ centred + alpha * np.eye(x.shape[1]), centred.T @ y)
    return lambda new: (new - centre) @ slopes + y.mean(axis=0)


def lda(x: Array, y: Array, rng: object = None, *, balanced: bool = False) -> Predict:
    counts = y.sum(axis=0)
    means = y.T @ x / counts[:, None]
    within = x - y @ means
    slopes = np.linalg.solve(within.T @ within / len(y), means.T)
    offsets = (0 if balanced else np.log(counts)) - (means.T * slopes).sum(axis=0) / 2
    return lambda new: special.softmax(new @ slopes + offsets, axis=1)


def neighbours(x: Array, y: Array, rng: object = None, k: int = 1) -> Predict:
    def predict(new: Array) -> Array:
        distances = spatial.distance.cdist(new, x, "sqeuclidean")
        return y[np.argpartition(distances, k - 1, axis=1)[:, :k]].mean(axis=1)

    return predict


def tuned_neighbours(x: Array, y: Array, rng: object = None) -> Predict:
    """Nearest neighbours, with k picked by leaving each row out."""
    distances = spatial.distance.cdist(x, x, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    sums = y[distances.argsort(axis=1)[:, : _NEIGHBOURS[-1]]].cumsum(axis=1)
    errors = (sums[:, _NEIGHBOURS - 1] / _NEIGHBOURS[:, None] - y[:, None]) ** 2
    return neighbours(x, y, k=_NEIGHBOURS[errors.sum(axis=(0, 2)).argmin()])


def tuned_ridge(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    """Ridge regression, with its penalty picked on a random third of the rows."""
    held_out = rng.permutation(len(y)) % 3 == 0

    def error(alpha: float) -> float:
        return (
            (ridge(x[~held_out], y[~held_out], alpha=alpha)(x[held_out]) - y[held_out]) ** 2
        ).sum()

    return ridge(x, y, alpha=min((0.1, 10, 100, 1000), key=error))


def tree(x: Array, y: Array, rng: np.random.Generator, depth: int | None = None) -> Predict:
    model = DecisionTreeRegressor(
        max_depth=depth, random_state=np.random.RandomState(rng.bit_generator)
    )
    with config_context(skip_parameter_validation=True):
        model.fit(x.astype("f4"), y, check_input=False)
    return lambda new: model.predict(new.astype("f4"), check_input=False).reshape(len(new), -1)


def less_a_column(
    x: Array, y: Array, rng: np.random.Generator, column: int | None = None
) -> Predict:
    """Least squares without one column, by default a random one."""
    kept = np.delete(np.arange(x.shape[1]), rng.integers(x.shape[1]) if column is None else column)
    predict = ridge(x[:, kept], y)
    return lambda new: predict(new[:, kept])


def miscalibrated(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    """Least squares with each slope scaled by a random factor."""
    predict, factors = ridge(x, y), rng.normal(1, 0.3, x.shape[1])
    return lambda new: predict(new * factors)


def collapsing(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    """Least squares, except that one fit in three learns nothing."""
    return ridge(x, y, alpha=1e12 if rng.random() < 1 / 3 else 1e-6)


@dataclass(frozen=True)
class Model:
    """A learner on one view of a simulated world's features."""

    learner: Learner
    view: int = FIRST

    def fit(
        self, views: Array, y: Array, classes: int, rng: np.random.Generator
    ) -> Callable[[Array], Prediction]:
        predict = self.learner(views[self.view], np.eye(classes)[y] if classes else y[:, None], rng)

        def answer(new: Array) -> Prediction:
            numbers = predict(new[self.view])
            if not classes:
                return Prediction(numbers[:, 0])
            chances = numbers.clip(0.001)
            chances /= chances.sum(axis=1, keepdims=True)
            return Prediction(numbers.argmax(axis=1), chances, numbers)

        return answer


@dataclass(frozen=True)
class LineUp:
    """Models, and the `pairs` of them that are compared: by default, all.

    The models of a pair in `ties` are equally good.
    """

    models: tuple[Model, ...]
    chosen: tuple[tuple[int, int], ...] = ()
    ties: tuple[tuple[int, int], ...] = ()

    @property
    def pairs(self) -> tuple[tuple[int, int], ...]:
        return self.chosen or tuple(combinations(range(len(self.models)), 2))


def _apart(learner: Learner) -> LineUp:
    """One learner on unrelated features: two equally good, and one weaker."""
    models = tuple(Model(learner, view) for view in (FIRST, TWIN, WEAK))
    return LineUp(models, ((0, 1), (0, 2)), ties=((0, 1),))


def _together(*learners: Learner, pairs: tuple[tuple[int, int], ...] = ()) -> LineUp:
    return LineUp(tuple(map(Model, learners)), pairs)


_RIDGE, _NEAR = partial(ridge, alpha=1), partial(neighbours, k=15)
LINE_UPS = {
    "least squares": _apart(ridge),
    "LDA": _apart(lda),
    "balanced LDA": _apart(partial(lda, balanced=True)),
    "1-NN": _apart(neighbours),
    "tree": _apart(tree),
    "same features": _together(
        _RIDGE, partial(less_a_column, column=0), neighbours, _NEAR, partial(tree, depth=3)
    ),
    "same features, linear": _together(
        _RIDGE, partial(ridge, alpha=300), partial(less_a_column, column=0), lda
    ),
    "near twins": _together(
        _RIDGE, partial(ridge, alpha=10), _NEAR, partial(neighbours, k=11), pairs=((0, 1), (2, 3))
    ),
    "tuned": _together(tuned_ridge, tuned_neighbours, _RIDGE, _NEAR),
    "lucky fits": _together(_RIDGE, miscalibrated, less_a_column, collapsing),
}
