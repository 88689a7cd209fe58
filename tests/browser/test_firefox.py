import shutil

import pytest

from tests.browser.firefox import firefox
from tests.browser.studies import PAGES, shown

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]

# Marionette does not pass on a page's errors, so the page keeps them.
LISTENER = """<head><script>
const note = (error) => (document.documentElement.dataset.errors += error);
document.documentElement.dataset.errors = "";
addEventListener("error", (event) => note(event.message ?? "Not loaded"), true);
addEventListener("unhandledrejection", (event) => note(event.reason));
console.error = note;
</script>"""
DRAWN = """[...document.querySelectorAll("{} path")]
    .filter(mark => mark.getBoundingClientRect().width > 0).length"""


def test_in_firefox_a_page_is_drawn_its_scripts_run_and_a_chart_goes_live(site, tmp_path):
    page = shutil.copytree(site, tmp_path / "site") / PAGES["study"]
    html = page.read_text(encoding="utf-8")
    page.write_text(html.replace("<head>", LISTENER, 1), encoding="utf-8")
    with firefox(tmp_path / "profile") as browser:
        browser.send("Navigate", url=page.as_uri())
        assert browser.evaluate("document.querySelector('h1').innerText") == shown("Study")
        assert browser.evaluate(DRAWN.format(".chart")) > 0
        assert browser.evaluate("document.querySelectorAll('.sort').length") > 0
        browser.wait_for("!!document.querySelector('.tools [aria-pressed]')")
        browser.evaluate("document.querySelector('.tools [aria-pressed]').click()")
        browser.wait_for(DRAWN.format("figure.live .stage .role-mark"))
        assert browser.evaluate("document.documentElement.dataset.errors") == ""
