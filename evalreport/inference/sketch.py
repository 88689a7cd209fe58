"""A cross-validated score's deviations in a few hundred numbers, for `diff` to test.

A random projection keeps sums of squares: exactly up to its own length, and beyond that within
about a tenth. It is seeded by the targets, so without the data no row's value can be solved for.
"""

import base64
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from evalreport.core.hashing import digest
from evalreport.inference.estimate import Estimate, NotEstimable
from evalreport.inference.intervals import Test, least_variance, t_test
from evalreport.inference.methods import for_pair
from evalreport.inference.rows import RowsAndFits
from evalreport.metrics.prediction import Array
from evalreport.results.scores import Score, Sketch
from evalreport.stats import rows
from evalreport.stats.rows import Deviations, TrainingRule

_MEAN, _BETWEEN_REPEATS = 512, 128


def sketch(model: Estimate, seed: int, key: str) -> Sketch | None:
    """None unless its interval comes from rows. `key` is that of its splits and its metric."""
    method, design = for_pair(model), model.design
    if not isinstance(estimator := method.estimator, RowsAndFits):
        return None
    try:
        deviations = estimator.replicates(model)
    except NotEstimable:
        return None
    most_df = estimator.most_df(deviations, model)
    return Sketch(
        key=digest(
            key, estimator.units(design), design.seed, len(deviations.mean), model.truth.classes
        ),
        method=method.info.title,
        mean=_packed(_projected(deviations.mean, _MEAN, seed)),
        wobble=_packed(_projected(deviations.between_repeats, _BETWEEN_REPEATS, seed)),
        strata=_packed(deviations.strata),
        **vars(estimator.rule(model)),
        # An exact score's deviations are only rounding.
        df=most_df if model.is_exact else min(rows.tail_df(deviations.mean), most_df),
        most_df=most_df,
        size=model.size,
        floored=estimator.floors(model),
    )


def sketched_test(old: Score, new: Score, gap: float) -> Test | None:
    """The test of a study's own pairs, if both scores have sketches that line up."""
    if not (old.pairing and new.pairing):
        return None
    before, after = old.pairing.sketch, new.pairing.sketch
    if before is None or after is None or before.key != after.key:
        return None
    gaps = _unpacked(after, new) - _unpacked(before, old)
    width, df = new.pairing.width or math.inf, min(before.df, after.df)
    size = min(filter(None, (before.size, after.size)), default=0)
    if size and after.floored:
        # Shares differ in whole rows, and a variance from d such rows has 2d degrees of freedom.
        df = min(after.most_df, max(2 * float(gaps.mean @ gaps.mean) * (size / width) ** 2, 3))
    variance = rows.variance(
        gaps, TrainingRule(after.repeats, after.cap, after.slope), df, after.most_df
    )
    if math.sqrt(variance.value) <= 1e-6 * float(np.linalg.norm(_unpacked(after, new).mean)):
        variance = replace(variance, value=0.0)
    least = least_variance(gap, width, size) if after.floored or not variance.value else 0
    return t_test(gap, variance, width, least)


def _projected(deviations: Array, length: int, seed: int) -> Array:
    """Random signs, summed in `length` blocks, and then rotated."""
    random, length = np.random.default_rng(seed), min(length, len(deviations))
    signs, blocks = random.choice((-1, 1), len(deviations)), random.permutation(len(deviations))
    return np.asarray(_rotation(length, seed) @ np.bincount(blocks % length, signs * deviations))


@lru_cache(maxsize=8)
def _rotation(length: int, seed: int) -> Array:
    q, r = np.linalg.qr(np.random.default_rng(seed).standard_normal((length, length)))
    # Signs are each linear algebra library's own choice, and two builds must agree.
    return np.asarray(q * np.sign(np.diag(r)))


def _packed(vector: Array) -> str:
    return base64.b64encode(vector.astype("<f4").tobytes()).decode()


def _unpacked(sketch: Sketch, score: Score) -> Deviations:
    parts = (sketch.mean, sketch.wobble, sketch.strata)
    mean, between_repeats, strata = (
        np.frombuffer(base64.b64decode(p), "<f4").astype(float) for p in parts
    )
    by_split = score.pairing.replicates if score.pairing and score.aggregation == "mean" else []
    scores = np.array(by_split, dtype=float)
    return Deviations(mean, between_repeats, strata, scores)
