"""The axes of a chart of y against x: their scales, and where each puts a value."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from evalreport.report.charts.vega import Spec, Ticks, around, axis
from evalreport.report.text import distinct
from evalreport.results.rounding import decimals

Scale = Literal["linear", "from zero", "count", "log", "stretched", "steps"]

_STRETCHED_TICKS = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1)
_NEAR_AN_END = (0, 0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
_ZOOMED_TICKS = (*_NEAR_AN_END, 0.5, *(1 - tick for tick in reversed(_NEAR_AN_END)))
_PLAIN = "format(datum.value, ',~r')"
FEWEST_LOG_TICKS, _MOST_LOG_TICKS = 3, 6
# Values that differ by less than this share of their size differ only by rounding.
_NOISE = 1e-9


@dataclass(frozen=True)
class Axis:
    """A chart's axis. With no `ends`, it fits the values, with `padding` pixels to spare.

    The scale `stretched` runs from 0 to 1 and expands both ends. `steps`
    is ordinal: the values 0, 1, 2 and so on, labelled by `steps`.
    """

    title: str | None
    scale: Scale = "linear"
    ends: tuple[float, float] | None = None
    padding: int = 14
    grid: bool = True
    steps: Sequence[str] = ()
    # The pixels past which the title is cut.
    title_room: int | None = None

    @property
    def is_logarithmic(self) -> bool:
        return self.scale == "log"

    def place(self, value: float) -> float:
        """Transforms a data value to the coordinate that Vega plots."""
        return _stretch(value) if self.scale == "stretched" else value

    def extent(self, values: Sequence[float]) -> Sequence[float]:
        """The limits of an axis that is fitted to `values`."""
        return _log_range(values)[0] if self.is_logarithmic else (min(values), max(values))

    @property
    def zoomed_ticks(self) -> Ticks:
        """The (position, label) ticks for a zoomed `stretched` or `steps` axis.

        Empty for others.
        """
        if self.scale == "stretched":
            return tuple((_stretch(tick), f"{tick:g}") for tick in _ZOOMED_TICKS)
        names = [*dict.fromkeys(self.steps)]
        labels = dict(zip(names, distinct(names, 19), strict=True))
        return tuple(enumerate(labels[step] for step in self.steps))

    def spec(self, along: str, values: Sequence[float]) -> Spec:
        """The scale and the axis in Vega-Lite, `along` x or y, for dots at these values."""
        scale = around(self.padding, domain=self.ends) if self.ends else around(self.padding)
        options: Spec = {} if self.grid else {"grid": False}
        if self.title_room:
            options["titleLimit"] = self.title_room
        match self.scale:
            case "steps":
                # The labels are users' text, so text marks draw them and no Vega expression holds
                # them.
                options |= {"title": self.title, "labels": False, "titlePadding": 24}
                domain = [0, len(self.steps) - 1]
                scale = {"domain": domain, "nice": False, "padding": self.padding}
                return {"scale": scale, "axis": options}
            case "from zero":
                scale = {"zero": True}
            case "count":
                options |= {"ticks": max(1, min(5, int(max(values) - min(values)))), "format": ",d"}
            case "log":
                ends, ticks = _log_range(values)
                scale = {"type": "log", "domain": ends, "nice": False}
                options |= {"ticks": 20, "values": ticks, "labelExpr": log_labels(ticks)}
            case "stretched":
                ticks = [*map(_stretch, _STRETCHED_TICKS)]
                labels = json.dumps([f"{tick:g}" for tick in _STRETCHED_TICKS])
                label = f"{labels}[indexof({ticks}, datum.value)]"
                options |= {"ticks": len(ticks), "values": ticks, "labelExpr": label}
        return {"scale": scale, "axis": axis(self.title, along, **options)}


def _stretch(share: float) -> float:
    """Tukey's folded cube root. It opens up both ends as log-odds do, but has room for 0 and 1."""
    share = min(max(share, 0), 1)
    return round(float(1 + share ** (1 / 3) - (1 - share) ** (1 / 3)) / 2, 4)


