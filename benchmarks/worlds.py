"""Populations in which the truth is known: synthetic ones, and scikit-learn's bundled tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import signal
from sklearn import datasets

from evalreport.metrics.prediction import Array
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.tasks.regression import Regression
from evalreport.tasks.task import Task

FEATURES = 3
# Each model reads its own view of a row. The twin is as informative as the first, the third less.
FIRST, TWIN, WEAK = range(3)
_STRENGTHS = np.array([1, 1, 0.55])


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows drawn from a world. `views` is indexed by view, row and feature."""

    views: Array
    y: Array
    groups: Array | None
    weights: Array | None = None


@dataclass(frozen=True)
class World:
    """A synthetic population. `shares` are the classes', positive last; a regression has none."""

    shares: tuple[float, ...] = ()
    separation: float = 1.5
    # The part of the noise that the views have in common, which makes models err alike.
    likeness: float = 0.0
    group_size: int = 1
    autocorrelation: float = 0.0
    errors: Literal["normal", "lognormal"] = "normal"
    # The standard deviation of the weights' logarithm. A high target weighs more, too.
    weight_spread: float = 0.0

    @property
    def task(self) -> Task:
        count = len(self.shares)
        if not count:
            return Regression()
        return Binary((0, 1), 1) if count == 2 else Multiclass(tuple(range(count)))

    def draw(self, rng: np.random.Generator, rows: int) -> Sample:
        if self.shares:
            y = self._classes(rng, rows // self.group_size).repeat(self.group_size)
            centres = np.eye(FEATURES)[y] / np.sqrt(2)
        else:
            centres, error = self._noise(rng, rows, FEATURES), self._noise(rng, rows, 1)[:, 0]
            y = centres.sum(axis=1) + (np.exp(error) if self.errors == "lognormal" else error)
        common, *separate = (self._noise(rng, rows, FEATURES) for _ in range(1 + len(_STRENGTHS)))
        noise = np.sqrt(self.likeness) * common + np.sqrt(1 - self.likeness) * np.array(separate)
        views = self.separation * _STRENGTHS[:, None, None] * centres + noise
        groups = np.arange(rows) // self.group_size if self.group_size > 1 else None
        if not self.weight_spread:
            return Sample(views, y, groups)
        weights = rng.lognormal(0, self.weight_spread, rows) * np.where(y > 0, 2, 1)
        return Sample(views, y, groups, weights)

    def _classes(self, rng: np.random.Generator, count: int) -> Array:
        """Random classes, drawn again until each has two members, the fewest that can be split."""
        while True:
            y = rng.choice(len(self.shares), count, p=self.shares)
            if np.bincount(y, minlength=len(self.shares)).min() >= 2:
                return y

    def _noise(self, rng: np.random.Generator, rows: int, columns: int) -> Array:
        """Noise of variance 1, half of which belongs to the group where there are groups."""
        noise = rng.normal(size=(rows, columns))
        if self.group_size > 1:
            of_group = rng.normal(size=(rows // self.group_size, columns))
            return (noise + of_group.repeat(self.group_size, axis=0)) / np.sqrt(2)
        if phi := self.autocorrelation:
            noise[1:] *= np.sqrt(1 - phi**2)
            return signal.lfilter([1], [1, -phi], noise, axis=0)
        return noise


@dataclass(frozen=True)
class Table(World):
    """A bundled table as a population, from which rows are drawn with replacement."""

    name: str = ""

    @cached_property
    def _rows(self) -> tuple[Array, Array]:
        x, y = getattr(datasets, f"load_{self.name}")(return_X_y=True)
        x = x[:, x.std(axis=0) > 0]
        return (x - x.mean(axis=0)) / x.std(axis=0), y % len(self.shares) if self.shares else y

    def draw(self, rng: np.random.Generator, rows: int) -> Sample:
        x, y = self._rows
        drawn = rng.integers(len(y), size=rows)
        return Sample(x[None, drawn], y[drawn], None)
