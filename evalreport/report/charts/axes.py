"""The axes of a chart of y against x: their scales, and where each puts a value."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evalreport.report.charts.vega import Spec, Ticks, around, axis
from evalreport.results.wording import shorten

Scale = Literal["linear", "from zero", "count", "log", "seconds", "stretched", "steps"]

_STRETCHED_TICKS = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1)
_NEAR_AN_END = (0, 0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
_ZOOMED_TICKS = (*_NEAR_AN_END, 0.5, *(1 - tick for tick in reversed(_NEAR_AN_END)))
_PLAIN = "format(datum.value, ',~r')"
_SECONDS = f"datum.value < 1 ? format(datum.value * 1000, '~g') + ' ms' : {_PLAIN} + ' s'"
# A clock can read 0, which a logarithmic axis cannot show.
_LEAST_SECONDS = 1e-6


@dataclass(frozen=True)
class Axis:
    """A chart's axis. With no `ends`, it fits the values, with `padding` pixels to spare.

    The scale `seconds` is logarithmic. `stretched` runs from 0 to 1 and expands both ends. `steps`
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
        return self.scale in ("log", "seconds")

    def place(self, value: float) -> float:
        """Transforms a data value to the coordinate that Vega plots."""
        if self.scale == "stretched":
            return _stretch(value)
        return max(value, _LEAST_SECONDS) if self.scale == "seconds" else value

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
        return tuple(enumerate(shorten(step, 19) for step in self.steps))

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
            case "log" | "seconds":
                ends, ticks = _log_range(values)
                scale = {"type": "log", "domain": ends, "nice": False}
                label = _SECONDS if self.scale == "seconds" else _PLAIN
                options |= {"ticks": 20, "values": ticks, "labelExpr": label}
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


def _log_range(values: Sequence[float]) -> tuple[list[float], list[float]]:
    """The ends and the ticks of a logarithmic axis that holds these values."""
    first, last = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
    steps = (1, 2, 5) if last - first < 3 else (1,)
    ticks = [step * 10.0**power for power in range(first, last + 1) for step in steps]
    low = max(tick for tick in ticks if tick <= min(values) * 1.000001)
    high = min(tick for tick in ticks if tick > max(values))
    return [low / 1.15, high * 1.15], ticks
