"""A model's score on a metric, with its interval."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalreport.inference.choices import for_interval, for_pair
from evalreport.inference.estimate import Design, Estimate, NotEstimable
from evalreport.inference.methods.fold_scores import Untestable
from evalreport.inference.pairing import Pairer
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.scores import MethodInfo, Score
from evalreport.stats.influence import covariance


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores models on one design. `methods` describes every method used so far."""

    design: Design
    methods: dict[str, MethodInfo] = field(default_factory=dict)
    _estimates: dict[tuple[object, ...], Estimate] = field(default_factory=dict)

    def estimate(self, metric: Metric, predictions: Sequence[Prediction]) -> Estimate:
        """The `Estimate` for these predictions, cached for scores, comparisons and gates."""
        if (key := (metric.name, *predictions)) not in self._estimates:
            self._estimates[key] = Estimate.of(self.design, metric, predictions)
        return self._estimates[key]

    def score(
        self,
        metric: Metric,
        test: Sequence[Prediction],
        train: Sequence[tuple[Array, Prediction]] = (),
        *,
        paired: bool = False,
    ) -> Score:
        """A score with its interval, from each split's predictions for test and training rows.

        If `paired`, the score includes a `Pairing`, for `diff` to test it against another build.
        """
        try:
            estimate = self.estimate(metric, test)
        except NotAvailable as error:
            return Score(reason=str(error))
        method, trained = for_interval(estimate), Score()
        self.methods[method.key] = method.info
        low = high = reason = None
        try:
            low, high = method.interval(estimate, self.design.confidence)
        except NotEstimable as error:
            reason = None if isinstance(error, Untestable) else str(error)
        if train:
            rows, predictions = zip(*train, strict=True)
            trained = Scorer(self.design.on_training(rows, metric)).score(metric, predictions)
        return Score(
            value=estimate.value,
            low=low,
            high=high,
            train=trained.value,
            train_low=trained.low,
            train_high=trained.high,
            splits=estimate.scores.tolist(),
            aggregation="pooled" if estimate.pooled else "mean",
            method=method.key,
            reason=reason,
            pairing=self._pairer(estimate) if paired else None,
        )

    def covariance(
        self, metric: Metric, predictions: Mapping[str, Sequence[Prediction]]
    ) -> dict[str, dict[str, float]]:
        """The covariance of the scores' errors, among the models for which it can be estimated."""
        influences = {}
        for name, of_model in predictions.items():
            with suppress(NotAvailable, NotEstimable):
                model = self.estimate(metric, of_model).compared
                influences[name] = model.influences(for_pair(model).measure)
        table = covariance([*influences.values()])
        if not np.isfinite(table).all():
            return {}
        # The last digits of a sum depend on the number of threads.
        return {
            name: {other: float(f"{cell:.9g}") for other, cell in zip(influences, row, strict=True)}
            for name, row in zip(influences, table, strict=True)
        }

    @cached_property
    def _pairer(self) -> Pairer:
        return Pairer(self.design)
