"""How often intervals miss the truth, how wide they are, and how often a verdict finds a gap.

Run it from the repository's root: python -m benchmarks.calibration > benchmarks/calibration.md
"""

import argparse
import math
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from benchmarks import backtests, folds, items, runs, suites
from benchmarks import judge as gold
from benchmarks.judging import (
    LEAST_COVERAGE,
    LEVELS,
    MOST_MISSES,
    NO_LIMITS,
    Judged,
    Limits,
    of_pair,
    of_score,
    percentage,
)
from benchmarks.scenarios import SCENARIOS, Scenario
from benchmarks.trials import Trial, trials
from evalreport.inference.estimate import Estimate
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction
from evalreport.metrics.statistic import NotAvailable

# The modules with designs of their own, and how many times as many studies each gets. Those that
# take no fit cost little.
_PARTS = {items: 4, gold: 4, folds: 1, runs: 2, suites: 4, backtests: 1}
_COLUMNS = (
    "Miss | Worst | Ties | 99% | Withheld | Width | Power | Covers | Worst | 99% | Capped t | "
    "Plain t |\n|---|---|" + "--:|" * 12
)


@dataclass(frozen=True)
class Tally:
    """One metric in one scenario. `ties` has the share of verdicts for each pair of equals."""

    title: str
    scores: Judged
    auto: Judged
    ties: Array
    capped: Judged | None
    plain: Judged | None


def simulate(scenario: Scenario, replications: int, seed: int) -> list[Tally]:
    """Runs a scenario's studies, and tallies how the intervals did on each metric."""
    # Seeded by name, so that a scenario gives the same figures alone as among the others.
    rng = np.random.default_rng([seed, zlib.crc32(scenario.name.encode())])
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        return judge(scenario, trials(scenario, rng, replications))


def judge(scenario: Scenario, studies: Iterable[Trial]) -> list[Tally]:
    by_trial = [
        [
            (*_measure(scenario, metric, trial), truth)
            for metric, truth in zip(scenario.measures, trial.truth, strict=True)
        ]
        for trial in studies
    ]
    first, second = np.transpose(scenario.line_up.pairs)
    tallies = []
    for metric, measured in zip(scenario.measures, zip(*by_trial, strict=True), strict=True):
        scores, auto, capped, plain, truth = map(np.array, zip(*measured, strict=True))
        gaps, folds = truth[:, first] - truth[:, second], scenario.kind != "holdout"
        # A hold-out judges two fitted models, which are never quite equal.
        tied = [pair in scenario.line_up.ties and folds for pair in scenario.line_up.pairs]
        ties = Judged.of(auto, 0 * gaps).misses[tied]
        others = (Judged.of(intervals, gaps) if folds else None for intervals in (capped, plain))
        of_scores, of_pairs = Judged.of(scores, truth), Judged.of(auto, gaps)
        tallies.append(Tally(metric.title, of_scores, of_pairs, ties, *others))
    return tallies


def _measure(scenario: Scenario, metric: Metric, trial: Trial) -> tuple[list[Limits], ...]:
    """The limits of each model's score, and of each pair's difference by three rules."""
    models = [_estimate(trial, metric, of_model) for of_model in trial.predictions]
    pairs = [(models[a], models[b]) for a, b in scenario.line_up.pairs]
    missing = (math.nan, *NO_LIMITS)

    def by(rule: Callable[[Estimate, Estimate], Limits]) -> list[Limits]:
        return [rule(a, b) if a and b else missing for a, b in pairs]

    scores = [of_score(model) if model else missing for model in models]
    if scenario.kind == "holdout":
        return scores, by(of_pair), [], []
    return scores, by(of_pair), by(partial(of_pair, method="capped_t")), by(_plain_t)


def _estimate(trial: Trial, metric: Metric, predictions: list[Prediction]) -> Estimate | None:
    try:
        return Estimate.of(trial.design, metric, predictions)
    except NotAvailable:
        return None


def _plain_t(a: Estimate, b: Estimate) -> Limits:
    gaps = a.scores - b.scores
    error = gaps.std(ddof=1) / math.sqrt(len(gaps))
    halves = error * special.stdtrit(len(gaps) - 1, (1 + np.array(LEVELS)) / 2)
    return gaps.mean(), *(gaps.mean() + side * half for half in halves for side in (-1, 1))


