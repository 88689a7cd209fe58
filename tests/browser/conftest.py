import pytest
from playwright.sync_api import sync_playwright

import evalreport
from tests.browser.programs import program
from tests.browser.studies import PAGES, write_studies

# Charts get their controls once the specs are unpacked, which may be after the page has loaded.
READY = "!document.querySelector('[data-spec]') || !!document.querySelector('.tools')"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    write_studies(folder)
    output = folder / "sub path" / "site"
    evalreport.build(folder, output, cache=None, jobs=1)
    return output


class Tab:
    """A browser tab that notes each error, and each request but for the page itself."""

    def __init__(self, browser, site, scripts):
        self.scripts = scripts
        self.site, self.errors, self.requests = site, [], []
        self.page = page = browser.new_page(java_script_enabled=scripts)
        page.on("console", lambda note: note.type == "error" and self.errors.append(note.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: (self.errors.append("A dialog opened"), dialog.dismiss()))
        page.on("request", lambda r: r.is_navigation_request() or self.requests.append(r.url))

    def open(self, kind, width=1280):
        """A kind of page, or any address."""
        self.errors.clear()
        self.requests.clear()
        self.page.set_viewport_size({"width": width, "height": 900})
        self.page.emulate_media(media="screen", color_scheme="light")
        self.page.goto((self.site / PAGES[kind]).as_uri() if kind in PAGES else kind)
        if self.scripts:
            self.page.wait_for_function(READY, polling=10)
        return self.page


@pytest.fixture(scope="package")
def tab(browser, site):
    return Tab(browser, site, scripts=True)


@pytest.fixture(scope="package")
def scriptless(browser, site):
    return Tab(browser, site, scripts=False)
