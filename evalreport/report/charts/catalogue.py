"""The chart functions, by the names that descriptions use."""

from collections.abc import Callable

import altair as alt

from evalreport.report.charts import curves, grids, planes, ranks, rows

FUNCTIONS: dict[str, Callable[..., alt.LayerChart]] = {
    "intervals": rows.intervals,
    "strips": rows.strips,
    "bars": rows.bars,
    "dots": rows.dots,
    "curves": curves.curves,
    "critical_difference": ranks.critical_difference,
    "points": planes.points,
    "histogram": planes.histogram,
    "density": planes.density,
    "heatmap": grids.heatmap,
}
