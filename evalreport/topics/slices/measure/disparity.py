"""How far apart slices' rates are. Every interval allows for all pairs of slices, by Bonferroni."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from evalreport.results.slices import ODDS, Disparity, Gap, RateName
from evalreport.stats import shares
from evalreport.stats.shares import ShareEstimate
from evalreport.tasks.task import Task

# Each rate, for the slices that can be judged on it.
Rated = dict[RateName, dict[str, ShareEstimate]]


def _ends(rates: Mapping[str, ShareEstimate]) -> tuple[str, str]:
    lowest, *_, highest = sorted(rates, key=lambda label: rates[label].value)
    return lowest, highest


def _level(confidence: float, *rates: Mapping[str, ShareEstimate]) -> float:
    """The confidence of each pair's interval, by Bonferroni's rule over all pairs of slices."""
    return 1 - (1 - confidence) / sum(math.comb(len(of_rate), 2) for of_rate in rates)


def set_apart(rates: Mapping[str, ShareEstimate], confidence: float) -> set[str]:
    """The slices whose interval does not overlap some other's, however few rows they have."""
    ends = {
        label: share.cautious_interval(1 - (1 - confidence) / len(rates))
        for label, share in rates.items()
    }
    pairs = (pair for pair in permutations(ends, 2) if ends[pair[0]][1] < ends[pair[1]][0])
    return {label for pair in pairs for label in pair}


def gaps(rated: Rated, confidence: float) -> Iterator[Gap]:
    """For each rate, the gap between the slices where it is highest and lowest."""
    for name, rates in rated.items():
        if len(rates) > 1:
            lowest, highest = _ends(rates)
            low, high = shares.gap_interval(
                rates[highest], rates[lowest], _level(confidence, rates)
            )
            gap = rates[highest].value - rates[lowest].value
            yield Gap(rate=name, highest=highest, lowest=lowest, difference=gap, low=low, high=high)


def ratios(
    rated: Rated, labels: Sequence[str], confidence: float, task: Task, favourable: int | None
) -> tuple[Disparity, Disparity] | tuple[None, None]:
    """The selection-rate ratio of each outcome: first the `favourable` one's, or else the lower.

    There are none where every row gets one outcome, which says nothing of how slices are treated.
    """
    rates = rated["selection_rate"]
    if len(rates) < 2 or {share.value for share in rates.values()} in ({0}, {1}):
        return None, None
    positive = task.require_positive()
    others = {label: share.complement for label, share in rates.items()}
    first = _ratio(rates, task.labels[positive], labels, confidence)
    second = _ratio(others, task.labels[1 - positive], labels, confidence)
    in_order = first.value <= second.value if favourable is None else favourable == positive
    return (first, second) if in_order else (second, first)


def _ratio(
    rates: Mapping[str, ShareEstimate], outcome: str, labels: Sequence[str], confidence: float
) -> Disparity:
    (lowest, highest), level = _ends(rates), _level(confidence, rates)
    lows, highs = zip(
        *(shares.ratio_interval(a, b, level) for a, b in permutations(rates.values(), 2)),
        strict=True,
    )
    return Disparity(
        value=rates[lowest].value / rates[highest].value,
        low=min(lows),
        high=min(*highs, 1),
        rate="selection_rate",
        lowest=lowest,
        highest=highest,
        left_out=[label for label in labels if label not in rates],
        outcome=outcome,
    )


def equalized_odds(rated: Rated, labels: Sequence[str], confidence: float) -> Disparity | None:
    """The larger gap between slices in recall or in the false-positive rate.

    It is None unless both rates can be compared, since the one that cannot may be the larger.
    """
    if any(len(rated[name]) < 2 for name in ODDS):
        return None
    level = _level(confidence, *(rated[name] for name in ODDS))
    pairs = (pair for name in ODDS for pair in permutations(rated[name].values(), 2))
    lows, highs = zip(*(shares.gap_interval(a, b, level) for a, b in pairs), strict=True)
    widest = max(
        gaps({name: rated[name] for name in ODDS}, confidence), key=lambda gap: gap.difference
    )
    lacks = {label: [name for name in ODDS if label not in rated[name]] for label in labels}
    return Disparity(
        value=widest.difference,
        low=max(*lows, 0),
        high=max(highs),
        rate=widest.rate,
        lowest=widest.lowest,
        highest=widest.highest,
        left_out=[label for label in labels if lacks[label]],
        lacking={label: names[0] for label, names in lacks.items() if len(names) == 1},
    )
