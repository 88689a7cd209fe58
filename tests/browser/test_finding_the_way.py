"""From the list of studies to what is wrong, and from a study to each of its datasets."""

import pytest

from tests.browser.studies import PAGES, shown

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


@pytest.mark.parametrize(
    ("label", "words", "there"),
    [
        ("Gate failed", "outside must have F1 of at least 0.99", ".failure"),
        ("Failed", "broken: ValueError", "pre.error"),
    ],
)
def test_the_index_has_a_line_that_leads_to_each_fault(scriptless, label, words, there):
    page = scriptless.open("index")
    line = page.locator(".brief li", has=page.get_by_text(label, exact=True))
    assert words in line.inner_text()
    line.locator("a").click()
    assert page.locator(there).first.bounding_box()["y"] < 900


def test_a_gate_names_its_models_by_their_titles_as_links(scriptless):
    scriptless.open("study").locator("summary", has_text="1 of 2 gates passed").click()
    links = scriptless.page.locator(".passed a")
    assert [text.split() for text in links.all_inner_texts()] == [
        shown("Model").split(),
        ["Baseline"],
    ]
    links.first.click()
    assert scriptless.page.url.endswith(PAGES["classification card"])


def test_a_datasets_row_leads_to_its_page(scriptless):
    page = scriptless.open("several datasets", width=390)
    page.locator(".over-datasets tbody th a", has_text="weights").click()
    assert page.url.endswith(PAGES["dataset"])
    assert page.locator("h1").inner_text() == "weights"
    assert page.locator("[id='weights.leaderboard']").count() == 1
