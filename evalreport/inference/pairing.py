"""Summaries of a score that are stored in the results, so that `diff` can test two builds.

A `Pairing` holds the score on resamples that are the same in every build. A `Sketch` holds a random
projection of a cross-validated score's per-row deviations. The projection preserves sums of
squares: exactly if it is no shorter than the deviations, and otherwise within about 10%. Both are
seeded from the targets, so no row's value can be recovered without the data.
"""

import base64
import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from evalreport.core.hashing import digest
from evalreport.inference import methods
from evalreport.inference.estimate import Design, Estimate, NotEstimable, negligible
from evalreport.inference.intervals import Test, least_variance, t_test
from evalreport.inference.items import run_variance, with_runs
from evalreport.inference.methods import for_pair
from evalreport.inference.rows import KFoldVariance
from evalreport.inference.variance import TOO_FEW, DeLong
from evalreport.metrics.grades import GradeMetric, has_runs
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.scores import Pairing, Score, Sketch
from evalreport.stats import resampling, rows
from evalreport.stats.intervals import Variance
from evalreport.stats.rows import Deviations, TrainingRule

_REPLICATES = 200
_FIGURES = 9
_PROBED_ROWS = 2_000
# The projected lengths of `Deviations.mean` and `Deviations.between_repeats`.
_MEAN, _BETWEEN_REPEATS = 512, 128


@dataclass(frozen=True, eq=False)
class Pairer:
    """Resamples one dataset's test rows in the same way for every model, in every build."""

    design: Design
    _keys: dict[str, str] = field(default_factory=dict)

    def __call__(self, estimate: Estimate) -> Pairing | None:
        """A score's pairing, or None where no test could be made."""
        model = estimate.compared
        if not model.by_split and (model.metric.kind == "extreme" or len(self._weights) < 2):
            return None
        method = methods.JACKKNIFE if self.design.grouped else methods.BOOTSTRAP
        if model.by_split:
            method = methods.by_folds(model)
        with np.errstate(all="ignore"):
            replicates = model.scores if model.by_split else self._resampled(model)
        # The estimator's variance is a fixed multiple of the sample variance: probe for it.
        probe, floored = np.arange(len(replicates), dtype=float), True
        assert method.estimator is not None
        variance = method.estimator.pair_variance(probe, model, model)
        if method is methods.BOOTSTRAP:
            # The other build's tails are unknown, so use this model's. Few resamples lower df too.
            df = min(variance.df, model.tail_df) if model.metric.heavy_tailed else variance.df
            variance = replace(variance, df=1 / (1 / df + 1 / (_REPLICATES - 1)))
            varies = np.abs(replicates).max() > negligible(model)
            floored = model.metric.kind != "auc" or DeLong().has_variance_floor(model) or not varies
        if model.metric.name not in self._keys:
            fingerprint = self._fingerprint(model.metric, is_distance=model is not estimate)
            shared = method.key, model.pooled, self._hash, fingerprint
            self._keys[model.metric.name] = digest(*shared)
        runs = run_variance(model) if has_runs(model.metric) else Variance(0, 0)
        return Pairing(
            key=self._keys[model.metric.name],
            method=method.info.title,
            replicates=[float(f"{replicate:.{_FIGURES}g}") for replicate in replicates],
            factor=variance.value / probe.var(ddof=1),
            df=variance.df,
            size=model.size if floored else 0,
            width=model.metric.width,
            run_variance=runs.value,
            runs=int(runs.df) + 1 if runs.value else 1,
            sketch=sketch(model, self._seed, self._keys[model.metric.name]),
        )

    def _resampled(self, model: Estimate) -> Array:
        statistic, weights = model.statistic, self._weights
        if model.metric.kind == "auc" and not self.design.grouped:
            return np.asarray(weights @ np.bincount(self._units, statistic.influence()))
        return self.design.resample(statistic, self._units, weights)

    @cached_property
    def _seed(self) -> int:
        """A seed hashed from the targets. The study's seed may change, and is public."""
        return int(digest("pairing", self.design.truth.values, self.design.once[0]), 16)

    @cached_property
    def _units(self) -> Array:
        return self.design.units(
            self._seed, _REPLICATES if self.design.grouped else resampling.MOST_UNITS
        )

    @cached_property
    def _weights(self) -> Array:
        count = int(self._units.max()) + 1
        if not self.design.grouped:
            return resampling.bootstrap_weights(count, self._seed, _REPLICATES)
        return resampling.jackknife_weights(count)

    @cached_property
    def _hash(self) -> str:
        return digest(
            [split.hash for split in self.design.splits.splits], self._units, self._weights
        )

    def _fingerprint(self, metric: Metric, *, is_distance: bool) -> str:
        """Text that identifies a metric, to detect one that was redefined between builds.

        It has the direction, and the score on random predictions or, for a `GradeMetric`, the
        parameters.
        """
        if isinstance(metric, GradeMetric):
            return f"{metric.higher_is_better} {metric.params}"
        random, truth = np.random.default_rng(self._seed), self.design.truth
        rows, others = random.choice(len(truth), (2, _PROBED_ROWS))
        chances = random.dirichlet(np.ones(len(truth.classes)), len(rows))
        try:
            score = metric.score(truth.take(rows), Prediction(truth.values[others], chances))
        except NotAvailable:
            score = math.nan
        # A distance from the ideal has a sign that depends on the model, so drop the sign.
        score = abs(score) if is_distance else score
        return f"{metric.higher_is_better} {score:.{_FIGURES}g}"


