"""A study's own chart is published as the same picture, with only the values that it draws."""

import json
import re
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
import vl_convert
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.core import limits
from evalreport.core.errors import Refused, without_markers
from evalreport.publishing.charts import published_chart
from evalreport.report.charts.drawing import VEGA_LITE
from evalreport.results.charts import views_of

RNG, ROWS = np.random.default_rng(0), 60
PEOPLE = pd.DataFrame(
    {
        "email": [f"private{i}@mail.invalid" for i in RNG.permutation(ROWS)],
        "income": RNG.uniform(10, 90, ROWS).round(6),
        "age": RNG.integers(20, 70, ROWS),
        "gain": RNG.normal(size=ROWS).round(3),
        "town": RNG.choice(["north", "south", "east"], ROWS),
        "job": RNG.choice(["clerk", "nurse"], ROWS),
        "day": pd.date_range("2024-01-03 05:00", periods=ROWS, freq="5D"),
        "p.yes": RNG.random(ROWS).round(2),
    }
)
TOWNS = pd.DataFrame(
    {"town": ["north", "south", "east"], "size": [3, 1, 2], "mayor": ["private"] * 3}
)
BASE = alt.Chart(PEOPLE)
DOTS = BASE.mark_point().encode(x="age", y="gain")
MEANS = BASE.mark_bar().encode(x="mean(income)", y="town")
BRUSH = alt.selection_interval()
NURSES = alt.selection_point(
    fields=["job"], value="nurse", bind=alt.binding_select(options=[*PEOPLE.email])
)
KNOWN, SIZE = alt.param(value=[*PEOPLE.email[:20]]), alt.param(value=90)
RED, GREY = alt.value("red"), alt.value("grey")
NESTED = [{"who": {"email": "private", "age": age}, "n": age % 7} for age in range(20, 26)]

