"""How often intervals miss the truth, how wide they are, and how often a verdict finds a gap.

Run it from the repository's root: python -m benchmarks.calibration > benchmarks/calibration.md
"""

import argparse
import math
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks import items
from benchmarks.scenarios import SCENARIOS, Scenario
from benchmarks.trials import CONFIDENCE, Trial, trials
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.scores import Scorer
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array

MOST_MISSES = 0.07
LEAST_COVERAGE = 0.93
# The gap, in true standard deviations, that an ideal test finds 80% of the time.
_GAP = 2.8
_COLUMNS = "Miss | Worst | Width | Power | Covers | Capped t | Plain t |\n|---|---|" + "--:|" * 7


@dataclass(frozen=True)
class Judged:
    """One rule's intervals, with a figure for each pair."""

    misses: Array
    widths: Array
    powers: Array

    @staticmethod
    def of(intervals: Array, truth: Array) -> "Judged":
        """Judges `intervals` (difference, low, high) against the `truth`, by trial and pair."""
        gap, low, high = np.moveaxis(intervals, 2, 0)
        errors, tested = gap - truth, ~np.isnan(low)
        spread = np.nanstd(errors, axis=0)
        return Judged(
            np.mean((truth < low) | (truth > high), axis=0),
            np.where(tested, high - low, 0).sum(axis=0) / tested.sum(axis=0) / (2 * 1.96 * spread),
            np.mean(low - truth + _GAP * spread > 0, axis=0),
        )

    @staticmethod
    def joined(parts: Sequence["Judged"]) -> "Judged":
        return Judged(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )

    @property
    def text(self) -> str:
        return (
            f"{100 * self.misses.mean():.1f} / {np.median(self.widths):.2f} / "
            f"{100 * self.powers.mean():.0f}"
        )


@dataclass(frozen=True)
class Tally:
    """One metric in one scenario."""

    title: str
    auto: Judged
    covers: float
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
        known = ~np.isnan(scores[..., 0])
        covers = ((scores[..., 0] <= truth) & (truth <= scores[..., 1])).sum() / known.sum()
        others = (Judged.of(intervals, gaps) if folds else None for intervals in (capped, plain))
        tallies.append(Tally(metric.title, Judged.of(auto, gaps), covers, *others))
    return tallies


def _measure(scenario: Scenario, metric: Metric, trial: Trial) -> tuple[Array, ...]:
    """Each model's interval, and each pair's difference with its interval by three rules."""
    scorer, pairs = Scorer(trial.design), scenario.line_up.pairs
    predictions = {str(index): of_model for index, of_model in enumerate(trial.predictions)}
    scores = [scorer.score(metric, of_model) for of_model in trial.predictions]

    def by(method: str) -> Array:
        families = (Family("", ((str(a), str(b)),), metric, method) for a, b in pairs)
        compared = (pair for family in families for pair in compare(scorer, family, predictions))
        return np.array([(pair.difference, pair.low, pair.high) for pair in compared], dtype=float)

    of_scores = np.array([(score.low, score.high) for score in scores], dtype=float)
    if scenario.kind == "holdout":
        return of_scores, by("auto"), of_scores, of_scores
    gaps = np.array([np.subtract(scores[a].splits, scores[b].splits) for a, b in pairs])
    half = stats.sem(gaps, axis=1) * stats.t.ppf((1 + CONFIDENCE) / 2, gaps.shape[1] - 1)
    plain = gaps.mean(axis=1)[:, None] + half[:, None] * [0, -1, 1]
    return of_scores, by("auto"), by("capped_t"), plain


def percentage(share: float, count: int, least: float = 0, most: float = 1) -> str:
    """A percentage of so many trials, in bold if it misses its target by more than chance would."""
    target = min(max(share, least), most)
    missed = abs(share - target) > 1.645 * math.sqrt(target * (1 - target) / count)
    return f"**{100 * share:.1f}**" if missed else f"{100 * share:.1f}"


def _cells(tallies: Sequence[Tally], count: int) -> str:
    auto = Judged.joined([tally.auto for tally in tallies])
    capped, plain = (
        Judged.joined(parts)
        if (parts := [getattr(t, rule) for t in tallies if getattr(t, rule)])
        else None
        for rule in ("capped", "plain")
    )
    cells = (
        percentage(auto.misses.mean(), count, most=MOST_MISSES),
        f"{100 * auto.misses.max():.1f}",
        f"{np.median(auto.widths):.2f}",
        f"{100 * auto.powers.mean():.0f}",
        percentage(np.mean([tally.covers for tally in tallies]), count, least=LEAST_COVERAGE),
        capped.text if capped else "",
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
    chosen = [s for s in SCENARIOS if any(text in s.name for text in options.only or [""])]
    graded = [g for g in items.DESIGNS if any(text in g.name for text in options.only or [""])]
    if not (chosen or graded):
        names = (design.name for design in (*SCENARIOS, *items.DESIGNS))
        parser.error("no design matches. They are:\n" + "\n".join(names))
    if options.replications < 2 or options.seed < 0:
        parser.error("--replications must be at least 2, and --seed at least 0")
    run = partial(simulate, replications=options.replications, seed=options.seed)
    with ProcessPoolExecutor(options.jobs) as pool:
        mapped = pool.map if options.jobs > 1 else map
        results = dict(zip(chosen, mapped(run, chosen), strict=True))
        # They take no fit, so many more of them cost as little.
        scored = partial(items.simulate, replications=4 * options.replications, seed=options.seed)
        of_items = list(zip(graded, mapped(scored, graded), strict=True))
    print(
        f"# Calibration\n\n{options.replications} studies of each design, with seed "
        f"{options.seed}.",
        end=" ",
    )
    print("[The method](README.md#calibration) explains the columns.\n")
    if results:
        print(*tables(results, options.replications), sep="\n")
    if of_items:
        print(*items.table(of_items), sep="\n")


if __name__ == "__main__":
    main()