def _cells(tallies: Sequence[Tally], count: int) -> str:
    scores, auto, capped, plain = (
        Judged.joined(parts)
        if (parts := [getattr(t, rule) for t in tallies if getattr(t, rule)])
        else None
        for rule in ("scores", "auto", "capped", "plain")
    )
    ties = np.concatenate([tally.ties for tally in tallies])
    cells = (
        percentage(auto.misses.mean(), count, most=MOST_MISSES),
        percentage(auto.misses.max(), count, most=MOST_MISSES),
        percentage(ties.mean(), count, most=MOST_MISSES) if len(ties) else "",
        f"{100 * auto.misses_at_99.mean():.1f}",
        f"{100 * auto.withheld.mean():.0f}",
        f"{np.median(auto.widths):.2f}",
        f"{100 * auto.powers.mean():.0f}",
        percentage(scores.coverages.mean(), count, least=LEAST_COVERAGE),
        percentage(scores.coverages.min(), count, least=LEAST_COVERAGE),
        f"{100 * (1 - scores.misses_at_99.mean()):.1f}",
        f"{100 * capped.misses.mean():.1f} / {np.median(capped.widths):.2f}" if capped else "",
        f"{100 * plain.misses.mean():.0f}" if plain else "",
    )
    return " | ".join(cells)


def _group(scenario: Scenario) -> str:
    if scenario.kind != "kfold":
        return "Time folds" if scenario.kind == "time" else "Hold-outs"
    if (scenario.folds, scenario.repeats) != (5, 3):
        return "One repeat" if scenario.repeats == 1 else "Other repeated folds"
    related = len({model.view for model in scenario.line_up.models}) == 1
    return f"5×3, {scenario.models.partition(',')[0] if related else 'unrelated features'}"


def tables(results: dict[Scenario, list[Tally]], count: int) -> Iterator[str]:
    groups: dict[str, list[Tally]] = {}
    for scenario, tallies in results.items():
        groups.setdefault(_group(scenario), []).extend(tallies)
        if (scenario.kind, scenario.folds, scenario.repeats) == ("kfold", 5, 3):
            groups.setdefault("5×3, all", []).extend(tallies)
    yield f"## Summary\n\n| Designs | Pairs | {_COLUMNS}"
    for name, tallies in sorted(groups.items()):
        yield f"| {name} | {sum(len(t.auto.misses) for t in tallies)} | {_cells(tallies, count)} |"
    yield f"\n## Every design\n\n| Design | Metric | {_COLUMNS}"
    for scenario, tallies in results.items():
        for tally in tallies:
            name = scenario.name if tally is tallies[0] else ""
            yield f"| {name} | {tally.title} | {_cells([tally], count)} |"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the designs whose name has any of these texts")
    parser.add_argument("--replications", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args(arguments)

    def named(designs: Sequence[Any]) -> list[Any]:
        return [d for d in designs if any(text in d.name for text in options.only or [""])]

    chosen, others = named(SCENARIOS), {part: named(part.DESIGNS) for part in _PARTS}
    if not (chosen or any(others.values())):
        designs = chain(SCENARIOS, *(part.DESIGNS for part in _PARTS))
        parser.error("no design matches. They are:\n" + "\n".join(d.name for d in designs))
    if options.replications < 2 or options.seed < 0:
        parser.error("--replications must be at least 2, and --seed at least 0")
    print(
        f"# Calibration\n\n{options.replications} studies of each design, with seed "
        f"{options.seed}.",
        end=" ",
    )
    print("[The method](README.md#calibration) explains the columns.\n")
    run = partial(simulate, replications=options.replications, seed=options.seed)
    with ProcessPoolExecutor(options.jobs) as pool:
        mapped = pool.map if options.jobs > 1 else map
        if results := dict(zip(chosen, mapped(run, chosen), strict=True)):
            print(*tables(results, options.replications), sep="\n")
        for part, designs in others.items():
            count = _PARTS[part] * options.replications
            run = partial(part.simulate, replications=count, seed=options.seed)
            if judged := list(zip(designs, mapped(run, designs), strict=True)):
                print(*part.table(judged, count), sep="\n", flush=True)


if __name__ == "__main__":
    main()
