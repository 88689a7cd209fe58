"""How often the best set holds the true best, and how often a wrong winner is named.

Run it from the repository's root: python -m benchmarks.best_set
"""

import argparse
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from sklearn.model_selection import RepeatedKFold
from threadpoolctl import threadpool_limits

from benchmarks.trials import CONFIDENCE
from evalreport.analysis.best_set import Contest
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.prediction import Array, Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.regression import Regression

_ROWS, _TRAINING_ROWS, _STEP = 200, 160, 0.2
# By how much each of so many models' noise exceeds the first's.
LADDERS = {
    "tied": np.zeros,
    "one just ahead": lambda count: np.minimum(np.arange(count), 1) * _STEP,
    "two tied ahead": lambda count: (np.arange(count) > 1) * 6 * _STEP,
    "evenly spread": lambda count: np.arange(count) * _STEP,
}


def _study(noise: Array, rng: np.random.Generator) -> Contest:
    """One simulated study. Each model regresses the target on a noisy copy of it.

    The copies share half of their noise.
    """
    y, errors = rng.normal(size=_ROWS), rng.normal(size=(len(noise) + 1, _ROWS))
    x = y + np.sqrt(noise[:, None] / 2) * (errors[0] + errors[1:])
    made = RepeatedKFold(n_splits=5, n_repeats=3, random_state=rng.integers(2**31)).split(y)
    splits = Splits("kfold", tuple(Split(*pair) for pair in made), 3)
    slopes = [x[:, s.train] @ y[s.train] / (x[:, s.train] ** 2).sum(axis=1) for s in splits.splits]
    predictions = {
        str(index): [
            Prediction(slope[index] * feature[s.test])
            for slope, s in zip(slopes, splits.splits, strict=True)
        ]
        for index, feature in enumerate(x)
    }
    scorer, metric = (
        Scorer(Design(Regression().truth(y), splits, CONFIDENCE, 0)),
        Regression().metric("mse"),
    )
    family = Family("", tuple(combinations(predictions, 2)), metric, is_contest=True)
    ranked = sorted(predictions, key=lambda name: scorer.estimate(metric, predictions[name]).value)
    return Contest(ranked, compare(scorer, family, predictions), metric.sign)


def simulate(models: int, ladder: str, replications: int, seed: int) -> Array:
    """The means of: holds the best, wrong winner, any false verdict, all bounds hold, set size."""
    rng, noise = np.random.default_rng([seed, models]), 1 + LADDERS[ladder](models)
    # The expected squared error of least squares through the origin.
    truth, outcomes = noise / (1 + noise) * (1 + 1 / (_TRAINING_ROWS - 2)), []
    for _ in range(replications):
        contest = _study(noise, rng)
        best, behind = contest.best_set, contest.behind
        # Among tied models no one is the winner.
        wrong = len(best) == 1 and (best != ["0"] or truth[1] == truth[0])
        pairs = (pair.seen_from(max(pair.a, pair.b, key=int)) for pair in contest.comparisons)
        false = any(
            p.verdict == "better" or (p.verdict == "worse" and truth[int(p.a)] == truth[int(p.b)])
            for p in pairs
        )
        bounded = all(truth[int(name)] - truth[0] <= behind[name] for name in behind)
        outcomes.append(("0" in best, wrong, false, bounded, len(best)))
    return np.mean(outcomes, axis=0)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    print(
        "| Models | Truth | Holds the best | Wrong winner | Any false verdict | All bounds hold | "
        "Size |"
    )
    print("|--:|---|--:|--:|--:|--:|--:|")
    for models in (2, 5, 40):
        for ladder in [name for name in LADDERS if models > 2 or name != "two tied ahead"]:
            with threadpool_limits(1):
                *shares, size = simulate(models, ladder, options.replications, options.seed)
            cells = " | ".join(f"{100 * share:.1f}" for share in shares)
            print(f"| {models} | {ladder} | {cells} | {size:.1f} |", flush=True)


if __name__ == "__main__":
    main()
