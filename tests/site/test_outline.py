import re
from xml.sax.saxutils import escape

import pytest

from evalreport.report import blocks
from evalreport.report.blocks import Block, Bullets, Details, Grid, Only, Paragraph
from evalreport.report.charts.kinds import DATA, DotChart, IntervalRow
from evalreport.report.figures import Figure, Table
from evalreport.report.section import Section
from evalreport.report.view import DatasetView
from evalreport.results.models import Step
from evalreport.site import outline
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import Drawer, undrawn
from tests.report.filled import words
from tests.site.test_markdown import READER, shown

TABLE = Table(["Site", "Rows"], [["Zurich", "123"]])
CHART = DotChart([IntervalRow("Zurich", 9, "9", "A tip", DATA)], "Rows")
FIGURE = Figure("Sites", "Rows by site.", CHART, TABLE)


def register(monkeypatch, registry, function):
    added = [*getattr(outline, registry), Section("cohorts", "Cohorts", function)]
    monkeypatch.setattr(outline, registry, added)


def site(draw=undrawn, dataset=None):
    pages = render_study(factory.study(d=dataset or factory.dataset()), draw)
    return {path.removeprefix("demo/"): text for path, text in pages.items()}


def contents(page):
    """The anchors that the table of contents leads to on this page."""
    (nav,) = re.findall(r'<nav class="contents".*?</nav>', page, flags=re.S)
    return re.findall(r'href="#([^"]+)"', nav)


def test_a_section_registered_by_one_line_is_in_html_markdown_and_the_contents(monkeypatch):
    def cohorts(view, model):
        if model == "m0":
            yield from (Paragraph(f"Where {view.label(model)} was tested."), TABLE, Grid([FIGURE]))

    def draw(charts):
        charts = list(charts)
        return undrawn(charts) | Drawer()(chart for chart in charts if chart == FIGURE.chart)

    register(monkeypatch, "CARD", cohorts)
    pages = site(draw)

    for path, heading in [("d/m0.html", "h2"), ("report.html", "h3")]:
        section = pages[path].split(f'<{heading} id="d.card.m0.cohorts"')[1]
        assert "Cohorts Where Forest was tested. Site Rows Zurich 123 Sites" in words(section)
        assert "<title>A tip</title>" in section
    assert contents(pages["d/m0.html"])[-2:] == ["d.card.m0.cohorts", "provenance"]
    table = "| Site | Rows |\n| --- | --: |\n| Zurich | 123 |"
    expected = f"## Cohorts\n\nWhere Forest was tested.\n\n{table}\n\n## Provenance"
    assert expected in pages["d/m0.md"]
    assert "Cohorts" not in pages["d/m1.html"] + pages["d/m1.md"] + pages["index.html"]


def test_a_section_of_the_datasets_page_is_in_its_contents(monkeypatch):
    register(monkeypatch, "DATASET", lambda view: [TABLE])
    pages = site()
    for page in (pages["index.html"], pages["report.html"]):
        assert "d.cohorts" in contents(page)
        assert "Cohorts Site Rows Zurich 123" in words(page.split('id="d.cohorts"')[1])


@pytest.mark.parametrize(
    ("content", "in_html", "in_markdown"),
    [
        ([None, Paragraph(""), Bullets([]), Details("More", [Grid([None])])], False, False),
        ([Details("More", [Grid([FIGURE])])], True, False),
        ([Only("html", [TABLE])], True, False),
        ([Grid([Only("markdown", [TABLE])])], False, True),
    ],
)
def test_a_section_is_only_where_it_has_something_to_show(
    monkeypatch, content, in_html, in_markdown
):
    register(monkeypatch, "CARD", lambda view, model: content)
    pages = site()
    assert ("Cohorts" in pages["d/m0.html"], "Cohorts" in pages["d/m0.md"]) == (
        in_html,
        in_markdown,
    )


def test_every_kind_of_block_renders_in_both_media_and_keeps_text_as_text(monkeypatch):
    text = "1. <i>x</i> *y* & z"
    pieces = [text, " ", blocks.Link(text, "d", "m1"), " ", blocks.Link(text, "d")]
    pieces += [
        p for s in ("strong", "quiet", "code", "samp") for p in (" ", blocks.Styled(text, s))
    ]
    step = Step(name="a", estimator=text, role="estimator")
    fact, callout = blocks.Fact("A", text), blocks.Callout("A", text, "note")
    samples = [
        *(Paragraph(pieces), blocks.Subheading(text), Bullets([text]), blocks.Preformatted(text)),
        *(blocks.Authored(f"`{text}`"), Table([text], [])),
        *(fact, blocks.Facts([fact]), callout, blocks.Callouts([callout])),
        *(Grid([fact]), blocks.Box("half", [fact]), Details(text, [TABLE])),
        blocks.Flow([blocks.FlowStep(step, "Estimator", "", {})], 1, across=True),
    ]
    assert {*map(type, samples), Only, Figure} == set(Block.__subclasses__())

    register(monkeypatch, "CARD", lambda view, model: samples)
    pages = site()

    for page in (pages["d/m0.html"], READER.render(pages["d/m0.md"])):
        assert page.count(escape(text)) == len(samples) + 6
    assert " ".join([text] * 7) in shown(pages["d/m0.md"])


@pytest.mark.parametrize("classes", [("no", "yes"), ()])
def test_contents_list_exactly_the_sections_shown(classes):
    for path, page in site(dataset=factory.dataset(classes=classes)).items():
        if path.endswith(".html") and path != "report.html":
            anchors = re.findall(r'<(?:h2|section) id="(?!gates)([^"]+)"', page)
            assert len(anchors) > 3 or path == "d/baseline.html"
            assert contents(page) == anchors


@pytest.mark.parametrize("labels", [("label0", "label1"), ("label0", "label1", "label2")])
def test_every_class_is_shown_by_its_title(monkeypatch, labels):
    monkeypatch.setattr(
        DatasetView, "class_title", lambda _, label: label.replace("label", "title")
    )
    dataset, charts = factory.dataset(classes=labels), {}
    if positive := dataset["positive"]:
        dataset["data"]["correlations"]["targets"] = [positive]

    def draw(wanted):
        charts.update(undrawn(wanted))
        return charts

    everything = "".join([*site(draw, dataset).values(), *map(repr, charts)])
    assert re.findall(r".{0,40}label\d", everything) == []
    assert set(re.findall(r"title\d", everything)) == {f"title{i}" for i in range(len(labels))}


def test_a_chart_that_was_not_drawn_gives_way_to_its_table(monkeypatch):
    register(monkeypatch, "DATASET", lambda view: [Grid([FIGURE])])
    page = site(lambda charts: undrawn(c for c in charts if c != FIGURE.chart))["index.html"]
    (figure,) = (f for f in re.findall("<figure.*?</figure>", page, re.S) if "not be drawn" in f)
    assert "Zurich 123" in words(figure)
    assert not re.search("<details|<svg|data-spec", figure)


def test_captions_say_which_rows_correlations_use_and_what_pooled_intervals_allow_for():
    dataset = factory.dataset()
    assert "but the final test set" not in site(dataset=dataset)["index.html"]
    dataset["split"]["final_test_size"] = 77
    dataset["models"]["m0"]["metrics"]["f1"]["aggregation"] = "pooled"
    page = words(site(dataset=dataset)["index.html"])
    assert "and the target, over all rows but the final test set" in page
    assert "pooled scores allow for the variation between fits" in page
