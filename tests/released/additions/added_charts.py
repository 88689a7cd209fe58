import altair as alt


def scores(report):
    return alt.Chart(report.scores()).mark_point().encode(x="value", y="metric", color="model")