def paired_test(gap: float, old: Pairing, new: Pairing) -> Test:
    """A paired t test of the difference `gap` between two builds, whose pairings share a key."""
    gaps = np.array(new.replicates, dtype=float) - np.array(old.replicates, dtype=float)
    variance = new.factor * resampling.bootstrap_variance(gaps) if len(gaps) > 1 else math.nan
    if not math.isfinite(variance):
        raise NotEstimable(TOO_FEW)
    largest = max(abs(replicate or 0) for replicate in (*old.replicates, *new.replicates))
    if math.sqrt(variance) <= 10.0 ** (2 - _FIGURES) * largest:
        variance = 0.0
    size = min(filter(None, (old.size, new.size)), default=0) if new.width else 0
    df, width = min(old.df, new.df), new.width or math.inf
    runs = (Variance(pairing.run_variance, max(pairing.runs - 1, 1)) for pairing in (old, new))
    return t_test(
        gap, with_runs(Variance(variance, df), *runs), width, least_variance(gap, width, size)
    )


def sketch(model: Estimate, seed: int, key: str) -> Sketch | None:
    """A score's `Sketch`, if its method is influence-based. `key` hashes the splits and metric."""
    method, design = for_pair(model), model.design
    if not isinstance(estimator := method.estimator, KFoldVariance):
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
        floored=estimator.has_variance_floor(model),
    )


def sketched_test(old: Score, new: Score, gap: float) -> Test | None:
    """Tests the difference `gap` from two scores' sketches. None unless their sketch keys match."""
    if not (old.pairing and new.pairing):
        return None
    before, after = old.pairing.sketch, new.pairing.sketch
    if before is None or after is None or before.key != after.key:
        return None
    gaps = _unpacked(after, new) - _unpacked(before, old)
    width, df = new.pairing.width or math.inf, min(before.df, after.df)
    size = min(filter(None, (before.size, after.size)), default=0)
    if size and after.floored:
        # Proportions differ by whole rows, and a variance from d discordant rows has df = 2d.
        df = min(after.most_df, max(2 * float(gaps.mean @ gaps.mean) * (size / width) ** 2, 3))
    variance = rows.variance(
        gaps, TrainingRule(after.repeats, after.cap, after.slope), df, after.most_df
    )
    if math.sqrt(variance.value) <= 1e-6 * float(np.linalg.norm(_unpacked(after, new).mean)):
        variance = replace(variance, value=0.0)
    least = least_variance(gap, width, size) if after.floored or not variance.value else 0
    return t_test(gap, variance, width, least)


def _projected(deviations: Array, length: int, seed: int) -> Array:
    """A random projection: deviations get random signs, are summed in blocks, and are rotated."""
    random, length = np.random.default_rng(seed), min(length, len(deviations))
    signs, blocks = random.choice((-1, 1), len(deviations)), random.permutation(len(deviations))
    return np.asarray(_rotation(length, seed) @ np.bincount(blocks % length, signs * deviations))


@lru_cache(maxsize=8)
def _rotation(length: int, seed: int) -> Array:
    q, r = np.linalg.qr(np.random.default_rng(seed).standard_normal((length, length)))
    # The signs in a QR decomposition vary between libraries, so fix them for builds to agree.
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