CHARTS = {
    "plain": DOTS,
    "tooltip": DOTS.mark_point(tooltip=True),
    "tooltip of all data": DOTS.mark_point(tooltip={"content": "data"}),
    "usermeta": DOTS.properties(usermeta={"rows": [*PEOPLE.email]}),
    "inline and nested": alt.Chart(alt.Data(values=NESTED))
    .mark_point()
    .encode(x="who.age:Q", y="n:Q"),
    "dotted name": DOTS.encode(y=alt.Y("p\\.yes:Q", title="Yes")),
    "mean": MEANS.encode(tooltip=["town", "count()"]),
    "stack": BASE.mark_bar().encode(
        x="town", y=alt.Y("sum(income)", stack="normalize"), color="job"
    ),
    "bars along x": BASE.mark_bar().encode(x="mean(income)", y="age"),
    "argmax": BASE.mark_bar().encode(x=alt.X("age:Q", aggregate={"argmax": "income"}), y="town"),
    "histogram": BASE.mark_bar().encode(x=alt.X("income", bin=True), y="count()"),
    "small bins": BASE.mark_bar().encode(x=alt.X("gain").bin(step=0.1), y="count()"),
    "bins with an extent": BASE.mark_bar().encode(
        x=alt.X("income").bin(extent=[0, 200]), y="count()"
    ),
    "grid of bins": BASE.mark_rect().encode(
        x=alt.X("income").bin(maxbins=5), y=alt.Y("age:O").bin(), color="count()"
    ),
    "binned colours": DOTS.encode(color=alt.Color("income", bin=True)),
    "times": BASE.mark_line().encode(x="day", y="gain"),
    "months": BASE.mark_line().encode(x="yearmonth(day):T", y="mean(income)"),
    "weekdays": BASE.mark_bar().encode(x="day(day):O", y="count()"),
    "sorted by a channel": MEANS.encode(y=alt.Y("town", sort="-x"), color="job"),
    "sorted by a field": MEANS.encode(y=alt.Y("town", sort={"field": "email", "op": "max"})),
    "calculated": DOTS.transform_calculate(n="length(datum.email)").encode(size="n:Q"),
    "filtered": DOTS.transform_filter("indexof(datum.email, '1') > 0"),
    "condition": DOTS.encode(color=alt.condition("datum.income > 50", RED, GREY)),
    "predicate": DOTS.encode(
        color=alt.condition(alt.FieldOneOfPredicate(field="job", oneOf=["nurse"]), "town", GREY)
    ),
    "condition on a mean": MEANS.encode(color=alt.condition("datum.mean_income > 50", RED, GREY)),
    "lookup": MEANS.transform_lookup(
        "town", alt.LookupData(TOWNS, "town", ["size", "mayor"])
    ).encode(color="size:Q"),
    "fold": BASE.transform_fold(["age", "gain"]).mark_tick().encode(x="value:Q", y="key:N"),
    "regression": DOTS + DOTS.transform_regression("age", "gain").mark_line(),
    "density": BASE.transform_density("income").mark_area().encode(x="value:Q", y="density:Q"),
    "layers": MEANS + MEANS.mark_text(dx=9).encode(text=alt.Text("mean(income)", format=".1f")),
    "shared channels": alt.layer(BASE.mark_bar(), BASE.mark_tick()).encode(x="max(age)", y="job"),
    "rule": DOTS + alt.Chart().mark_rule().encode(y=alt.datum(0)),
    "side by side": (DOTS | MEANS) & DOTS.encode(color="job"),
    "facet channel": MEANS.encode(column="job"),
    "facet of layers": (MEANS + BASE.mark_tick().encode(x="age", y="town")).facet(row="job"),
    "facet with a window": DOTS.transform_joinaggregate(top="max(income)", groupby=["job"])
    .encode(size="top:Q")
    .facet(alt.Facet("town", sort={"field": "income", "op": "mean"}), columns=2),
    "facet of bins": MEANS.facet(column=alt.Column("age").bin(maxbins=3)),
    "repeat": DOTS.encode(x=alt.X(alt.repeat(), type="quantitative")).repeat(["age", "gain"]),
    "repeated grid": BASE.mark_point()
    .encode(
        x=alt.X(alt.repeat("column"), type="quantitative"),
        y=alt.Y(alt.repeat("row"), type="nominal"),
    )
    .repeat(row=["town", "job"], column=["age", "gain"]),
    "repeated layers": BASE.mark_line()
    .encode(
        x="town",
        y=alt.Y(alt.repeat("layer"), aggregate="mean", type="quantitative"),
        color=alt.datum(alt.repeat("layer")),
    )
    .repeat(layer=["age", "income"]),
    "brush": DOTS.add_params(BRUSH).encode(color=alt.condition(BRUSH, RED, GREY))
    | MEANS.transform_filter(BRUSH),
    "menu": MEANS.add_params(NURSES).transform_filter(NURSES),
    "variables": DOTS.mark_point(size=SIZE)
    .add_params(KNOWN, SIZE)
    .transform_filter(f"indexof({KNOWN.name}, datum.email) >= 0"),
    "zoom": DOTS.interactive(),
    "error bars": BASE.mark_errorbar(extent="stdev").encode(x="income", y="town"),
    "error band": BASE.mark_errorband(extent="iqr").encode(x="town", y="income"),
    "box plot": BASE.mark_boxplot(extent=0.5).encode(x="job", y="gain", color="job"),
    "box plots": BASE.mark_boxplot(extent="min-max").encode(x="age", y="job", row="town"),
}


def published(chart):
    with alt.data_transformers.disable_max_rows():
        return published_chart(chart.to_dict(), VEGA_LITE)


