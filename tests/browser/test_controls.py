import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import vl_convert
from playwright.sync_api import expect

from evalreport.report.figures import Cell, Table
from evalreport.results.rounding import number
from evalreport.site.templating import our_environment
from tests.browser.studies import PAGES, shown

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


def go_live(figure):
    figure.get_by_role("button", name="Interactive").click()
    expect(figure.locator(".chart:visible")).to_have_count(0, timeout=30_000)
    return figure.locator(".stage")


def open_table(tab, folder, table):
    template = our_environment().from_string(
        '{% import "partials/blocks.html" as ui %}<meta charset="utf-8">{{ ui.Table(table) }}'
        '<script type="module">{% include "tables.js" %}</script>'
    )
    (folder / "index.html").write_text(template.render(table=table), encoding="utf-8")
    return tab.open((folder / "index.html").as_uri())


@pytest.fixture
def served(site):
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}/sub%20path/site"
        server.shutdown()


def test_a_chart_zooms_has_tooltips_and_goes_back(tab, site):
    page = tab.open("study")
    figure = page.locator("figure").first
    before = set(page.evaluate("Object.keys(window)"))
    stage = go_live(figure)
    assert set(page.evaluate("Object.keys(window)")) - before <= {"vegaEmbed", "VEGA_DEBUG"}
    stage.get_by_label(shown("Model")).hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(shown("Model"))
    ticks = stage.locator(".role-axis-label")
    unzoomed = ticks.text_content()
    page.mouse.wheel(0, -600)
    expect(ticks).not_to_have_text(unzoomed)
    figure.get_by_role("button", name="Interactive").click()
    expect(figure.locator(".chart:visible")).to_have_count(1)
    assert (tab.errors, tab.requests) == ([], [(site / "assets/vega.js").as_uri()])


def test_a_model_can_be_hidden_and_shown_again(tab):
    page = tab.open("study")
    page.get_by_text("ROC and precision-recall curves").click()
    figure = page.locator("figure", has_text="False-positive rate").first
    lines = go_live(figure).locator('.mark-line path[stroke="var(--m0)"]')
    expect(lines).to_have_count(1)
    toggle = figure.locator(".toggles label", has_text="Model <img").locator("input")
    toggle.uncheck()
    expect(lines).to_have_count(0)
    expect(figure.locator('.stage .mark-line path[stroke="var(--m1)"]')).to_have_count(1)
    toggle.check()
    expect(lines).to_have_count(1)
    assert tab.errors == []


@pytest.mark.parametrize("kind", ["classification card", "regression card"])
def test_under_a_sub_path_every_chart_goes_live_from_one_script(tab, served, kind):
    page = tab.open(f"{served}/{PAGES[kind]}", width=390)
    count = page.eval_on_selector_all(
        "[aria-pressed]", "all => all.map(button => button.click()).length"
    )
    assert count > 1
    live = page.locator("figure.live:has(.stage .role-mark path)")
    expect(live).to_have_count(count, timeout=30_000)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (tab.errors, tab.requests) == ([], [f"{served}/assets/vega.js"])


def test_a_page_parted_from_its_script_says_so_and_keeps_its_chart(tab, site, tmp_path):
    shutil.copytree(site / "one", tmp_path / "one")
    figure = tab.open((tmp_path / "one/index.html").as_uri()).locator("figure").first
    figure.get_by_role("button", name="Interactive").click()
    expect(figure.get_by_role("status")).to_contain_text("vega.js could not be loaded")
    expect(figure.locator(".chart:visible")).to_have_count(1)


def test_a_downloaded_spec_draws_elsewhere_in_real_colours(tab):
    page = tab.open("study")
    with page.expect_download() as download:
        page.get_by_role("button", name="Vega-Lite").first.click()
    assert download.value.suggested_filename.endswith(".vl.json")
    text = download.value.path().read_text(encoding="utf-8")
    assert "var(--" not in text
    svg = vl_convert.vegalite_to_svg(json.loads(text), allowed_base_urls=[])
    assert "#0072b2" in svg
    assert ">ridge<" in svg


def test_tables_sort_by_value_from_the_keyboard(tab, tmp_path):
    rows = [
        ["b10", Cell("about 1,200 rows", "1 to 2"), "900\u00a0ms", "0.001"],
        ["b9", "not available", "1.5\u00a0s", "0.20"],
        ["a", Cell("−3.5", "9 to 9"), "12\u00a0s", "< 0.001"],
        ["c", "+95", "20\u00a0ms", "1e-05"],
        [Cell("All", style="total"), "0", "0", "0"],
    ]
    page = open_table(tab, tmp_path, Table(["Name", "Score", "Time", "p"], rows))

    def press(name):
        page.get_by_role("button", name=name, exact=True).press("Enter")
        marked = page.eval_on_selector_all(
            "[aria-sort]", "all => all.map(each => each.textContent + ' ' + each.ariaSort)"
        )
        return marked, " ".join(page.locator("tbody th").all_inner_texts())

    assert press("Score") == (["Score ascending"], "a c b10 b9 All")
    assert press("Score") == (["Score descending"], "b10 c a b9 All")
    assert press("Score") == ([], "b10 b9 a c All")
    assert press("Time") == (["Time ascending"], "c b10 b9 a All")
    assert press("p") == (["p ascending"], "c a b10 b9 All")
    assert press("Name") == (["Name ascending"], "a b9 b10 c All")


def test_the_leaderboard_sorts_with_a_missing_metric_last(tab):
    table = tab.open("study").locator("table:visible", has_text="Log loss").first
    for _ in range(2):
        table.get_by_role("button", name="Log loss").click()
    names = table.locator("tbody th").all_inner_texts()
    assert names[:3] == ["Baseline", shown("Model"), "outside"]


def test_the_skip_link_comes_first_and_the_contents_follow_the_reader(tab):
    page = tab.open("dataset")
    page.keyboard.press("Tab")
    expect(page.locator(".skip:focus")).to_be_in_viewport()
    page.evaluate("document.getElementById('weights.data').scrollIntoView()")
    current = page.locator(".contents [aria-current=location]")
    expect(current).to_have_attribute("href", "#weights.data")
    expect(current).to_be_visible()


def test_scores_that_read_alike_sort_by_their_values(tab, tmp_path):
    scores = {"b": 0.8412, "c": 0.8449, "d": 0.9, "a": 0.8377}
    rows = [[name, Cell(number(score, 2), "0.8 to 0.9")] for name, score in scores.items()]
    page = open_table(tab, tmp_path, Table(["Name", "Score"], rows))
    for order in ("abcd", "dcba"):
        page.get_by_role("button", name="Score").click()
        assert "".join(page.locator("tbody th").all_inner_texts()) == order


def test_a_headings_focus_ring_goes_round_its_arrow(tab):
    table = tab.open("study").locator("table:visible", has_text="Log loss").first
    buttons = table.locator(".sort").all()
    assert len(buttons) > 2
    for button in buttons:
        button.press("Enter")
        outline, ring, arrow = button.evaluate(
            """(button) => {
                const edges = (part) => {
                    const style = getComputedStyle(button, part);
                    const left = parseFloat(style.left) + parseFloat(style.borderLeftWidth);
                    const right = button.offsetWidth - parseFloat(style.right);
                    return [left, right - parseFloat(style.borderRightWidth)];
                };
                return [getComputedStyle(button).outlineStyle, edges('::before'), edges('::after')];
            }"""
        )
        assert outline == "none"
        assert ring[0] <= arrow[0] < arrow[1] <= ring[1]
