import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evalreport.report.charts.drawing import draw_chart
from evalreport.report.charts.kinds import HeatmapChart
from evalreport.site.pages import render_study
from tests.browser.test_every_page import AXE, OPEN_ALL
from tests.report import factory
from tests.report.drawers import undrawn

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]

# Whether an element is what a finger would touch at its own centre.
UNCOVERED = """element => {
    const {x, y, width, height} = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest.mark.parametrize("scripts", ["tab", "scriptless"])
def test_the_contents_are_in_reach_from_the_foot_of_a_page_and_hide_no_heading(request, scripts):
    page = request.getfixturevalue(scripts).open("report", width=390)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    menu = page.locator(".contents > details > summary")
    assert menu.evaluate(UNCOVERED)
    menu.click()
    page.click(".contents >> text=Comparisons")
    assert page.locator(":target").evaluate(UNCOVERED)


def test_the_menu_names_the_section_and_closes_after_use(tab):
    page = tab.open("study", width=390)
    menu, opened = page.locator(".contents summary"), page.locator(".contents > details[open]")
    for dismiss in (
        lambda: page.keyboard.press("Escape"),
        lambda: page.mouse.click(5, 800),
        lambda: page.click(".contents >> text=Method"),
    ):
        menu.click()
        expect(opened).to_have_count(1)
        dismiss()
        expect(opened).to_have_count(0)
    expect(menu).to_have_attribute("data-place", "Method")
    page.click(".contents >> text=Top")
    expect(page.locator(".trail")).to_be_in_viewport()


def test_a_wide_table_keeps_its_first_column_in_view(tab):
    page = tab.open("classification card", width=320)
    page.evaluate(OPEN_ALL)
    moves = page.eval_on_selector_all(
        ".scroll",
        """all => all.filter(box => box.scrollWidth > box.clientWidth + 20).map(box => {
            const cells = [...box.querySelector("tbody tr").cells].slice(0, 2);
            const before = cells.map(cell => cell.getBoundingClientRect().x);
            box.scrollLeft = 20;
            return cells.map((cell, at) => Math.round(before[at] - cell.getBoundingClientRect().x));
        })""",
    )
    assert set(map(tuple, moves)) == {(0, 20)}


def test_a_large_matrix_fills_a_laptop_and_keeps_its_row_names_on_a_phone(tab, tmp_path):
    def draw_matrices(charts):
        drawings = undrawn(charts)
        return drawings | {c: draw_chart(c) for c in drawings if isinstance(c, HeatmapChart)}

    dataset = factory.dataset(["Forest"], [f"Kind of bird {i}" for i in range(20)])
    card = tmp_path / "card.html"
    pages = render_study(factory.study(d=dataset), draw_matrices)
    card.write_text(pages["demo/d/m0.html"], encoding="utf-8")

    page = tab.open(card.as_uri(), width=1366)
    matrix = page.locator(".pan:has([aria-label='Confusion matrix'])")
    assert (
        matrix.locator("svg").bounding_box()["width"]
        == page.locator("main").bounding_box()["width"]
    )
    expect(matrix.locator(".row-names")).to_be_hidden()

    page.set_viewport_size({"width": 390, "height": 900})
    matrix.scroll_into_view_if_needed()
    assert matrix.evaluate("pan => { pan.scrollLeft = 1000; return pan.scrollLeft }") > 250
    for name in ("Kind of bird 0", "Kind of bird 19"):
        pinned = matrix.locator(".row-names").get_by_text(name, exact=True)
        assert pinned.evaluate(UNCOVERED)
        box = pinned.bounding_box()
        cell = matrix.locator(f"path:has(title:text('Actual {name}, predicted {name}:'))")
        assert box["x"] >= 0
        assert box["y"] == pytest.approx(cell.bounding_box()["y"], abs=2)


@pytest.mark.parametrize("kind", ["index", "study", "several datasets", "classification card"])
def test_no_serious_accessibility_fault_on_a_phone(tab, kind):
    page = tab.open(kind, width=390)
    page.evaluate("document.querySelector('.contents summary')?.click()")
    page.add_script_tag(content=Axe().axe_script)
    passed, serious = page.evaluate(AXE, {})
    assert "color-contrast" in passed
    assert serious == []
