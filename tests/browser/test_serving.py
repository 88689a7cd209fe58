"""What the reader of a served page sees. The server is real, and each test plays its builds."""

import queue
import threading
from pathlib import Path, PurePosixPath
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evalreport import load_results
from evalreport.analysis.authored import locate
from evalreport.commands.serve.events import BuildStep, EarlyPage, Outcome
from evalreport.commands.serve.loop import Server
from evalreport.commands.serve.watching import Watcher
from evalreport.site.writing import write_site
from evalreport.usercode.trace import Read
from tests.browser.studies import PAGES
from tests.browser.test_every_page import AXE, OVERFLOW

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]

OLD = "The numbers on this page are old."
VEIL = "getComputedStyle(document.getElementById('serve-notice'), '::before').backdropFilter"
PAGE = '<!doctype html><title>Study</title><body><h1>%s</h1><p style="height:3000px"></p></body>'


class PlayedBuild:
    def __init__(self, hear, open_pages):
        self.hear, self.open_pages, self.stopped = hear, open_pages, False
        self.ended, self.outcome = threading.Event(), Outcome(published=False)

    def end(self, **outcome):
        self.outcome = Outcome(**outcome)
        self.ended.set()

    def stop(self):
        self.stopped = not self.ended.is_set()
        self.ended.set()


class Desk:
    """A folder of studies, each of which holds only its score, and a server that watches it."""

    def __init__(self, folder, results):
        self.studies, self.site, self._results = folder / "studies", folder / "site", results
        self.studies.mkdir()
        self.port, self.said, self._builds = 0, [], queue.Queue()

    def start(self):
        def start_build(hear, open_pages):
            self._builds.put(build := PlayedBuild(hear, open_pages))
            return build

        builder = SimpleNamespace(start=start_build, prepare=lambda: None)
        watcher = Watcher([self.studies], self.site, None)
        server, self._closing = (
            Server(watcher, builder, self.port, self.said.append),
            threading.Event(),
        )
        self.url, self.port = server.preview.url, server.preview.server_address[1]
        self._thread = threading.Thread(target=server.run, args=[self._closing])
        self._thread.start()

    def close(self):
        self._closing.set()
        self._thread.join()

    def save(self, study, score):
        (self.studies / f"{study}.toml").write_text(f"title = '{score}'")

    def next_build(self):
        return self._builds.get(timeout=30)

    def write(self, study, score):
        file = self.studies / f"{study}.toml"
        place = {
            "file": file.name,
            "location": locate(file, self.site).fingerprint if file.exists() else None,
        }
        made = self._results.provenance.model_copy(update=place)
        named = {"study": study, "title": f"{study} {score}", "provenance": made}
        results = self._results.model_copy(update=named)
        pages = {f"{study}/index.html": PAGE % score, f"{study}/d/m.md": f"<b>{score}</b>"}
        write_site(self.site, [(results, pages)], assets={})

    def publish(self, build, error=""):
        for file in self.studies.iterdir():
            self.write(file.stem, file.read_text().split("'")[1])
        build.end(published=True, error=error)


@pytest.fixture(scope="module")
def results(site):
    return load_results(site / PurePosixPath(PAGES["study"]).parts[0])


@pytest.fixture(scope="module")
def window(browser):
    page = browser.new_page(viewport={"width": 390, "height": 700})
    expect.set_options(timeout=30_000)
    yield page
    page.close()


@pytest.fixture
def desk(tmp_path, results):
    desk = Desk(tmp_path, results)
    desk.save("churn", "0.81")
    desk.start()
    yield desk
    desk.close()


@pytest.fixture
def page(desk, window):
    """The page of a study that is up to date."""
    desk.publish(desk.next_build())
    window.goto(f"{desk.url}churn/")
    expect_current(window, "0.81")
    yield window
    window.goto("about:blank")


def expect_current(page, heading):
    settled = """heading => document.querySelector("h1")?.innerText == heading
        && document.getElementById("serve-notice")?.checkVisibility() === false"""
    page.wait_for_function(settled, arg=heading)


