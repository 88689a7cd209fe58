"""Simulated studies: their splits, their models' predictions, and the scores that are true."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, TimeSeriesSplit

from benchmarks.scenarios import Scenario
from benchmarks.worlds import Sample
from evalreport.inference.estimate import Design
from evalreport.metrics.prediction import Array, Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.resampling.splitter import PERIODS

CONFIDENCE = 0.95
_HOLDOUT_TRAINING_ROWS = 200
_TRIALS_PER_HOLDOUT_FIT = 25
_FRESH_ROWS_FOR_ONE_FIT = 30_000
_FRESH_ROWS_FOR_EACH_FIT = 1500
_FITS_FOR_THE_TRUTH = 400

Fit = Callable[[Array], Prediction]


@dataclass(frozen=True, eq=False)
class Trial:
    """One simulated study. `predictions` go by model and split, and `truth` by metric and model."""

    design: Design
    predictions: list[list[Prediction]]
    truth: Array


def trials(scenario: Scenario, rng: np.random.Generator, count: int) -> Iterator[Trial]:
    return (_held_out if scenario.kind == "holdout" else _folded)(scenario, rng, count)


def _fits(scenario: Scenario, sample: Sample, rows: Array, rng: np.random.Generator) -> list[Fit]:
    views, y, classes = sample.views[:, rows], sample.y[rows], len(scenario.world.shares)
    return [model.fit(views, y, classes, rng) for model in scenario.line_up.models]


def _true_scores(scenario: Scenario, fits: Sequence[Fit], fresh: Sample) -> Array:
    predicted = [fit(fresh.views) for fit in fits]
    truth = scenario.world.task.truth(fresh.y, weights=fresh.weights)
    return np.array(
        [
            [metric.score(truth, prediction) for prediction in predicted]
            for metric in scenario.measures
        ]
    )


def _design(scenario: Scenario, sample: Sample, splits: Splits, rng: np.random.Generator) -> Design:
    groups, periods = sample.groups, scenario.kind == "holdout" and scenario.in_time
    if periods:
        groups = np.arange(scenario.rows) * PERIODS // scenario.rows
    times = np.arange(scenario.rows) if scenario.in_time else None
    if scenario.kind == "time":
        groups, periods = np.searchsorted([s.test[0] for s in splits.splits], times, "right"), True
    truth = scenario.world.task.truth(sample.y, groups=groups, weights=sample.weights)
    return Design(truth, splits, CONFIDENCE, int(rng.integers(2**31)), periods=periods, times=times)


def _held_out(scenario: Scenario, rng: np.random.Generator, count: int) -> Iterator[Trial]:
    """Studies of one hold-out, where the truth is one fit's score on fresh rows."""
    world, rows = scenario.world, np.arange(scenario.rows)
    splits = Splits("holdout", (Split(rows[:0], rows),))
    for done in range(0, count, _TRIALS_PER_HOLDOUT_FIT):
        training = world.draw(rng, _HOLDOUT_TRAINING_ROWS)
        fits = _fits(scenario, training, np.arange(_HOLDOUT_TRAINING_ROWS), rng)
        truth = _true_scores(scenario, fits, world.draw(rng, _FRESH_ROWS_FOR_ONE_FIT))
        for _ in range(min(_TRIALS_PER_HOLDOUT_FIT, count - done)):
            sample = world.draw(rng, scenario.rows)
            predictions = [[fit(sample.views)] for fit in fits]
            yield Trial(_design(scenario, sample, splits, rng), predictions, truth)


def _folded(scenario: Scenario, rng: np.random.Generator, count: int) -> Iterator[Trial]:
    """Studies with folds, where the truth is the mean score of many fits on fresh rows."""
    world, scores = scenario.world, []
    # The truth must be known far better than one study knows it.
    for fit_number in range(min(_FITS_FOR_THE_TRUTH, count) * (1 + scenario.rows // 1000)):
        sample = world.draw(rng, scenario.rows)
        train = _splits(scenario, sample, rng).splits[fit_number % scenario.folds].train
        fresh = world.draw(rng, max(_FRESH_ROWS_FOR_EACH_FIT, scenario.rows))
        scores.append(_true_scores(scenario, _fits(scenario, sample, train, rng), fresh))
    truth = np.mean(scores, axis=0)
    for _ in range(count):
        sample = world.draw(rng, scenario.rows)
        splits = _splits(scenario, sample, rng)
        by_split = [
            [fit(sample.views[:, split.test]) for fit in _fits(scenario, sample, split.train, rng)]
            for split in splits.splits
        ]
        predictions = [list(of_model) for of_model in zip(*by_split, strict=True)]
        yield Trial(_design(scenario, sample, splits, rng), predictions, truth)


def _splits(scenario: Scenario, sample: Sample, rng: np.random.Generator) -> Splits:
    if scenario.kind == "time":
        made = TimeSeriesSplit(scenario.folds).split(sample.y)
        return Splits("time", tuple(Split(*pair) for pair in made))
    size, stratified = scenario.world.group_size, bool(scenario.world.shares)
    splitter = (RepeatedStratifiedKFold if stratified else RepeatedKFold)(
        n_splits=scenario.folds, n_repeats=scenario.repeats, random_state=rng.integers(2**31)
    )
    # Whole groups are dealt to folds; where there are none, each row is its own.
    rows, labels = np.arange(scenario.rows).reshape(-1, size), sample.y[::size]
    made = splitter.split(labels, labels)
    splits = tuple(Split(rows[train].ravel(), rows[test].ravel()) for train, test in made)
    return Splits("kfold", splits, scenario.repeats, stratified=stratified, shuffled=True)
