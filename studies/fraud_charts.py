"""The chart that fraud.toml adds to its page."""

import altair as alt

METRICS = {"recall": "Fraud that is found (recall)", "precision": "True alarms (precision)"}


def trade_off(report):
    """Recall beside precision, with their intervals, for each way of treating the rare class."""
    models = report.results.datasets["payments"].models
    scores = report.scores().query("part == 'test' and model != 'baseline'")
    scores = scores[scores["metric"].isin(METRICS)].assign(
        Model=lambda rows: [models[name].title for name in rows["model"]],
        Metric=lambda rows: rows["metric"].map(METRICS),
    )
    rows = alt.Chart(scores, width=200).encode(
        alt.Y("Model", sort=scores["Model"].unique().tolist(), title=None),
        # A field of models' names or titles gets the colours that they have on every page.
        alt.Color("Model", legend=None),
    )
    axis = alt.Axis(title=None, format="%", values=[0, 0.5, 1])
    dots = rows.mark_circle(size=90, opacity=1).encode(alt.X("value", title="Score", axis=axis))
    intervals = rows.mark_rule(strokeWidth=2.5).encode(
        alt.X("low", title="Low", scale=alt.Scale(domain=[0, 1])), alt.X2("high", title="High")
    )
    return (dots + intervals).facet(column=alt.Column("Metric", title=None), spacing=32)
