"""Whether the rows that an inconclusive comparison asks for do settle it, four times in five.

Run it from the repository's root: python -m benchmarks.settling
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.scenarios import Scenario
from benchmarks.trials import trials
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.scores import Scorer
from evalreport.results.scores import Comparison

SCENARIOS = (
    Scenario("kfold", "binary", 100, "LDA", ("accuracy",)),
    Scenario("kfold", "binary", 100, "1-NN", ("balanced_accuracy",)),
    Scenario("kfold", "normal", 60, "least squares", ("rmse",)),
    Scenario("kfold", "normal by 10", 150, "least squares", ("rmse",)),
    Scenario("holdout", "binary", 80, "LDA", ("accuracy",)),
    Scenario("holdout", "binary", 60, "LDA", ("roc_auc",)),
    Scenario("holdout", "normal by 10", 80, "least squares", ("rmse",)),
)


def _comparisons(
    scenario: Scenario, rng: np.random.Generator, count: int
) -> Iterator[tuple[Comparison, float]]:
    """The first model against the weak one, with the true difference."""
    family = Family("", (("first", "weak"),), scenario.measures[0])
    for trial in trials(scenario, rng, count):
        predictions = {"first": trial.predictions[0], "weak": trial.predictions[2]}
        (pair,) = compare(Scorer(trial.design), family, predictions)
        yield pair, trial.truth[0, 0] - trial.truth[0, 2]


def simulate(scenario: Scenario, replications: int, seed: int) -> tuple[int, float]:
    """The rows that are advised, and how often that many settle it.

    The advice is for the observed difference, so it is taken where that is near the true one.
    """
    rng, size = np.random.default_rng(seed), scenario.world.group_size
    advised = [
        pair.next_step.needed * (pair.difference / gap) ** 2
        for pair, gap in _comparisons(scenario, rng, replications)
        if pair.next_step and pair.next_step.needed and abs(pair.difference / gap - 1) < 0.2
    ]
    rows = round(np.median(advised)) * size
    larger = _comparisons(replace(scenario, rows=rows), rng, replications)
    return rows, np.mean([pair.verdict == "better" for pair, _ in larger])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    print("| Design | Metric | Rows advised | Settled |\n|---|---|--:|--:|")
    for scenario in SCENARIOS:
        with threadpool_limits(1):
            rows, share = simulate(scenario, options.replications, options.seed)
        print(
            f"| {scenario.name} | {scenario.measures[0].title} | {rows} | {100 * share:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