def picture(spec):
    """Every visible shape and word, where Vega itself puts it."""
    svg = vl_convert.vegalite_to_svg(spec, vl_version=VEGA_LITE, allowed_base_urls=[])
    shown = set()

    def visit(element, place):
        place += element.get("transform", "").replace("translate(0,0)", "")
        if "_brush" in element.get("class", ""):
            return
        if element.tag.endswith(("path", "line", "text")) and element.get("d") != "":
            fill = "gradient" if "url" in element.get("fill", "") else element.get("fill")
            shape = element.get("d") or ""
            if element.tag.endswith("line"):
                # A line is the same from either end.
                place, _, start = place.rpartition("translate")
                x, y = map(float, start.strip("()").split(",")) if start else (0, 0)
                ends = (x, y), (x + float(element.get("x2")), y + float(element.get("y2")))
                shape = str(sorted(ends))
            rounded = re.sub(r"-?[\d.]+(e-\d+)?", lambda n: f"{float(n[0]):z.2f}", place + shape)
            shown.add((rounded, element.text, fill))
        for child in element:
            visit(child, place)

    visit(ElementTree.fromstring(svg), "")
    return shown


@pytest.mark.parametrize("name", CHARTS)
def test_the_published_chart_is_the_same_picture_without_the_other_columns(name):
    spec = published(CHARTS[name])

    assert picture(spec) == picture(CHARTS[name].to_dict())
    text = json.dumps(spec)
    assert "private" not in text
    # These draw a largest income, a quartile, or the mean of one row.
    if not name.startswith(("error", "facet with", "density", "bars along")):
        assert [income for income in PEOPLE.income if str(income) in text] == []


OLD = alt.datum.age > 65
OLD_EMAILS = {*PEOPLE.email[PEOPLE.age > 65]}


def emails(spec):
    return {*re.findall(r"private\d+@mail.invalid", json.dumps(spec))}


@pytest.mark.parametrize("channel", ["text", "tooltip", "description", "color", "shape"])
def test_only_the_values_that_a_condition_lets_through_are_published(channel):
    other = alt.value("square" if channel == "shape" else "grey")
    branches = [
        alt.condition(OLD, "email:N", other),
        alt.condition(~OLD, other, "email:N"),
        alt.when(alt.datum.age < 40).then(other).when(~OLD).then(other).otherwise("email:N"),
    ]
    assert 0 < len(OLD_EMAILS) < 10
    for branch in branches:
        assert emails(published(DOTS.encode(**{channel: branch}))) == OLD_EMAILS
    nobody = published(DOTS.encode(**{channel: alt.condition("false", "email:N", other)}))
    assert emails(nobody) == set()
    assert picture(nobody) == picture(DOTS.encode(**{channel: other}).to_dict())


@pytest.mark.parametrize(
    "chart",
    [
        DOTS.mark_text().encode(text=alt.condition(OLD, "email:N", alt.value("-"))),
        DOTS.encode(color=alt.condition(OLD, alt.Color("income:Q").scale(domain=[0, 99]), GREY)),
        DOTS.mark_line().encode(
            color=alt.condition(
                "datum.town == 'east'", alt.Color("town:N").scale(domain=["east"]), GREY
            )
        ),
    ],
)
def test_a_condition_that_withholds_values_keeps_every_mark_and_line(chart):
    spec = published(chart)

    assert picture(spec) == picture(chart.to_dict())
    withheld = ["north", "south", *map(str, PEOPLE.income[PEOPLE.age <= 65])]
    assert [value for value in withheld if value in json.dumps(spec)] == []


def test_a_withheld_value_is_not_replaced_by_another_in_a_tooltip():
    spec = published(DOTS.encode(color=alt.condition(OLD, "email:N", GREY)))
    svg = vl_convert.vegalite_to_svg(spec, vl_version=VEGA_LITE)
    named = re.findall(r'aria-label="age: [^"]*?(private\d+@mail.invalid)', svg)
    assert sorted(named) == sorted(OLD_EMAILS)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_an_ordered_column_gives_only_the_categories_that_are_drawn(library):
    order = [*PEOPLE.sort_values("income").email]
    rows = PEOPLE.assign(email=pd.Categorical(PEOPLE.email, order, ordered=True))
    if library == "polars":
        pl = pytest.importorskip("polars")
        rows = pl.from_pandas(PEOPLE).cast({"email": pl.Enum(order)})
    first, last = (alt.Chart(part).mark_tick() for part in (rows.head(2), rows.tail(2)))
    chart = first.encode(y="email", x="age") + last.encode(y="email", x="gain")
    chart |= first.encode(color="email").facet(row="email")

    spec = published(chart)

    assert emails(spec) == {*PEOPLE.email.head(2), *PEOPLE.email.tail(2)}
    assert picture(spec) == picture(chart.to_dict())


