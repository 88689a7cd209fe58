"""The one place where charts become Vega-Lite, and then SVG."""

import json
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from evalreport import internals
from evalreport.report.charts.kinds import Chart
from evalreport.report.charts.svg import compact
from evalreport.report.text import printable

# Not Altair's own version, so that any Altair draws alike, even one newer than the renderer.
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


def specification(chart: Chart, *, validate: bool = False) -> dict[str, Any]:
    """The chart in Vega-Lite."""
    from evalreport.report.charts.catalogue import plot
    from evalreport.report.charts.theme import CONFIG

    with internals.altair_validating(validate):
        spec = plot(_printable(chart)).to_dict(validate=validate)
    return {**spec, "$schema": _SCHEMA, "config": CONFIG}


def _svg(spec: dict[str, Any]) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(spec, vl_version=VEGA_LITE, allowed_base_urls=[])


def draw_chart(chart: Chart, *, validate: bool = False) -> Drawing:
    spec = specification(chart, validate=validate)
    return Drawing(compact(_svg(spec)), json.dumps(spec, separators=(",", ":"), allow_nan=False))


def warm_up_drawing() -> None:
    """Draw an empty chart, since a process's first costs as much as twenty others."""
    import altair

    from evalreport.report.charts import catalogue  # noqa: F401

    _svg(altair.Chart({"values": [{}]}).mark_text().to_dict(validate=False))