def expect_old(page, *texts):
    notice = page.locator("#serve-notice")
    for text in texts:
        expect(notice).to_contain_text(text)
    expect(notice).to_be_in_viewport(ratio=0.99)
    assert page.evaluate(VEIL) == "grayscale(1)"


def test_a_rebuild_marks_the_old_numbers_and_shows_its_progress(desk, page):
    desk.save("churn", "0.92")
    build = desk.next_build()
    build.hear(BuildStep("Fitting <i>churn</i>", 300, 1200))
    expect_old(page, f"Rebuilding. {OLD}", "Fitting <i>churn</i>: 300 of 1,200 fits")
    assert page.locator("progress").evaluate("bar => bar.position") == 0.25
    assert page.inner_text("h1") == "0.81"

    for path in ("", "churn/results.json", "churn/d/m.md"):
        page.goto(desk.url + path)
        expect_old(page, OLD, "300 of 1,200")
    assert "<b>0.81</b>" in page.inner_text("main")
    page.goto(f"{desk.url}churn/")
    desk.publish(build)
    expect_current(page, "0.92")


def test_the_mark_needs_no_script(desk, page, scriptless):
    desk.save("churn", "0.92")
    desk.next_build()
    assert OLD in scriptless.open(f"{desk.url}churn/").inner_text("#serve-notice")


def test_an_error_marks_the_numbers_as_old_and_goes_as_soon_as_it_is_mended(desk, page):
    desk.save("churn", "wrong")
    desk.next_build().end(published=False, error=f"error: <b>{'long' * 50}</b>")
    expect_old(page, f"The build failed. {OLD}", "error: <b>long")
    assert page.evaluate(OVERFLOW) == 0
    page.add_script_tag(content=Axe().axe_script)
    assert page.evaluate(AXE, {"rules": {"html-has-lang": {"enabled": False}}})[1] == []

    desk.save("churn", "0.92")
    build = desk.next_build()
    expect_old(page, "Rebuilding.")
    assert page.locator("#build-error").count() == 0
    desk.publish(build, error="failed: churn/d/tree")
    expect(page.locator("#build-error")).to_have_text("failed: churn/d/tree")
    assert (page.inner_text("h1"), page.evaluate(VEIL)) == ("0.92", "none")
    assert OLD not in page.inner_text("#serve-notice")


def test_the_page_says_when_the_server_is_gone_and_is_old_until_it_has_built_again(desk, page):
    desk.close()
    expect_old(page, "The server is gone.")
    desk.save("churn", "0.92")
    desk.start()
    build = desk.next_build()
    expect_old(page, f"Rebuilding. {OLD}")
    assert page.inner_text("h1") == "0.81"
    desk.publish(build)
    expect_current(page, "0.92")


def test_a_page_that_is_not_built_yet_shows_progress_and_then_itself(desk, window):
    build = desk.next_build()
    build.hear(BuildStep("Drawing the pages"))
    assert window.goto(f"{desk.url}churn/").status == 503
    expect(window.locator("#serve-notice")).to_have_text("Building. Drawing the pages")
    desk.publish(build)
    expect_current(window, "0.81")


@pytest.mark.parametrize("meanwhile", ["serving", "stopped"])
def test_a_renamed_study_is_dropped(desk, page, meanwhile):
    if meanwhile == "stopped":
        desk.close()
    (desk.studies / "churn.toml").rename(desk.studies / "loss.toml")
    if meanwhile == "stopped":
        desk.start()
    desk.publish(desk.next_build())
    expect(page.locator("main")).to_contain_text("No such page.")
    page.click("text=All studies")
    expect_current(page, "Studies")
    assert page.locator("main h2").all_inner_texts() == ["loss 0.81"]
    assert not (desk.site / "churn").exists()
    assert "Dropped from the site, as no longer watched: churn" in desk.said