def test_a_polars_frame_is_published_as_a_pandas_frame_is():
    frame = pytest.importorskip("polars").from_pandas(PEOPLE)
    chart = alt.Chart(frame).mark_line().encode(x="day", y="gain")
    assert published(chart) == published(CHARTS["times"])


def test_only_an_aggregates_values_are_published():
    ((_, rows, _),) = views_of(published(MEANS))

    means = PEOPLE.groupby("town").income.mean().to_dict()
    assert {row["town"]: row["Mean of income"] for row in rows} == pytest.approx(means)
    assert [len(row) for row in rows] == [2, 2, 2]


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("a é.[]'\"<_"), min_size=1, max_size=5).filter(str.strip))
def test_a_column_of_any_name_is_drawn_and_no_other_is_kept(name):
    escaped = "".join(f"\\{letter}" if letter in ".[]'\"" else letter for letter in name)
    rows = [{name: value, "other": "private"} for value in (1, 2, 2)]
    mean = {"field": escaped, "aggregate": "sum", "type": "quantitative"}
    for channel, expected in ((mean, [5]), ({"field": escaped, "type": "nominal"}, [1, 2, 2])):
        spec = {"data": {"values": rows}, "mark": "point", "encoding": {"x": channel}}
        kept = published_chart(spec, VEGA_LITE)["data"]["values"]
        assert [value for row in kept for value in row.values()] == expected


MANY = pd.DataFrame({"x": range(limits.CHART_ROWS + 1)})


@pytest.mark.parametrize(
    ("chart", "reason"),
    [
        (alt.Chart("rows.csv").mark_point().encode(x="a:Q"), "names an address"),
        (
            DOTS.transform_lookup("town", alt.LookupData(alt.UrlData("t.csv"), "town", ["n"])),
            "address",
        ),
        (DOTS.encode(href="email"), "names an address"),
        (DOTS.configure_mark(href="page.html"), "names an address"),
        (DOTS.mark_image().encode(url="email"), "names an address"),
        (DOTS.mark_geoshape(), "geoshape cannot be published"),
        (DOTS.mark_text(text=alt.expr("datum.email")), 'reads "email", which no channel draws'),
        (DOTS.mark_point(tooltip=alt.expr("datum")), "which no channel draws"),
        (alt.Chart(alt.Data(values=NESTED)).mark_text().encode(text="who:N"), "whole records"),
        (MEANS.encode(tooltip=alt.Tooltip("age", aggregate="values")), "whole records"),
        (DOTS.encode(y="gian:Q"), 'draws the field "gian", which its data does not have'),
        (MEANS.encode(x="sum(incmoe):Q"), 'draws the field "incmoe"'),
        (DOTS.transform_calculate(n="datum.no.such").encode(size="n:Q"), "fails on its data"),
        (DOTS.transform_filter("false"), "no rows to draw"),
        (DOTS.add_params(alt.selection_interval(value={"x": [30, 40]})), "a still chart cannot"),
        (alt.Chart(MANY).mark_tick().encode(x="x"), "more than 5,000 rows"),
    ],
)
def test_a_chart_that_has_no_safe_and_true_copy_is_refused(chart, reason):
    with pytest.raises(Refused) as refused:
        published(chart)
    assert reason in without_markers(refused.value.message)


def test_the_limit_is_on_the_rows_that_are_drawn():
    spec = published(alt.Chart(MANY).mark_bar().encode(x=alt.X("x", bin=True), y="count()"))
    assert sum(row["Count of Records"] for row in spec["data"]["values"]) == len(MANY)
