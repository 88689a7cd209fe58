"""Factories for the built-in metrics that take arguments, such as F-beta and pinball loss."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from evalreport.core.errors import Refused, unknown
from evalreport.metrics import counts, losses, operating, ranking
from evalreport.metrics.metric import ENOUGH_CASES, Metric, loss, share
from evalreport.metrics.table import MULTICLASS, averaged

Maker = Callable[..., Metric]


def _number(name: str, value: Any, low: float, high: float, *, closed: bool = False) -> float:
    """Returns `value` as a float. Refuses it outside (low, high), or (low, high] if `closed`."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or not (low < value < high or (closed and value == high)):
        upper = "" if math.isinf(high) else f" and {'at most' if closed else 'below'} {high:g}"
        raise Refused(f"must be a number above {low:g}{upper}.", name)
    return float(value)


def _percent(value: float) -> str:
    return f"{100 * value:.4g}%"


def _net_benefit(threshold: float) -> Metric:
    formula = operating.net_benefit(_number("threshold", threshold, 0, 1))
    title = f"Net benefit at {_percent(threshold)}"
    meaning = "the {rows} found for each row, less false alarms at the threshold's odds"
    return Metric(
        title=title,
        meaning=meaning,
        formula=formula,
        needs="probabilities",
        citation="Vickers and Elkin, 2006",
    )


def _cost(false_positive: float | str, false_negative: float | str) -> Metric:
    given = {"false_positive": false_positive, "false_negative": false_negative}
    for name, price in given.items():
        if not isinstance(price, str) and price != 0:
            _number(name, price, 0, math.inf)
    columns = tuple(price for price in given.values() if isinstance(price, str))
    alarm, miss = (
        f"the row's “{price}”" if isinstance(price, str) else f"{price:,.12g}"
        for price in given.values()
    )
    meaning = f"the mean cost of a row, where a false alarm costs {alarm} and a miss {miss}"
    return loss(
        "Cost",
        # A meaning is a format string, and a column's name may have braces.
        meaning.replace("{", "{{").replace("}", "}}"),
        operating.cost(**given),
        columns=columns,
    )


def _lift(top: float) -> Metric:
    formula = operating.swept(operating.lift(_number("top", top, 0, 1, closed=True)))
    return Metric(
        title=f"Lift in the top {_percent(top)}",
        meaning="how many times as common {rows} are among the highest scores as among all",
        formula=formula,
        needs="scores",
        range=(0, 1 / top),
        requires=ENOUGH_CASES,
        size=counts.positive_rows,
    )


def _recall_at(name: str, level: float, sweep: Callable[[float], operating.OfSweep]) -> Metric:
    formula = operating.swept(sweep(_number(name, level, 0, 1, closed=True)))
    title = f"Recall at {_percent(level)} {name}"
    meaning = f"the share of {{rows}} that can be found at that {name}"
    return share(
        title, meaning, formula, counts.positive_rows, needs="scores", requires=ENOUGH_CASES
    )


def _fbeta(average: counts.Average) -> Maker:
    def make(beta: float) -> Metric:
        per_class = counts.fbeta(_number("beta", beta, 0, math.inf))
        meaning = "a score from 0 to 1 that weighs finding {rows} against false alarms"
        return averaged(f"F{beta:g}", meaning, per_class, average)

    return make


def _pinball(quantile: float) -> Metric:
    formula = losses.mean(losses.pinball(_number("quantile", quantile, 0, 1)))
    meaning = "the error of a quantile, where one side costs more than the other"
    return loss(f"Pinball loss at {_percent(quantile)}", meaning, formula)


def _top_k(k: int = 2) -> Metric:
    if type(k) is not int or k < 1:
        raise Refused("must be a whole number above 0.", "k")
    usual = MULTICLASS["top_k_accuracy"]
    likeliest = "the likeliest" if k == 1 else f"among the {k} likeliest"
    return replace(
        usual,
        title=f"Top-{k} accuracy",
        meaning=usual.meaning if k == 2 else f"how often the true class is {likeliest}",
        formula=partial(ranking.top_k_accuracy, k=k),
    )


BINARY_MAKERS: dict[str, Maker] = {
    "net_benefit": _net_benefit,
    "cost": _cost,
    "lift": _lift,
    "recall_at_precision": lambda precision: _recall_at(
        "precision", precision, operating.recall_at_precision
    ),
    "recall_at_specificity": lambda specificity: _recall_at(
        "specificity", specificity, operating.recall_at_specificity
    ),
    "fbeta": _fbeta("positive"),
}
MULTICLASS_MAKERS: dict[str, Maker] = {"fbeta": _fbeta("macro"), "top_k_accuracy": _top_k}
REGRESSION_MAKERS: dict[str, Maker] = {"pinball": _pinball}
MAKERS = MULTICLASS_MAKERS | BINARY_MAKERS | REGRESSION_MAKERS


def made(name: str, maker: Maker, params: Mapping[str, Any]) -> Metric:
    """Builds a metric by calling `maker` with `params`. Refuses unknown and missing arguments."""
    parameters = inspect.signature(maker).parameters
    takes = list(parameters)
    for key in params.keys() - takes:
        raise unknown(f'{name} has no argument "{key}".', key, takes, key)
    if any(key not in params and p.default is p.empty for key, p in parameters.items()):
        arguments = ", ".join(f"{key} = ..." for key in takes)
        raise Refused(
            f'The metric "{name}" needs arguments. Give them in a [metrics.NAME] table, as '
            f'builtin = "{name}" and params = {{ {arguments} }}.'
        )
    return replace(maker(**params), params=dict(params))
