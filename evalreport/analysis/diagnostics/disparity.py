"""How far apart slices' rates are. Every interval allows for all pairs of slices, by Bonferroni."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from evalreport.results.slices import Disparity, DisparityName, Gap, RateName
from evalreport.stats import shares
from evalreport.stats.shares import Share

# Each rate, for the slices that have enough rows for it.
Rated = dict[RateName, dict[str, Share]]
_ODDS: tuple[RateName, ...] = ("recall", "false_positive_rate")


def _ends(rates: Mapping[str, Share]) -> tuple[str, str]:
    lowest, *_, highest = sorted(rates, key=lambda label: rates[label].value)
    return lowest, highest


def _level(confidence: float, *rates: Mapping[str, Share]) -> float:
    return 1 - (1 - confidence) / sum(math.comb(len(each), 2) for each in rates)


def gaps(rated: Rated, confidence: float) -> Iterator[Gap]:
    for name, rates in rated.items():
        if len(rates) > 1:
            lowest, highest = _ends(rates)
            low, high = shares.gap_interval(
                rates[highest], rates[lowest], _level(confidence, rates)
            )
            gap = rates[highest].value - rates[lowest].value
            yield Gap(rate=name, highest=highest, lowest=lowest, difference=gap, low=low, high=high)


def disparities(
    rated: Rated, labels: Sequence[str], confidence: float
) -> dict[DisparityName, Disparity]:
    found: dict[DisparityName, Disparity | None] = {
        "selection_rate_ratio": _ratio(rated["selection_rate"], labels, confidence),
        "equalized_odds_difference": _odds(rated, labels, confidence),
    }
    return {name: each for name, each in found.items() if each}


def _ratio(
    rates: Mapping[str, Share], labels: Sequence[str], confidence: float
) -> Disparity | None:
    if len(rates) < 2 or not any(share.value for share in rates.values()):
        return None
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
    )


def _odds(rated: Rated, labels: Sequence[str], confidence: float) -> Disparity | None:
    """None unless both rates can be compared, since the one that cannot may be the larger."""
    if any(len(rated[name]) < 2 for name in _ODDS):
        return None
    level = _level(confidence, *(rated[name] for name in _ODDS))
    pairs = (pair for name in _ODDS for pair in permutations(rated[name].values(), 2))
    lows, highs = zip(*(shares.gap_interval(a, b, level) for a, b in pairs), strict=True)
    widest = max(
        gaps({name: rated[name] for name in _ODDS}, confidence), key=lambda gap: gap.difference
    )
    return Disparity(
        value=widest.difference,
        low=max(*lows, 0),
        high=max(highs),
        rate=widest.rate,
        lowest=widest.lowest,
        highest=widest.highest,
        left_out=[label for label in labels if any(label not in rated[name] for name in _ODDS)],
    )
