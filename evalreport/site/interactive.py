"""What interactive charts need: each page's Vega-Lite specs, and the site's one script."""

import base64
import zlib
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from markupsafe import Markup

from evalreport.report.charts.drawing import VEGA_LITE, Drawing
from evalreport.report.charts.kinds import Chart

BUNDLE = "assets/vega.js"


class PageCharts:
    """The drawn charts of one page. It numbers those whose specs the page must carry.

    `missing` lists the charts that the page asked for, and that have no drawing.
    """

    def __init__(self, drawings: Mapping[Chart, Drawing]) -> None:
        self._drawings = drawings
        self._numbers: dict[Chart, int] = {}
        self.missing: list[Chart] = []

    def __contains__(self, chart: Chart) -> bool:
        if chart not in self._drawings:
            self.missing.append(chart)
        return chart in self._drawings

    def __getitem__(self, chart: Chart) -> Markup:
        return Markup(self._drawings[chart].svg)

    def number(self, chart: Chart) -> int:
        """The index of the chart's spec in `specs`."""
        return self._numbers.setdefault(chart, len(self._numbers))

    def specs(self) -> str:
        """The numbered charts' specs as a JSON array, deflated and in base 64 to save room."""
        array = f"[{','.join(self._drawings[chart].spec for chart in self._numbers)}]"
        return base64.b64encode(zlib.compress(array.encode(), 9)).decode()


@cache
def vega_bundle(vl_convert_version: str) -> str:
    """A script that bundles Vega and defines only `vegaEmbed`. Cached, since it is slow to make."""
    import vl_convert

    code = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", VEGA_LITE)
    credit = f"Vega, Vega-Lite and Vega-Embed (BSD-3-Clause), from vl-convert {vl_convert_version}"
    return f"// {credit}\n(() => {{\n{code}\n}})();\n"


def render_assets() -> dict[str, str]:
    """The files that all studies share, by their path in the site."""
    return {BUNDLE: vega_bundle(version("vl-convert-python"))}
