"""What to expect of the leader, whose score is flattered by its having been picked."""

import math
from collections.abc import Sequence

import numpy as np

from evalreport.inference.pairing import stored_influences
from evalreport.results.scores import MetricInfo, Score, Selected
from evalreport.stats import multiplicity, selection
from evalreport.stats.influence import covariance


def selected(scores: Sequence[Score], info: MetricInfo, confidence: float) -> Selected | None:
    """The score to expect of the leader, from the `scores` of the best set, best first.

    Models that are shown to be worse had no real chance of being picked, and so cost nothing.
    """
    if not scores or scores[0].value is None or scores[0].low is None or scores[0].high is None:
        return None
    value, low, high = scores[0].value, scores[0].low, scores[0].high
    rivals = [(s.value, s.pairing) for s in scores if s.value is not None and s.pairing]
    if len(rivals) < 2 or not scores[0].pairing or low == high:
        return Selected(value=value, low=low, high=high)
    errors = multiplicity.errors(covariance([stored_influences(pairing) for _, pairing in rivals]))
    oriented = np.array([info.oriented(score) for score, _ in rivals])
    flattery = oriented[0] - selection.expected(oriented, errors)
    side = _worse_side(value, info)
    # Being picked cannot hide that a model is better than it seems, so that limit stays.
    better = low if side > 0 else high
    # A lucky sample of a loss has too little spread as well, so the rivals' arms count too.
    arms = [_worse_arm(score, info) for score in scores]
    arm = max(arms[0], float(np.median(arms))) * selection.widening(errors, confidence)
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
