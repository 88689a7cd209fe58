import shutil
from urllib.parse import urldefrag

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.studies import PAGES, WITH_CHARTS, shown

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]

# For each figure, how many marks with a tooltip take up room in the chart that is shown.
MARKS = """figures => figures.map(figure => [...figure.querySelectorAll(".chart svg title")]
    .map(title => title.parentNode.getBoundingClientRect())
    .filter(box => box.width + box.height > 0).length)"""
AXE = """async rules => {
    const found = await axe.run({resultTypes: ["violations"], ...rules});
    const serious = found.violations.filter(each => ["serious", "critical"].includes(each.impact));
    return [found.passes.map(each => each.id), serious.map(each => [each.id, each.nodes[0].html])];
}"""
IDS_AND_LINKS = """() => [
    [...document.querySelectorAll("[id]")].map(each => each.id),
    [...document.links].map(each => each.href),
]"""
OPEN_ALL = "document.querySelectorAll('main details').forEach(each => each.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def test_no_page_has_an_error_a_request_or_a_broken_link(tab, site):
    ids, links = {}, {}
    for file in site.rglob("*.html"):
        page = tab.open(file.as_uri())
        found, links[page.url] = page.evaluate(IDS_AND_LINKS)
        assert len(found) == len(set(found)), file
        ids[page.url] = found
        assert (tab.errors, tab.requests) == ([], []), file
    assert len(ids) > len(PAGES)
    files = {file.as_uri() for file in site.rglob("*") if file.is_file()}
    for source, addresses in links.items():
        for target, anchor in map(urldefrag, set(addresses) - {"https://example.org/a.png"}):
            assert target in files, (source, target)
            assert not anchor or anchor in ids[target], (source, target, anchor)


@pytest.mark.parametrize("scripts", ["tab", "scriptless"])
@pytest.mark.parametrize("kind", WITH_CHARTS)
def test_every_chart_has_drawn_marks_at_both_widths(request, kind, scripts):
    page = request.getfixturevalue(scripts).open(kind)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 900})
        assert min(page.eval_on_selector_all("figure:has(.chart)", MARKS)) > 0


@pytest.mark.parametrize("kind", PAGES)
def test_no_serious_accessibility_fault_in_light_or_dark(tab, kind):
    page = tab.open(kind)
    page.add_script_tag(content=Axe().axe_script)
    # Colours are all that the dark scheme changes.
    for scheme, rules in [("light", {}), ("dark", {"runOnly": ["color-contrast"]})]:
        page.emulate_media(color_scheme=scheme)
        passed, serious = page.evaluate(AXE, rules)
        assert "color-contrast" in passed
        assert serious == [], scheme


def test_a_wide_screen_shows_all_of_a_slices_rates(tab):
    page = tab.open("classification card")
    page.evaluate(OPEN_ALL)
    boxes = page.locator(".scroll", has_text="False-positive rate").filter(visible=True)
    assert set(boxes.evaluate_all("all => all.map(b => b.scrollWidth - b.clientWidth)")) == {0}


@pytest.mark.parametrize("kind", PAGES)
def test_a_phone_never_scrolls_sideways(tab, kind):
    page = tab.open(kind, width=390)
    assert page.evaluate(OVERFLOW) == 0
    page.evaluate(OPEN_ALL)
    assert page.evaluate(OVERFLOW) == 0


@pytest.mark.parametrize(
    ("kind", "places"),
    [
        ("index", ["Study", "Model"]),
        ("study", ["Study", "Dataset", "Model", "Column", "Label"]),
        ("classification card", ["Study", "Dataset", "Model", "Column", "Label", "Value"]),
        ("failed card", ["Study", "Dataset", "Model"]),
        ("report", ["Study", "Dataset", "Model", "Column", "Label", "Value"]),
    ],
)
def test_users_text_stays_text(tab, kind, places):
    page = tab.open(kind)
    page.evaluate(OPEN_ALL)
    text = page.text_content("body > header") + page.text_content(".page")
    assert [place for place in places if shown(place) not in text] == []
    assert page.locator("img, [onerror], [href^=javascript]").count() == 0
    assert (tab.errors, tab.requests) == ([], [])


def test_a_cards_markdown_is_formatted_and_its_html_is_not(tab):
    page = tab.open("classification card")
    assert page.locator(".authored strong").all_inner_texts() == ["Bold"]
    # In Markdown, an entity stands for its character.
    assert shown("Card").replace("&amp;", "&") in page.locator(".authored").all_inner_texts()
    assert page.title().startswith(shown("Model"))


@pytest.mark.parametrize("width", [390, 1280])
def test_without_scripts_no_control_is_dead_and_the_contents_work(scriptless, width):
    page = scriptless.open("study", width)
    assert page.locator("button, input").count() == 0
    if width == 390:
        page.click(".contents summary")
    page.click(".contents >> text=Provenance")
    assert 0 <= page.locator("#provenance").bounding_box()["y"] < 900


def test_the_report_works_as_a_lone_file(tab, site, tmp_path):
    shutil.copy(site / PAGES["report"], tmp_path)
    page = tab.open((tmp_path / "report.html").as_uri())
    page.click(".contents >> text=ridge")
    assert page.locator(":target .title").inner_text() == "ridge"
    assert page.locator(".sort").count() > 0
    assert page.locator(".tools").count() == 0
    assert (tab.errors, tab.requests) == ([], [])


def test_on_paper_there_are_no_controls_and_the_colours_are_light(tab):
    page = tab.open("study", width=680)
    page.emulate_media(media="print", color_scheme="dark")
    assert page.locator(".tools, .files, .skip").filter(visible=True).count() == 0
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.evaluate(OVERFLOW) == 0
