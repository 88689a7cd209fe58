"""The ranking over datasets, chances, equivalence and next steps, on pages."""

import re

import pytest

from evalreport.report.charts.drawing import draw_chart
from evalreport.report.figures import charts_in
from evalreport.report.view import dataset_views
from evalreport.results.scores import Chances, NextStep
from evalreport.site.index import render_index
from evalreport.site.pages import render_study
from evalreport.site.sections import ranking
from tests.report import factory
from tests.report.drawers import undrawn


def pages(results):
    pages = render_study(results, undrawn)
    return pages | render_index([results])


def with_pairs(titles, **fields):
    results = factory.study(d=factory.dataset(titles))
    dataset = results.datasets["d"]
    pairs = [p if p.b == "baseline" else p.model_copy(update=fields) for p in dataset.comparisons]
    changed = dataset.model_copy(update={"comparisons": pairs})
    return pages(results.model_copy(update={"datasets": {"d": changed}}))


def test_the_ranking_leads_the_study_the_report_and_the_index_and_names_stay_text():
    site = pages(factory.ranked(("<b>Forest</b>", "Tree"), 2))
    for path in ("demo/index.html", "demo/report.html", "index.html"):
        assert site[path].index("too few datasets") < site[path].index("Use &lt;b&gt;Forest")
        assert "<b>Forest" not in site[path]


@pytest.mark.parametrize(("datasets", "bars"), [(3, 1), (7, 0)])
def test_the_diagram_has_a_dot_for_each_model_and_a_bar_for_each_clique(datasets, bars):
    results = factory.ranked(("A\x0b", "B", "C"), datasets)
    narrow, wide = charts_in(ranking.of_study(results, dataset_views(results)))
    for chart in (narrow, wide):
        svg = draw_chart(chart).svg
        assert sorted(re.findall(r"<title>[^<]*mean rank ([\d.]+)", svg)) == [
            "1.00",
            "2.00",
            "3.00",
        ]
        assert svg.count('stroke-width="4"') == bars


def test_chances_turn_with_the_card_that_shows_them():
    chances = Chances(better=0.03, within=0.96, worse=0.01)
    site = with_pairs(("A", "B"), chances=chances, margin=0.1, verdict="equivalent")
    assert "3.0% better, 96.0% within, 1.0% worse; margin ±0.1" in site["demo/d/m0.html"]
    assert "1.0% better, 96.0% within, 3.0% worse" in site["demo/d/m1.html"]


def test_many_undecided_pairs_get_one_sentence_and_a_column():
    step = NextStep(detectable=0.05, unit="groups", available=40, needed=1200, text="Estimate: X.")
    page = with_pairs(tuple("ABCDEF"), next_step=step, verdict="inconclusive")["demo/index.html"]
    assert page.count("Estimate: X.") == 1
    assert page.count("about 1,200 groups") == 15
