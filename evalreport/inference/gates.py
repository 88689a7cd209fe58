"""Checks models against a study's gates. A gate that cannot be evaluated fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalreport.data.slicing import Slicing
from evalreport.inference.choices import for_interval, for_pair
from evalreport.inference.comparisons import identical
from evalreport.inference.estimate import Estimate, NotEstimable, difference, with_most_runs
from evalreport.inference.methods.method import Method, Options
from evalreport.inference.scores import Scorer
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction
from evalreport.metrics.statistic import NotAvailable
from evalreport.results import rounding
from evalreport.results.cohorts import FINAL
from evalreport.results.gates import DisparityName, Gate, opening
from evalreport.results.wording import quoted
from evalreport.stats.intervals import Interval
from evalreport.study.schema.gates import GateSpec

# Relative tolerance for floating-point error when a score is compared with its bound.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Condition:
    """A gate on one dataset, before it is judged."""

    spec: GateSpec
    dataset: str
    # With a `disparity` or `is_psi`, only the metric's name and title are used.
    metric: Metric
    slicing: Slicing | None = None
    disparity: DisparityName | None = None
    # The title of the external test set that the gate applies to, if any.
    where: str = ""
    is_psi: bool = False

    @property
    def is_on_metric(self) -> bool:
        """Whether the gate judges a metric's score, and no disparity or shift."""
        return not (self.disparity or self.is_psi)

    @property
    def cohort(self) -> str | None:
        return FINAL if self.spec.final_test else self.spec.external

    @property
    def on_interval(self) -> bool:
        return self.spec.on == "interval" if self.spec.on else self.spec.rival is not None

    @property
    def sign(self) -> int:
        """1 if the observed number must be high, and -1 if it must be low."""
        if self.spec.rival is None:
            return 1 if self.spec.rule == "at_least" else -1
        return self.metric.sign

    @property
    def bound(self) -> float:
        """The pass threshold for the score or, with a rival model, for the difference of scores."""
        spec = self.spec
        if spec.rival is None:
            return float(getattr(spec, spec.rule))
        return self.sign * (spec.margin or 0) * (1 if spec.rule == "beats" else -1) or 0.0

    def holds(self, observed: float) -> bool:
        lead, slack = self.sign * (observed - self.bound), _ROUNDING * abs(self.bound)
        return lead > slack if self.spec.rule == "beats" else lead >= -slack

    @property
    def demand(self) -> str:
        """The sentence that says what the gate asks for."""
        spec, margin = self.spec, _unrounded(self.spec.margin or 0)
        text = {
            "at_least": f"{self.metric.title} of at least {_unrounded(self.bound)}",
            "at_most": f"{self.metric.title} of at most {_unrounded(self.bound)}",
            "beats": f"on {self.metric.title}" + (f" by over {margin}" if spec.margin else ""),
            "not_worse_than": f"on {self.metric.title} by over {margin}",
        }[spec.rule]
        if self.slicing:
            text += (
                f" {'over the slices' if self.disparity else 'in every slice'} of "
                f"{quoted(self.slicing.name)}"
            )
        where = (
            " on the final test set" if spec.final_test else f" in {self.where}" * bool(self.where)
        )
        start = "".join(opening(spec.model, spec.rule, spec.rival, str))
        return f"{start} {text}{where}."

    def role(self, model: str) -> str:
        """What messages call a model. Names appear only in `demand`, where pages replace them."""
        return "the model" if model == self.spec.model else "its rival"

    def outcome(self, observed: float | None, detail: str, *, passed: bool | None = None) -> Gate:
        """The judged gate, whose message is the demand and then the `detail`."""
        spec = self.spec
        return Gate(
            model=spec.model,
            dataset=self.dataset,
            metric=self.metric.name,
            rule=spec.rule,
            rival=spec.rival,
            bound=self.bound,
            on="interval" if self.on_interval else "estimate",
            final_test=spec.final_test,
            external=spec.external,
            slice=self.slicing.name if self.slicing else None,
            observed=observed,
            passed=passed or (observed is not None and self.holds(observed)),
            message=f"{self.demand} {detail}",
        )

    def observe(
        self, value: float, interval: Interval | None, confidence: float, kind: str = ""
    ) -> tuple[float | None, str]:
        """Returns the number to compare with `bound`, and a sentence that reports the score.

        The number is `value` or, if `on_interval`, the interval's worse limit. `kind` says in
        plain words what is special about the interval.
        """
        observed: float | None = value
        if self.on_interval:
            observed = interval[self.sign < 0] if interval else None
        low, high = interval or (None, None)
        places = rounding.decimals(value, low, high)
        # Rounding must not make a miss look like a pass, or a pass like a miss.
        while observed is not None and places < 8:
            if self.holds(round(observed, places)) == self.holds(observed):
                break
            places += 1
        signed = self.spec.rival is not None
        text = f"{rounding.with_interval(value, low, high, signed=signed, places=places)}."
        if observed is None:
            return None, f"{text} The gate needs an interval."
        if self.on_interval:
            end = "lower" if self.sign > 0 else "upper"
            text += f" The {end} end of the {confidence * 100:g}% interval decides"
            text += f" ({kind})." if kind else "."
            if self.holds(value) and not self.holds(observed):
                text += " The estimate would pass, but these data do not show it."
        return observed, text

    def decided(
        self, value: float, interval: Interval | None, lack: str, confidence: float, *, rough: bool
    ) -> Gate:
        """The gate as a score or a difference decides it. `lack` says why it has no interval."""
        observed, text = self.observe(value, interval, confidence, "approximate" if rough else "")
        distance = "" if self.metric.ideal is None else f" in distance from {self.metric.ideal:g}"
        text = f"{'It has' if self.spec.rival is None else f'The difference{distance} is'} {text}"
        return self.outcome(observed, f"{text} {lack}" if observed is None else text)


