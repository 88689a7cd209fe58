"""What to expect of the leader, whose score is flattered by its having been picked."""

import math
from collections.abc import Mapping
from statistics import median

from evalreport.results.scores import MetricInfo, Score, Selected


def selected(
    scores: Mapping[str, Score],
    covariance: Mapping[str, Mapping[str, float]],
    info: MetricInfo,
    confidence: float,
) -> Selected | None:
    """The score to expect of the leader, from the `scores` of the best set, best first.

    Models that are shown to be worse had no real chance of being picked, and so cost nothing.
    """
    leader, own = next(iter(scores.items()), ("", Score()))
    if own.value is None or own.low is None or own.high is None:
        return None
    value, low, high = own.value, own.low, own.high
    names = [name for name in scores if name in covariance]
    if len(names) < 2 or leader not in names or low == high:
        return Selected(value=value, low=low, high=high)
    # Every build writes its conclusions, and one with a clear leader then needs no NumPy.
    from evalreport.stats import multiplicity, selection

    errors = multiplicity.errors([[covariance[a][b] for b in names] for a in names])
    oriented = [info.oriented(scores[name].value or 0) for name in names]
    flattery = oriented[0] - selection.expected(oriented, errors)
    side = _worse_side(value, info)
    # Being picked cannot hide that a model is better than it seems, so that limit stays.
    better = low if side > 0 else high
    # A lucky sample of a loss has too little spread as well, so the rivals' arms count too.
    arms = [_worse_arm(score, info) for score in scores.values()]
    arm = max(arms[0], median(arms)) * selection.widening(errors, confidence)
    arm = max(arm, flattery)
    if info.worst is not None:
        arm = min(arm, abs(info.worst - value))
    low, high = sorted((better, value + side * arm))
    return Selected(value=value + side * flattery, low=low, high=high)


def _worse_side(value: float, info: MetricInfo) -> float:
    """1 if a higher score than this one is worse, and else -1."""
    return -info.sign if info.ideal is None else math.copysign(1, value - info.ideal)


def _worse_arm(score: Score, info: MetricInfo) -> float:
    """How far a score's interval reaches on the worse side, or 0 if it has none."""
    if score.value is None or score.low is None or score.high is None:
        return 0.0
    return abs((score.high if _worse_side(score.value, info) > 0 else score.low) - score.value)
