"""The docs' example of --templates, and a study's images, in a browser."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe

from evalreport import load_results
from evalreport.report.images import embed
from evalreport.site.pages import render_study
from evalreport.site.writing import write_site
from tests.browser.test_every_page import AXE, OVERFLOW
from tests.report.drawers import undrawn
from tests.site.pictures import SVG, documented_template, png

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]
WIDTHS = "[...document.images].map(image => image.naturalWidth)"


@pytest.fixture(scope="module")
def branded(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("branded")
    (folder / "base.html").write_text(documented_template())
    for name, content in {"logo.png": png(24), "wide.png": png(2000), "a.svg": SVG}.items():
        (folder / name).write_bytes(content)
    images = {name: embed(name, folder, folder, "its") for name in ("wide.png", "a.svg")}
    update = {"description": "![Wide](wide.png) ![Drawn](a.svg)", "images": images}
    results = load_results(site / "one").model_copy(update=update)
    pages = render_study(results, undrawn, folder)
    write_site(folder / "site", [(results, pages)], folder, assets={})
    return folder / "site"


def test_a_lone_report_shows_its_images_on_a_phone_and_loads_nothing(tab, branded, tmp_path):
    shutil.copy(branded / "one/report.html", tmp_path)
    page = tab.open((tmp_path / "report.html").as_uri(), width=390)
    assert page.evaluate(WIDTHS) == [24, 2000, 30]
    assert page.evaluate(OVERFLOW) == 0
    page.click("text=Risk team")
    assert page.url.endswith("report.html#top")
    assert (tab.errors, [url for url in tab.requests if not url.startswith("data:")]) == ([], [])


@pytest.mark.parametrize("path", ["index.html", "one/index.html", "one/pets/broken.html"])
def test_the_header_links_home_from_any_depth(tab, branded, path):
    page = tab.open((branded / path).as_uri())
    assert page.evaluate(WIDTHS)[0] == 24
    page.click("text=Risk team")
    page.wait_for_url((branded / "index.html").as_uri())


def test_the_documented_accent_has_contrast_in_light_and_dark(tab, branded):
    page = tab.open((branded / "one/index.html").as_uri())
    page.add_script_tag(content=Axe().axe_script)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        accent = page.evaluate("getComputedStyle(document.body).getPropertyValue('--accent')")
        assert f"--accent: {accent};" in documented_template()
        assert page.evaluate(AXE, {"runOnly": ["color-contrast"]}) == [["color-contrast"], []]
