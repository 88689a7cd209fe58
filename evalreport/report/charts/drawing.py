"""The one place where charts become Vega-Lite, and then SVG."""

import json
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from evalreport.report.charts.catalogue import plot
from evalreport.report.charts.channels import Spec
from evalreport.report.charts.kinds import INK, Chart, Point, ScatterChart
from evalreport.report.charts.svg import compact
from evalreport.report.charts.theme import CONFIG
from evalreport.report.text import printable

VEGA_LITE = "6.4"
_SCHEMA = f"https://vega.github.io/schema/vega-lite/v{VEGA_LITE}.json"


def _printable(value: Any) -> Any:
    """A copy of a chart, or of a part of one, with each text on one line and fit for XML."""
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
    return {"$schema": _SCHEMA, "config": CONFIG, **plot(_printable(chart))}


def draw_chart(chart: Chart) -> Drawing:
    import vl_convert

    spec = specification(chart)
    svg = vl_convert.vegalite_to_svg(spec, vl_version=VEGA_LITE, allowed_base_urls=[])
    return Drawing(compact(svg), json.dumps(spec, separators=(",", ":"), allow_nan=False))


def warm_up_drawing() -> None:
    """Draw a small chart, since a process's first costs as much as twenty others."""
    draw_chart(ScatterChart([Point(0, 0, INK, "")], "", ""))
