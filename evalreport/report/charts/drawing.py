"""The one place where charts become Vega-Lite, and then SVG."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial, singledispatch
from typing import Any

from evalreport.report.charts import bins, heatmap, ranks, rows, xy
from evalreport.report.charts.axes import legible
from evalreport.report.charts.kinds import INK, Chart, IntervalChart, IntervalRow
from evalreport.report.charts.layouts import curve_chart, scatter_chart
from evalreport.report.charts.own import SpecChart, with_timed_tooltips
from evalreport.report.charts.screening import screened
from evalreport.report.charts.svg import compact
from evalreport.report.charts.vega import CONFIG, Spec
from evalreport.report.charts.xy import Line, Point
from evalreport.report.text import printable
from evalreport.results.geometry import Curve

VEGA_LITE = "6.4"
_SCHEMA = f"https://vega.github.io/schema/vega-lite/v{VEGA_LITE}.json"
_TIMES = re.compile(r'"temporal"|"time"|timeUnit|timeFormat')
_DRAW_INPUT = f"""
import sys, vl_convert
svg = vl_convert.vegalite_to_svg(input(), "{VEGA_LITE}", allowed_base_urls=[])
sys.stdout.buffer.write(svg.encode())
"""


@singledispatch
def _plot(chart: Chart) -> Spec:
    raise TypeError(f"No function is registered to plot a {type(chart).__name__}.")


# Each function's annotation says which kind of chart it takes.
_plot.register(rows.intervals)
_plot.register(rows.dots)
_plot.register(ranks.critical_difference)
_plot.register(bins.histogram)
_plot.register(bins.density)
_plot.register(heatmap.heatmap)
_plot.register(xy.plot)


def _printable(value: Any) -> Any:
    """A copy of a chart or its part, with every string made one line and valid in XML."""
    if isinstance(value, str):
        return " ".join(printable(value).split())
    if isinstance(value, list | tuple):
        return [_printable(item) for item in value]
    if is_dataclass(type(value)):
        return replace(value, **{f.name: _printable(getattr(value, f.name)) for f in fields(value)})
    return value


@dataclass(frozen=True)
class Drawing:
    """A chart as SVG, and as Vega-Lite in JSON."""

    svg: str
    spec: str


def specification(chart: Chart) -> Spec:
    """The chart in Vega-Lite."""
    if isinstance(chart, SpecChart):
        return {"$schema": _SCHEMA, **json.loads(chart.spec)}
    return {"$schema": _SCHEMA, "config": CONFIG, **legible(_plot(_printable(chart)))}


def _unmeasured(layer: Spec) -> Spec:
    """The layer with its text moved to `description`, so that Vega does not measure it.

    `compact` moves the text back in the finished SVG.
    """
    words = layer["encoding"].get("text")
    if not words:
        return layer
    encoding = layer["encoding"] | {"text": {"value": ""}, "description": words}
    return layer | {"mark": layer["mark"] | {"aria": True}, "encoding": encoding}


def _draw_in_utc(spec: Spec) -> str:
    """Draws in a new process, since Vega cannot leave the time zone that it started in."""
    command, zoned = [sys.executable, "-P", "-c", _DRAW_INPUT], os.environ | {"TZ": "UTC"}
    return subprocess.run(
        command,
        input=json.dumps(spec),
        env=zoned,
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout


def _svg(chart: Chart, spec: Spec) -> str:
    import vl_convert

    draw = partial(vl_convert.vegalite_to_svg, vl_version=VEGA_LITE, allowed_base_urls=[])
    if isinstance(chart, SpecChart):
        spec = with_timed_tooltips(spec)
        is_shifted = _TIMES.search(chart.spec) and os.environ.get("TZ") != "UTC"
        return screened(_draw_in_utc(spec) if is_shifted else draw(spec), chart.key[:8])
    # Measuring text takes half of Vega's time, and is needless with fixed margins.
    if spec["autosize"] == "none":
        spec = spec | {"layer": [*map(_unmeasured, spec["layer"])]}
    return compact(draw(spec))


def draw_chart(chart: Chart) -> Drawing:
    spec = specification(chart)
    return Drawing(_svg(chart, spec), json.dumps(spec, separators=(",", ":"), allow_nan=False))


def warm_up_drawing() -> None:
    """Draws some usual charts, so that the next are quick.

    The first in a process takes twenty times as long as the rest, and the next few twice as long.
    """
    points = [Point(at, at / 4, INK, "tip", low=0, high=1) for at in range(1, 4)]
    line = Line(Curve(x=[0, 1], y=[0, 1]), INK, "series", "tip")
    row = IntervalRow("name", 0.5, "0.5", "tip", INK, low=0, high=1)
    for chart in 2 * [
        IntervalChart([row, row], "x", reference=0),
        scatter_chart(points, "x", "y", joined=True),
        curve_chart([line], "x", "y", [(0, 0), (1, 1)], points[:1]),
    ]:
        draw_chart(chart)
