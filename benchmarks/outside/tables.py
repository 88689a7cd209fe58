"""The outside benchmark's tables, in Markdown."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from benchmarks.judging import LEAST_COVERAGE, Judged, percentage
from benchmarks.outside.designs import ENSEMBLES, SIMPLE, TIES
from benchmarks.outside.intervals import CORRECTED_T, OURS, WALD, Figures, Outcome, Subject
from benchmarks.outside.published import REFITTING

_KINDS: dict[str, Callable[[Subject], bool]] = {
    "One simple model": lambda s: len(s) == 1 and s[0] in SIMPLE,
    "One ensemble": lambda s: len(s) == 1 and s[0] in ENSEMBLES,
    "A pair of simple models": lambda s: len(s) == 2 and set(s) <= set(SIMPLE),
    "A pair with an ensemble": lambda s: len(s) == 2 and s not in TIES and s[1] in ENSEMBLES,
    "A true tie": lambda s: s in TIES,
}
_FIGURES = "Width | Covers | Covers at 99% | Shipped"
_COLUMNS = f"{_FIGURES} |\n|---|---|" + "--:|" * 4


def lines(outcomes: Mapping[tuple[str, int], Outcome], count: int) -> Iterator[str]:
    yield f"\n## All designs\n\n| Interval | Rule | {_COLUMNS}"
    yield from _summary([*outcomes.values()], (OURS, CORRECTED_T, WALD), count)
    yield f"\n## Methods that need more fits\n\n| Interval | Rule | {_COLUMNS}"
    refitted = [o for o in outcomes.values() if any(rule in REFITTING for rule, _ in o)]
    for rule in (OURS, *REFITTING):
        cells = _cells([outcome[rule, ("linear",)] for outcome in refitted], count)
        yield f"| Least squares | {rule} | {cells} |"
    yield f"\n## Every design\n\n| Design | Interval | {_FIGURES} | Corrected t's width |"
    yield "|---|---|" + "--:|" * 5
    for (name, rows), outcome in outcomes.items():
        for kind in _KINDS:
            ours, theirs = (_chosen([outcome], rule, kind) for rule in (OURS, CORRECTED_T))
            title = f"`{name}`, {rows} rows" if kind == next(iter(_KINDS)) else ""
            yield f"| {title} | {kind} | {_cells(ours, count)} | {_width(theirs)} |"


def _summary(outcomes: Sequence[Outcome], rules: Sequence[str], count: int) -> Iterator[str]:
    for kind in _KINDS:
        for rule in rules:
            title = kind if rule == rules[0] else ""
            yield f"| {title} | {rule} | {_cells(_chosen(outcomes, rule, kind), count)} |"


def _chosen(outcomes: Sequence[Outcome], rule: str, kind: str) -> list[Figures]:
    return [
        figures
        for outcome in outcomes
        for (its_rule, subject), figures in outcome.items()
        if its_rule == rule and _KINDS[kind](subject)
    ]


def _width(chosen: Sequence[Figures]) -> str:
    return f"{np.mean([figures.own.widths for figures in chosen]):.2f}"


def _cells(chosen: Sequence[Figures], count: int) -> str:
    """The width, and each coverage as its mean and then its worst case."""
    own, shipped = (Judged.joined(parts) for parts in zip(*chosen, strict=True))
    worst = percentage(own.coverages.min(), count, least=LEAST_COVERAGE)
    others = (100 * (1 - own.misses_at_99), 100 * shipped.coverages)
    cells = [f"{100 * own.coverages.mean():.1f} ({worst})"]
    cells += [f"{shares.mean():.1f} ({shares.min():.1f})" for shares in others]
    return " | ".join([_width(chosen), *cells])
