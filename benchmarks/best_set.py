"""What holds when many models are compared: the best set, adjusted intervals, the leader's score.

Run it from the repository's root: python -m benchmarks.best_set
"""

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import RepeatedKFold
from threadpoolctl import threadpool_limits

from benchmarks.trials import CONFIDENCE
from evalreport.analysis.best_set import Contest
from evalreport.analysis.selection import selected
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.grades import GradeScale, mean_grade
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.regression import Regression

_ROWS, _TRAINING_ROWS = 200, 160
# How far each of so many models trails the first, in steps of about two standard errors.
LADDERS = {
    "tied": np.zeros,
    "one just ahead": lambda count: np.minimum(np.arange(count), 1),
    "one well ahead": lambda count: np.minimum(np.arange(count), 1) * 2,
    "evenly spread": lambda count: np.arange(count),
    "far apart": lambda count: np.arange(count) * 6,
}


class Simulated(NamedTuple):
    """One study of a loss: each model's predictions by split, and its true score."""

    design: Design
    metric: Metric
    predictions: list[list[Prediction]]
    truth: Array


def _folds(steps: Array, rng: np.random.Generator) -> Simulated:
    """Each model regresses the target on a noisy copy of it. The copies share half their noise."""
    noise = 1 + 0.2 * steps
    y, errors = rng.normal(size=_ROWS), rng.normal(size=(len(noise) + 1, _ROWS))
    x = y + np.sqrt(noise[:, None] / 2) * (errors[0] + errors[1:])
    made = RepeatedKFold(n_splits=5, n_repeats=3, random_state=rng.integers(2**31)).split(y)
    splits = Splits("kfold", tuple(Split(*pair) for pair in made), 3)
    slopes = [x[:, s.train] @ y[s.train] / (x[:, s.train] ** 2).sum(axis=1) for s in splits.splits]
    predictions = [
        [
            Prediction(slope[index] * feature[s.test])
            for slope, s in zip(slopes, splits.splits, strict=True)
        ]
        for index, feature in enumerate(x)
    ]
    design = Design(Regression().truth(y), splits, CONFIDENCE, 0)
    # The expected squared error of least squares through the origin.
    truth = noise / (1 + noise) * (1 + 1 / (_TRAINING_ROWS - 2))
    return Simulated(design, Regression().metric("mse"), predictions, truth)


def _items(steps: Array, rng: np.random.Generator) -> Simulated:
    """Normal marks on graded items. They are independent, which flatters a leader most."""
    rows, truth = np.arange(_ROWS), 2 * steps / _ROWS**0.5
    splits = Splits("holdout", (Split(rows[:0], rows),))
    design = Design(Regression().truth(0.0 * rows), splits, CONFIDENCE, 0)
    flags = {"shares": False, "whole": False, "negative": True, "has_runs": False}
    scale = GradeScale("mark", **flags, higher_is_better=False, params={}, counts_items=True)
    marks = rng.normal(truth[:, None, None, None], size=(len(steps), _ROWS, 1, 1))
    predictions = [[Prediction(0 * rows, grades=of_model)] for of_model in marks]
    return Simulated(design, mean_grade(0, scale, design.truth), predictions, truth)


KINDS: dict[str, Callable[[Array, np.random.Generator], Simulated]] = {
    "folds": _folds,
    "items": _items,
}


class Outcome(NamedTuple):
    """What held in one study or, averaged, in many.

    The biases are the flattery of the leader, and at last are in standard errors of one score.
    """

    holds_best: float
    wrong_winner: float
    intervals_hold: float
    size: float
    plain_bias: float
    plain_covers: float
    selected_bias: float
    selected_covers: float


def _outcome(study: Simulated) -> tuple[Outcome, float]:
    """A study's outcome, and the error of its first model's score."""
    scorer, metric, truth = Scorer(study.design), study.metric, study.truth
    predictions = {str(index): of_model for index, of_model in enumerate(study.predictions)}
    scores = {name: scorer.score(metric, p) for name, p in predictions.items()}
    pairs = compare(scorer, Family("", tuple(combinations(predictions, 2)), metric), predictions)
    best = Contest(sorted(scores, key=lambda name: scores[name].value), pairs, metric.sign).best_set
    plain, true = scores[best[0]], truth[int(best[0])]
    covariance = scorer.covariance(metric, {name: predictions[name] for name in best})
    expected = selected({name: scores[name] for name in best}, covariance, metric.info, CONFIDENCE)
    outcome = Outcome(
        "0" in best,
        # Among tied models no one is the winner.
        len(best) == 1 and (best != ["0"] or truth[1] == truth[0]),
        all(p.interval[0] <= truth[int(p.a)] - truth[int(p.b)] <= p.interval[1] for p in pairs),
        len(best),
        true - plain.value,
        plain.low <= true <= plain.high,
        true - expected.value,
        expected.low <= true <= expected.high,
    )
    return outcome, scores["0"].value - truth[0]


def simulate(design: tuple[str, int, str], replications: int, seed: int) -> Outcome:
    """The mean outcome of a kind of study, with so many models on a ladder."""
    kind, models, ladder = design
    rng, steps = np.random.default_rng([seed, models]), LADDERS[ladder](models)
    with threadpool_limits(1):
        studies = [_outcome(KINDS[kind](steps, rng)) for _ in range(replications)]
    outcomes, errors = zip(*studies, strict=True)
    mean, spread = Outcome(*np.mean(outcomes, axis=0)), np.std(errors)
    return mean._replace(
        plain_bias=mean.plain_bias / spread, selected_bias=mean.selected_bias / spread
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args(arguments)
    ladders = {5: LADDERS} | dict.fromkeys(
        (2, 16, 40), ("tied", "one just ahead", "one well ahead")
    )
    designs = [
        (kind, n, ladder) for kind in KINDS for n in sorted(ladders) for ladder in ladders[n]
    ]
    print(
        "| Study | Models | Truth | Holds the best | Wrong winner | All hold | Size | "
        "Leader: bias, covers | Selected: bias, covers |\n|---|--:|---|" + "--:|" * 6
    )
    with ProcessPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(partial(_simulate_enough, seed=options.seed), designs)
        for (kind, models, ladder), o in zip(designs, outcomes, strict=True):
            shares = " | ".join(f"{100 * share:.1f}" for share in o[:3])
            print(
                f"| {kind} | {models} | {ladder} | {shares} | {o.size:.1f} | "
                f"{o.plain_bias:+.2f}, {100 * o.plain_covers:.0f} | "
                f"{o.selected_bias:+.2f}, {100 * o.selected_covers:.1f} |",
                flush=True,
            )


def _simulate_enough(design: tuple[str, int, str], seed: int) -> Outcome:
    return simulate(design, {16: 400, 40: 200}.get(design[1], 1500), seed)


if __name__ == "__main__":
    main()