def test_a_deleted_study_is_dropped_and_another_builds_study_stays_with_a_mark(desk, page):
    desk.write("theirs", "0.55")
    (desk.studies / "churn.toml").unlink()
    desk.next_build().end(published=False, error="error: this folder holds no .toml study.")
    expect(page.locator("#build-error")).to_be_visible()
    assert "0.81" not in page.inner_text("body")

    desk.save("new", "0.92")
    desk.publish(desk.next_build())
    page.goto(desk.url)
    expect(page.locator("#serve-notice")).to_contain_text("an earlier build left them: theirs.")
    assert page.locator("main h2").all_inner_texts() == ["new 0.92", "theirs 0.55"]
    page.click("text=theirs 0.55")
    expect_old(page, "This study is not watched.")


def test_a_newer_edit_stops_the_build(desk, page):
    desk.save("churn", "0.92")
    pointless = desk.next_build()
    pointless.hear(BuildStep("Fitting churn/d", 1, 1000))
    expect_old(page, "1 of 1,000")
    desk.save("churn", "0.935")
    build = desk.next_build()
    assert pointless.stopped
    expect_old(page, OLD, "Starting")
    desk.publish(build)
    expect_current(page, "0.935")


def test_a_build_that_an_edit_overtakes_as_it_ends_is_never_current(desk, page):
    desk.save("churn", "0.92")
    build = desk.next_build()
    build.stop = lambda: desk.save("churn", "0.935")
    desk.said.clear()
    desk.publish(build)
    desk.next_build()
    expect(page.locator("h1")).to_have_text("0.92")
    expect_old(page, OLD)
    assert desk.said == ["Changed: churn.toml"]


def sent_ahead(desk, page, text=PAGE % "0.92", **more):
    """Edits the study, and returns its build once the open page has come ahead of the site."""
    with page.expect_response(lambda response: "/.notice?" in response.url):
        pass
    desk.save("churn", "0.92")
    build = desk.next_build()
    assert build.open_pages == ["churn/index.html"]
    build.hear(EarlyPage("churn/index.html", text, **more))
    expect_current(page, "0.92")
    return build


def test_the_open_page_comes_first_and_does_not_reload_when_the_rest_follows(desk, page):
    build = sent_ahead(desk, page)
    assert "0.81" in (desk.site / "churn/index.html").read_text(encoding="utf-8")
    assert OLD in page.request.get(desk.url).text()
    page.evaluate("window.stayed = true")
    desk.publish(build, error="failed: churn/d/tree")
    expect(page.locator("#build-error")).to_be_visible()
    assert page.evaluate("window.stayed")


def test_a_link_from_the_first_page_waits_for_the_rest_of_the_site(desk, page):
    build = sent_ahead(desk, page, PAGE % "0.92" + '<a href="d/new.html">New</a>')
    page.click("text=New")
    expect(page.locator("main")).to_contain_text("It will reload when the build ends.")
    (desk.site / "churn/d/new.html").write_text(PAGE % "0.77")
    desk.publish(build)
    expect_current(page, "0.77")


def test_a_page_that_came_first_gives_way_if_its_build_then_fails(desk, page):
    sent_ahead(desk, page).end(published=False, error="error: the disk is full.")
    expect_old(page, f"The build failed. {OLD}")
    expect(page.locator("h1")).to_have_text("0.81")


def test_a_page_that_came_first_is_old_after_the_next_edit(desk, page):
    sent_ahead(desk, page)
    desk.save("churn", "0.935")
    build = desk.next_build()
    expect_old(page, OLD)
    assert page.inner_text("h1") == "0.92"
    desk.publish(build)
    expect_current(page, "0.935")


def test_a_page_that_came_first_is_old_after_a_change_that_does_not_stop_its_build(desk, page):
    read = Read("content", str(desk.studies.parent / "first read by this build.ini"))
    build = sent_ahead(desk, page, reads={read: read.stamp()})
    Path(read.path).touch()
    expect_old(page, OLD)
    assert not build.stopped
