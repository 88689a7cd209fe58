"""Charts as a browser lays them out, and their interactive copies."""

import base64
import zlib
from itertools import combinations

import pytest
from playwright.sync_api import expect

from evalreport.report.charts.drawing import draw_chart
from evalreport.report.charts.layouts import Series, series_chart
from evalreport.site.templating import our_environment
from tests.browser.conftest import READY
from tests.browser.studies import PAGES
from tests.browser.test_controls import go_live
from tests.report import factory
from tests.report.filled import figures

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]

NAMES = {
    "chinese": [
        "信用卡申请已经提交正在等待审核",
        "信用卡申请已经提交但是遭到拒绝",
        "信用卡申请通过",
    ],
    "alike": [f"Adenocarcinoma of stage {n} in the upper left lung" for n in ("I", "II", "III")],
    "wide": ["WWW MAMMOGRAM WOMAN " * 2 + n for n in "ABC"],
}
UNSCALED = """(drawing) => {
    document.body.innerHTML = `<div class=chart>${drawing}</div>`;
    const svg = document.querySelector("svg");
    svg.style.width = `${svg.viewBox.baseVal.width}px`;
}"""
BOXES = "all => all.map(each => [each.textContent, each.getBoundingClientRect().toJSON()])"


def middle(mark):
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def ticks(stage):
    return stage.locator(".role-axis-label").all_text_contents()


def zoom(stage, place):
    before = stage.locator(".role-axis-label").first.inner_html()
    stage.page.mouse.move(*place)
    stage.page.mouse.wheel(0, -900)
    stage.page.wait_for_function(
        "html => document.querySelector('.stage .role-axis-label').innerHTML !== html", arg=before
    )


def live_figure(page, title):
    figure = page.locator(f"figure:has(.chart[aria-label^='{title}'])").first
    stage = go_live(figure)
    stage.evaluate("stage => stage.scrollIntoView({ block: 'center', behavior: 'instant' })")
    return figure, stage


def overlap(one, other):
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
    return min(across, down)


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_names_are_whole_inside_their_chart_and_clear_of_other_text(tab, names):
    dataset = factory.dataset(titles=names, classes=names)
    board = figures(dataset, "leaderboard")[0]
    places = [("mistakes", "m0")]
    charts = [board.chart, board.wide, *(figures(dataset, *at)[0].chart for at in places)]
    page = tab.open("index")
    for chart in charts:
        page.evaluate(UNSCALED, draw_chart(chart).svg)
        ((_, frame),) = page.eval_on_selector_all("svg", BOXES)
        texts = page.eval_on_selector_all("text", BOXES)
        written = "".join(text for text, _ in texts).replace(" ", "")
        assert all(name.replace(" ", "") in written for name in names)
        for text, box in texts:
            assert frame["left"] - 2 <= box["left"] <= box["right"] <= frame["right"] + 2, text
        # A line's box is taller than its letters.
        assert [(a, b) for (a, i), (b, j) in combinations(texts, 2) if overlap(i, j) > 4.5] == []


def test_a_right_to_left_name_keeps_its_side_of_its_number_in_a_legend(tab):
    page = tab.open("study")
    (roc, *_) = figures(factory.dataset(titles=["نموذج الغابة", "Tree"]), "curves")
    lefts = page.locator(".legend li").first.evaluate(
        """(key, text) => {
            key.textContent = text;
            const left = (at) => {
                const range = new Range();
                range.setStart(key.firstChild, at);
                range.setEnd(key.firstChild, at + 1);
                return range.getBoundingClientRect().left;
            };
            return [/غ/, /ن/, /·/, /\\d/].map((letter) => left(text.search(letter)));
        }""",
        roc.legend[0].text,
    )
    assert lefts == sorted(lefts)


def test_a_stretched_chart_zooms_about_the_pointer(tab):
    _, stage = live_figure(tab.open("regression card"), "Predicted against actual")
    drawn = stage.locator("svg").evaluate("svg => svg.clientWidth / svg.viewBox.baseVal.width")
    assert drawn > 1.1
    cell = stage.locator(".mark-rect path").nth(5)
    before, size = middle(cell), cell.bounding_box()["width"]
    zoom(stage, before)
    assert cell.bounding_box()["width"] > 2 * size
    assert middle(cell) == pytest.approx(before, abs=2)

    tab.page.mouse.down()
    tab.page.mouse.move(before[0] + 40, before[1] - 30, steps=3)
    tab.page.mouse.up()
    assert middle(cell) == pytest.approx((before[0] + 40, before[1] - 30), abs=3)
    tab.page.mouse.dblclick(*before)
    assert middle(cell) == pytest.approx(before, abs=1)
    assert tab.errors == []


