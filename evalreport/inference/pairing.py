"""A score's influences in the form that the results store, so that `diff` can test two builds.

A `Pairing` holds a random projection of them, which preserves sums of squares: exactly if it is no
shorter than they are, and otherwise within about 10%. It is seeded from the targets or from items'
ids, so no row's value can be recovered without those.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from evalreport.core.hashing import digest
from evalreport.inference.choices import for_pair
from evalreport.inference.estimate import Design, Estimate, NotEstimable
from evalreport.inference.intervals import Test, difference_test, floor_of, t_test
from evalreport.metrics.grades import GradeMetric
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.pairing import Pairing, packed, unpacked
from evalreport.stats.influence import Influences, TrainingRule, in_pair
from evalreport.stats.intervals import Floor, Variance, total

_FIGURES = 9
_PROBED_ROWS = 2_000
# The projected lengths of `Influences.by_unit` and `Influences.between_repeats`.
_BY_UNIT, _BETWEEN_REPEATS = 512, 128
# A difference of stored influences that is this small beside them is their rounding.
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Pairer:
    """Projects influences on one dataset's test rows in the same way in every build."""

    design: Design
    _keys: dict[str, str] = field(default_factory=dict)

    def __call__(self, estimate: Estimate) -> Pairing | None:
        """A score's pairing, or None where no test could be made."""
        model = estimate.compared
        method = for_pair(model)
        try:
            influences = model.influences(method.measure)
        except NotEstimable:
            return None
        if model.metric.name not in self._keys:
            fingerprint = self._fingerprint(model.metric, is_distance=model is not estimate)
            # Runs change a method's name, and not its influences, so a build may add some.
            kind = for_pair(model.runs[0]).key if model.runs else method.key
            self._keys[model.metric.name] = digest(kind, self._hash, fingerprint)
        floor, (runs,) = floor_of(model), influences.runs or (Variance(0, 0),)
        # A projection that is not exact would give a skew that is all noise.
        has_skew = influences.cube_weight and len(influences.by_unit) <= _BY_UNIT
        squares = influences.cube_weight * influences.by_unit**2 if has_skew else np.zeros(0)
        return Pairing(
            key=self._keys[model.metric.name],
            method=method.pairing_title,
            by_unit=packed(_projected(influences.by_unit, _BY_UNIT, self._seed)),
            squares=packed(_projected(squares, _BY_UNIT, self._seed)),
            between_repeats=packed(
                _projected(influences.between_repeats, _BETWEEN_REPEATS, self._seed)
            ),
            strata=packed(influences.strata),
            split_scores=influences.split_scores.tolist(),
            df=influences.df,
            **vars(influences.training),
            run_variance=in_pair(runs).value,
            runs=int(runs.df) + 1,
            width=floor.width,
            size=floor.size,
            unseen=floor.unseen,
            floor_df=floor.df,
            floor_binds=floor.binds,
        )

    @cached_property
    def _seed(self) -> int:
        """A seed hashed from the targets or ids. The study's seed may change, and is public."""
        design = self.design
        private = design.truth.values if design.ids is None else [*map(str, design.ids)]
        return int(digest("pairing", private, design.once[0]), 16)

    @cached_property
    def _hash(self) -> str:
        return digest([split.hash for split in self.design.splits.splits], self.design.units)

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
            guesses = truth.values[others]
            quantiles = guesses[:, None] + np.array(truth.levels) * np.ptp(truth.values)
            score = metric.score(
                truth.take(rows), Prediction(guesses, chances, quantiles=quantiles)
            )
        except NotAvailable:
            score = math.nan
        # A distance from the ideal has a sign that depends on the model, so drop the sign.
        score = abs(score) if is_distance else score
        return f"{metric.higher_is_better} {score:.{_FIGURES}g}"


def _influences(pairing: Pairing) -> Influences:
    """A pairing's projected influences."""
    runs = Variance(pairing.run_variance, max(pairing.runs - 1, 1), pairing.run_variance)
    return Influences(
        unpacked(pairing.by_unit),
        pairing.df or math.inf,
        cube_weight=0,
        between_repeats=unpacked(pairing.between_repeats),
        strata=unpacked(pairing.strata),
        split_scores=np.array(pairing.split_scores, dtype=float),
        training=TrainingRule(pairing.cap, pairing.slope, pairing.repeats, pairing.fewest_fits),
        runs=(runs,),
    )


def _floor(pairing: Pairing) -> Floor:
    width, df = pairing.width or math.inf, pairing.floor_df or math.inf
    return Floor(width, pairing.size, pairing.unseen, df, pairing.floor_binds)


def paired_test(gap: float, old: Pairing, new: Pairing) -> Test:
    """The test of the difference `gap` between two builds' scores of one metric on the same rows.

    Influences that were stored in different forms cannot be subtracted. The two scores then count
    as independent, which errs on the wide side.
    """
    before, after, floor = _influences(old), _influences(new), _floor(new) | _floor(old)
    if old.form != new.form:
        return t_test(gap, total([before.variance, after.variance]), floor)
    rounding = _ROUNDING * float(np.linalg.norm(after.by_unit))
    return difference_test(gap, _with_skew(after - before, old, new), floor, rounding)


def _with_skew(gaps: Influences, old: Pairing, new: Pairing) -> Influences:
    """The influences of a difference, as one value that has their size and skew."""
    a, b, a2, b2 = map(unpacked, (new.by_unit, old.by_unit, new.squares, old.squares))
    size = float(np.linalg.norm(gaps.by_unit))
    if not (len(a2) and len(b2)) or size <= _ROUNDING ** (1 / 3) * np.linalg.norm(a):
        return gaps
    # The sum of (a − b)³, from inner products, which a rotation keeps.
    cubes = float((a2 + 3 * b2) @ a - (3 * a2 + b2) @ b)
    return replace(gaps, by_unit=np.array([size]), cube_weight=cubes / size**3)


def _projected(deviations: Array, length: int, seed: int) -> Array:
    """A random projection: deviations get random signs, are summed in blocks, and are rotated."""
    if not len(deviations):
        return deviations
    random, length = np.random.default_rng(seed), min(length, len(deviations))
    signs, blocks = random.choice((-1, 1), len(deviations)), random.permutation(len(deviations))
    return np.asarray(_rotation(length, seed) @ np.bincount(blocks % length, signs * deviations))


@lru_cache(maxsize=8)
def _rotation(length: int, seed: int) -> Array:
    q, r = np.linalg.qr(np.random.default_rng(seed).standard_normal((length, length)))
    # The signs in a QR decomposition vary between libraries, so fix them for builds to agree.
    return np.asarray(q * np.sign(np.diag(r)))