def judge(
    condition: Condition, scorer: Scorer, predictions: Mapping[str, Sequence[Prediction]]
) -> Gate:
    """Evaluates one gate. A model that is absent from `predictions` failed to run, and fails it."""
    spec = condition.spec
    try:
        models = [
            _estimate(name, condition, scorer, predictions)
            for name in filter(None, (spec.model, spec.rival))
        ]
    except NotAvailable as reason:
        return condition.outcome(None, str(reason))
    if spec.rule == "not_worse_than" and identical(*models):
        return condition.outcome(0.0, "Their predictions are identical.", passed=True)
    return _decide(condition, *models)


def _estimate(
    name: str, condition: Condition, scorer: Scorer, predictions: Mapping[str, Sequence[Prediction]]
) -> Estimate:
    if name not in predictions:
        raise NotAvailable(f"{condition.role(name).capitalize()} failed.")
    try:
        return scorer.estimate(condition.metric, predictions[name])
    except NotAvailable as reason:
        raise NotAvailable(f"It is not available for {condition.role(name)}. {reason}") from None


def _decide(condition: Condition, model: Estimate, rival: Estimate | None = None) -> Gate:
    if rival is not None:
        model, rival = model.compared, rival.compared
    value = model.value if rival is None else difference(model, rival)
    method = for_interval(model) if rival is None else for_pair(with_most_runs(model, rival))
    try:
        interval, lack = _interval(method, model, rival, condition.spec.margin), ""
    except NotEstimable as reason:
        interval, lack = None, str(reason)
    confidence = model.design.confidence
    return condition.decided(value, interval, lack, confidence, rough=method.info.approximate)


def _interval(
    method: Method, model: Estimate, rival: Estimate | None, margin: float | None
) -> Interval | None:
    if rival:
        return method.test(model, rival, Options(margin)).interval(model.design.confidence)
    return method.interval(model, model.design.confidence)


def _unrounded(value: float) -> str:
    return f"{value:.12g}".replace("-", rounding.MINUS)