def test_hiding_a_series_keeps_the_zoom(tab):
    page = tab.open("study")
    page.get_by_text("ROC and precision-recall curves").click()
    figure, stage = live_figure(page, "ROC")
    zoom(stage, middle(stage))
    zoomed = ticks(stage)
    figure.locator(".toggles label", has_text="ridge").locator("input").uncheck()
    expect(stage.locator('.mark-line path[stroke="var(--m1)"]')).to_have_count(0)
    expect(stage.locator(".role-axis-label")).to_have_text(zoomed)
    assert tab.errors == []


@pytest.mark.parametrize("kind", ["study", "classification card", "regression card"])
def test_every_interactive_chart_keeps_its_words_and_its_tooltips(tab, kind):
    page = tab.open(kind)
    page.evaluate(
        "document.querySelectorAll('main details:has(figure)').forEach(d => d.open = true)"
    )
    read = """(all, part) => all.map((figure) => {
        const svg = [...figure.querySelectorAll(`${part} svg`)].find((each) => each.clientWidth);
        const texts = [...svg.querySelectorAll('text:not([opacity="0"])')];
        const tips = [...svg.querySelectorAll('title')].map((title) => title.textContent);
        for (const mark of svg.querySelectorAll('.role-mark > *')) {
            if (getComputedStyle(mark).pointerEvents !== 'none') tips.push(mark.__data__.tooltip);
        }
        return [texts.map((text) => text.textContent), tips].map((l) => l.filter(Boolean).sort());
    })"""
    interactive = "figure:visible:has([aria-pressed])"
    static = page.eval_on_selector_all(interactive, read, ".chart")
    page.eval_on_selector_all(f"{interactive} [aria-pressed]", "all => all.map(b => b.click())")
    expect(page.locator("figure.live")).to_have_count(len(static), timeout=30_000)
    assert len(static) >= 2
    assert page.eval_on_selector_all(interactive, read, ".stage") == static
    assert tab.errors == []


def test_an_axis_of_dates_keeps_its_dates_as_it_zooms(tab):
    days = [f"2024-03-{day:02}" for day in range(1, 31)]
    drawing = draw_chart(series_chart([Series("Sales", "red", range(30))], days, "Units"))
    specs = base64.b64encode(zlib.compress(f"[{drawing.spec}]".encode())).decode()
    page = tab.open("index")
    page.set_content(f"""
        <figure><div class="chart" aria-label="Sales" data-spec="0">{drawing.svg}</div>
        <figcaption><details></details></figcaption></figure>
        <script type="text/plain" id="specs" data-bundle="assets/vega.js">{specs}</script>
        <script type="module">{our_environment().get_template("charts.js").render()}</script>
    """)
    page.get_by_role("button", name="Interactive").click()
    dates = page.locator(".live .role-axis-label text", has_text="2024")
    expect(dates.first).to_have_text(days[0], timeout=30_000)
    page.locator(".stage svg").hover()
    page.mouse.wheel(0, -900)
    expect(dates.first).not_to_have_text(days[0])
    assert dates.count() > 1
    assert set(dates.all_text_contents()) <= set(days[5:-3])
    assert tab.errors == []


def test_a_touch_screen_gets_no_scrolling_hint_and_zooms_by_pinching(browser, site):
    with browser.new_context(has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto((site / PAGES["regression card"]).as_uri())
        page.wait_for_function(READY, polling=10)
        figure, stage = live_figure(page, "Predicted against actual")
        expect(figure.get_by_role("status")).to_have_text(
            "Pinch to zoom, drag to move, double-tap to reset."
        )
        cell = stage.locator(".mark-rect path").first
        size, (x, y) = cell.bounding_box()["width"], middle(stage)
        screen = phone.new_cdp_session(page)
        for kind, gap in [("touchStart", 30), ("touchMove", 60), ("touchMove", 90)]:
            fingers = [{"x": x - gap, "y": y, "id": 0}, {"x": x + gap, "y": y, "id": 1}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert cell.bounding_box()["width"] == pytest.approx(3 * size, rel=0.2)


@pytest.mark.parametrize(
    ("kind", "title", "name"),
    [
        ("regression card", "Predicted against actual", "line-weights-predicted-against-actual"),
        ("dataset", "The target", "weights-the-target"),
    ],
)
def test_a_download_is_named_for_its_model_and_chart(tab, kind, title, name):
    page = tab.open(kind)
    page.evaluate("document.querySelectorAll('main details').forEach(each => each.open = true)")
    with page.expect_download() as download:
        figure = page.locator(f"figure:has([aria-label='{title}'])")
        figure.get_by_role("button", name="Vega-Lite").click()
    assert download.value.suggested_filename == f"{name}.vl.json"