def log_labels(ticks: Sequence[float]) -> str:
    """The Vega expression that labels a logarithmic axis's `ticks`, in one short format."""
    sizes = [abs(tick) for tick in ticks if tick]
    least, most = min(sizes), max(sizes)
    if least >= 1e-4 and most < 1e5:
        style = ",~r"
    else:
        style = "~s" if least >= 1 and most < 1e15 else "~e"
    return f"datum.value ? replace(format(datum.value, '{style}'), 'G', 'B') : '0'"


def round_numbers(digits: Sequence[int], powers: range) -> list[float]:
    """Each of the `digits` times ten to each of the `powers`, in order."""
    return [float(f"{digit}e{power}") for power in powers for digit in digits]


def _ladders(low: float, high: float) -> Iterator[list[float]]:
    """Sets of round numbers that reach beyond `low` and `high`, from fine to coarse."""
    first, last = math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 1
    for digits in [(1, 2, 5), (1, 3)]:
        yield round_numbers(digits, range(first, last + 1))
    for stride in range(1, last - first + 1):
        yield round_numbers([1], range(first - first % stride, last + stride, stride))


def _log_range(values: Sequence[float]) -> tuple[list[float], list[float]]:
    """The ends and the ticks of a logarithmic axis that holds these values."""
    low, high = min(values), max(values)
    for ladder in _ladders(low, high):
        first = max(i for i, tick in enumerate(ladder) if tick <= low * 1.000001)
        last = min(i for i, tick in enumerate(ladder) if tick > high)
        ticks = ladder[first : max(last + 1, first + FEWEST_LOG_TICKS)]
        if len(ticks) <= _MOST_LOG_TICKS:
            break
    return [ticks[0] / 1.15, ticks[-1] * 1.15], ticks


def legible(spec: Spec) -> Spec:
    """A chart's Vega-Lite, with no linear axis so short that its ticks are long or print alike."""
    layers = spec["layer"]
    for along in ("x", "y"):
        scaled = [layer for layer in layers if _is_linear(layer["encoding"].get(along, {}))]
        values = [value for layer in scaled for value in _reach(layer, along, spec["datasets"])]
        domain = _wider(min(values), max(values)) if values else None
        if domain:
            layers = [
                _with_domain(layer, along, domain) if layer in scaled else layer for layer in layers
            ]
    return spec | {"layer": layers}


def _is_linear(channel: Spec) -> bool:
    """Whether a channel has a linear scale, and an axis whose ticks Vega picks and labels."""
    scale, labelled = channel.get("scale"), "labelExpr" in (channel.get("axis") or {})
    return bool(scale and labelled and "type" not in scale and "values" not in channel["axis"])


def _reach(layer: Spec, along: str, datasets: Spec) -> list[float]:
    """The values that a layer's axis must hold: its fixed ends, or else its marks' places."""
    encoding = layer["encoding"]
    scale = encoding[along]["scale"]
    if "domain" in scale:
        return list(scale["domain"])
    values = [0.0] if scale.get("zero") else []
    for field in filter(None, (encoding.get(end, {}).get("field") for end in (along, f"{along}2"))):
        for datum in datasets[layer["data"]["name"]]:
            values += datum[field] if isinstance(datum[field], list) else [datum[field]]
    return [value for value in values if value is not None]


def _wider(low: float, high: float) -> tuple[float, float] | None:
    """The ends for an axis that is too short, or None. A constant's ends are equal, and round."""
    size, middle = max(-low, high), low / 2 + high / 2
    if high - low <= _NOISE * size:
        constant = float(f"{round(middle, decimals(middle) + 1):.5g}")
        return constant, constant
    # A label has at most seven digits or, with an exponent, four.
    least = max(size * 1e-5, 1e-6) if 1e-4 <= size < 1e14 else size * 1e-2
    return (middle - least / 2, middle + least / 2) if high - low < least else None


def _with_domain(layer: Spec, along: str, domain: tuple[float, float]) -> Spec:
    channel = layer["encoding"][along]
    channel = channel | {"scale": channel["scale"] | {"domain": list(domain)}}
    if domain[0] == domain[1] and 1e-4 <= abs(domain[0]) < 1e5:
        # Vega takes a label's decimals from the step between ticks, and here there is none.
        channel["axis"] = channel["axis"] | {"labelExpr": _PLAIN}
    return layer | {"encoding": layer["encoding"] | {along: channel}}
