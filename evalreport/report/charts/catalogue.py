"""The function that plots each kind of chart. Its annotation says which kind it takes."""

from functools import singledispatch

from evalreport.report.charts import curves, heatmap, ranks, rows, scatter, series, trends
from evalreport.report.charts.channels import Spec
from evalreport.report.charts.kinds import Chart


@singledispatch
def plot(chart: Chart) -> Spec:
    raise TypeError(f"No function is registered to plot a {type(chart).__name__}.")


plot.register(rows.intervals)
plot.register(rows.dots)
plot.register(rows.bars)
plot.register(rows.strips)
plot.register(ranks.critical_difference)
plot.register(curves.curves)
plot.register(scatter.scatter)
plot.register(scatter.frontier)
plot.register(scatter.histogram)
plot.register(scatter.density)
plot.register(series.series)
plot.register(trends.trends)
plot.register(heatmap.heatmap)
