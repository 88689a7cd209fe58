import http.client
import itertools
import json
import queue
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import psutil
import pytest

from evalreport import InputError
from evalreport.cli.serve import _flags
from evalreport.commands.serve.events import WRITING, BuildStep, Outcome, read_events
from evalreport.commands.serve.notice import Ahead, State
from evalreport.commands.serve.preview import Preview
from evalreport.commands.serve.process import BuildProcess
from evalreport.commands.serve.watching import Watcher
from evalreport.usercode.trace import Read
from tests.commands.serve.test_builds import is_running

PAGE = "<!doctype html><body><p>Hello</p></body>"


def get(url, path="/", **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.headers["Location"] or reply.read().decode()
    finally:
        connection.close()


def notice(url):
    return json.loads(get(url, "/.notice?place=index.html")[1])


@pytest.fixture
def preview(project):
    for name in ("site/index.html", "site/猫/index.html", "site/.git/config", "private.txt"):
        project.write(name, PAGE)
    with Preview(project.folder / "site", 0) as server:
        server.state = State()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.system
def test_only_pages_that_are_viewed_get_the_reload_script(preview, project):
    project.write("site/card.md", PAGE)
    status, page = get(preview.url)
    assert status == 200
    assert notice(preview.url)["version"] in page
    assert page.endswith("</script></body>")
    assert get(preview.url, "/card.md") == (200, PAGE)
    assert get(preview.url, "/index.html", **{"Sec-Fetch-Dest": "empty"}) == (200, PAGE)


@pytest.mark.system
def test_a_download_is_the_file_itself_even_while_it_is_old(preview, project):
    project.write("site/card.md", PAGE)
    preview.state = State(BuildStep("Starting"))
    for path in ("/card.md", "/index.html"):
        assert get(preview.url, path, **{"Sec-Fetch-Dest": "empty"}) == (200, PAGE)
    assert get(preview.url, "/card.md") == (200, PAGE)


@pytest.mark.system
def test_a_page_is_open_while_it_asks_for_its_notice(preview, monkeypatch):
    for place in ("index.html", "", "missing.html", "../private.txt", "a%00b", "%E7%8C%AB"):
        assert get(preview.url, f"/.notice?place={place}")[0] == 200
    assert preview.open_pages() == ["猫/index.html", "index.html"]
    monkeypatch.setattr("evalreport.commands.serve.preview._SECONDS_OPEN", 0)
    assert preview.open_pages() == ["猫/index.html"]


@pytest.mark.system
@pytest.mark.parametrize("current", [True, False])
def test_a_page_sent_ahead_is_served_in_place_of_its_file(preview, current):
    ahead = Ahead({"index.html": "<body>Ahead</body>"}, "next", lambda: current)
    preview.state = State(BuildStep("Drawing the pages"), version="last", ahead=ahead)
    assert get(preview.url)[1].startswith("<body>Ahead")
    assert (notice(preview.url)["version"], notice(preview.url)["old"]) == ("next", not current)
    assert 'data-old="true" data-version="last"' in get(preview.url, "/%E7%8C%AB/")[1]
    assert get(preview.url, **{"Sec-Fetch-Dest": "empty"}) == (200, PAGE)


@pytest.mark.system
def test_a_folder_leads_to_its_index(preview):
    assert get(preview.url, "/%E7%8C%AB") == (302, "/%E7%8C%AB/")
    assert "Hello" in get(preview.url, "/%E7%8C%AB/?a=1")[1]


@pytest.mark.system
def test_nothing_hidden_or_outside_the_site_is_served(preview, project):
    (project.folder / "site/link.txt").symlink_to(project.folder / "private.txt")
    outside = ["/../private.txt", "/%2e%2e/private.txt", f"/{project.folder}/private.txt"]
    for path in [*outside, "/link.txt", "/.git/config", "/%2egit/config", "/a%00b"]:
        assert get(preview.url, path)[0] == 404, path


@pytest.mark.system
def test_it_answers_on_loopback_and_to_loopback_names_only(preview):
    assert preview.server_address[0] == "127.0.0.1"
    assert get(preview.url, Host="localhost:9000")[0] == 200
    assert get(preview.url, Host="localhost.example.test")[0] == 403


@pytest.mark.system
def test_an_error_shows_as_text_on_every_page(preview):
    preview.state = State(published=False, error="error: <b>100%</b>")
    for path in ("/", "/missing.html"):
        assert "error: &lt;b&gt;100%&lt;/b&gt;" in get(preview.url, path)[1]


@pytest.mark.system
def test_a_busy_port_is_a_clear_error(preview):
    port = preview.server_address[1]
    with pytest.raises(InputError, match=f"port {port} cannot be used.*--port"):
        Preview(Path("site"), port)


def test_options_become_arguments_again():
    given = _flags(output="-a b", templates=None, no_cache=True, strict=False, jobs=0)
    assert given == ["--output=-a b", "--no-cache", "--jobs=0"]


WATCHED = """
[datasets.d]
path = "../data/d.txt"
[datasets.e]
loader = "team.load"
[models.m]
estimator = "ours.trees.Tree"
"""


@pytest.fixture
def watcher(project):
    project.write("studies/a.toml", WATCHED)
    project.write("studies/team.py", "def load(): return read('raw/loaded.csv.gz')")
    folder = project.folder
    return Watcher([folder / "studies"], folder / "studies/site", folder / "theme")


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        ("studies/new.toml", True),
        ("data/d.txt", True),
        ("studies/team.py", True),
        ("studies/ours/trees.py", True),
        ("studies/raw/loaded.csv.gz", True),
        ("theme/parts/base.html", True),
        ("studies/site/results.json", False),
        ("studies/.evalreport/fit.json", False),
        ("studies/ours/__pycache__/trees.py", False),
        ("studies/.a.toml.swp", False),
        ("theme/base.html~", False),
        ("studies/build.log", False),
    ],
)
def test_only_what_a_build_reads_is_a_change(project, watcher, name, matters):
    before = watcher.snapshot()
    file = project.write(name, "")
    assert (file in [path.resolve() for path in before.changed(watcher.snapshot())]) == matters
    assert bool(watcher.changes(before)) == matters


def next_changes(watcher, before, reads):
    before = watcher.after_build(before, Outcome(False, reads=reads))
    watcher.wait(before, threading.Event())
    return watcher.settle(before)


def stoppers(watcher, before, written=()):
    """The edits that stop a build, which ends after one look at the files."""
    ended = mock.Mock(
        is_set=mock.Mock(side_effect=itertools.chain([False], itertools.repeat(True)))
    )
    return [path.name for path in watcher.during_build(before, written, ended)]


@pytest.mark.parametrize(
    ("name", "stops"),
    [
        ("studies/b.toml", [True, True]),
        ("studies/team.py", [True, True]),
        ("theme/base.html", [True, True]),
        ("data/d.txt", [True, False]),
        ("read.ini", [True, False]),
        ("written.ini", [False, False]),
        ("studies/downloaded.csv", [False, False]),
    ],
)
def test_an_edit_stops_a_build_but_no_build_stops_itself_for_ever(project, watcher, name, stops):
    reads = [Read("content", str(project.folder / file)) for file in ("read.ini", "written.ini")]
    for attempt, stopped in enumerate(stops):
        before = watcher.snapshot(reads)
        file = project.write(name, "#" * attempt)
        assert stoppers(watcher, before, [reads[1].path]) == [file.name] * stopped


def test_an_edit_during_a_build_counts_but_what_a_loader_wrote_does_not(project, watcher):
    before = watcher.snapshot()
    project.write("studies/downloaded.csv", "")
    edited = project.write("studies/team.py", "")
    assert next_changes(watcher, before, {}) == [edited]


READS = """
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

HERE = Path(__file__).parent
(HERE / "early.ini").read_text()

class Model(GaussianNB):
    def fit(self, x, y):
        (HERE / "late.ini").exists()
        return super().fit(x, y)
"""


@pytest.mark.parametrize("options", [[], ["--no-cache"]])
def test_what_users_code_read_is_watched_even_if_it_was_missing(project, options):
    project.write("reader.py", READS)
    study = project.write("s.toml", STUDY.replace("team.Tree", "reader.Model"))
    watcher, report = Watcher([study], project.folder / "site", None), project.folder / ".reads"

    def changes(name, status):
        before = watcher.snapshot()
        pages = {"s/report.html": ""}
        with mock.patch("evalreport.compiler.render.Renderer.pages", return_value=pages):
            assert project.invoke("build", study, "--events", report, *options).returncode == status
        project.write(name, name)
        with report.open("rb") as file:
            *_, step, outcome = read_events(file)
        assert outcome.published == (step == WRITING) == (status == 0)
        return next_changes(watcher, before, outcome.reads)

    with mock.patch("evalreport.compiler.render.Renderer.assets", return_value={}):
        assert changes("early.ini", 2) == [project.folder / "early.ini"]
        if not options:
            project.cached(study)
        assert changes("late.ini", 0) == [project.folder / "late.ini"]


def test_a_file_that_changes_in_every_build_starts_only_one_more(project, watcher):
    def built():
        before, read = watcher.snapshot(), Read("content", str(project.folder / "restless"))
        reads = {read: read.stamp()}
        project.write("restless", reads[read])
        return before, reads

    assert next_changes(watcher, *built()) == [project.folder / "restless"]
    second, edited = built(), project.write("studies/team.py", "")
    assert next_changes(watcher, *second) == [edited]


@pytest.mark.system
def test_a_build_that_crashes_gives_its_last_words_and_status(project, monkeypatch):
    project.write("sitecustomize.py", "import os; os.write(2, b'last words'); os._exit(7)")
    monkeypatch.setenv("PYTHONPATH", str(project.folder))
    said = []
    build = BuildProcess(["demo.toml"], said.append, print)
    build.ended.wait()
    error = build.outcome.error
    assert error.splitlines() == said == ["last words", "error: the build stopped with status 7."]


STUDY = """
[datasets.iris]
builtin = "iris"
[evaluation]
split = { method = "holdout" }
learning_curve = false
[models.tree]
estimator = "team.Tree"
"""


HANGS = """
import subprocess, sys
from sklearn.tree import DecisionTreeClassifier

class Tree(DecisionTreeClassifier):
    def fit(self, x, y):
        child = subprocess.Popen(["sleep", "600"])
        print("Hanging", file=sys.stderr, flush=True)
        child.wait()
"""


@pytest.mark.system
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_serving_outlives_a_first_error_and_stops_a_build_for_a_save_by_rename(project):
    project.write("demo.toml", "title = <b>")
    project.write("team.py", HANGS)
    project.write(
        "theme/base.html",
        '{% extends "base.html" %}{% block footer %}Ours{% endblock %}',
    )
    command = ["serve", "demo.toml", "-o", "out", "--port", "0", "--templates", "theme", "-j", "1"]
    project.keep_script()
    server = subprocess.Popen(
        [sys.executable, "-m", "evalreport", *command],
        cwd=project.folder,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    lines = queue.Queue()
    reader = threading.Thread(target=lambda: [lines.put(line) for line in server.stderr])
    reader.start()

    def built(until="Watching"):
        said = ""
        while until not in said:
            said += lines.get(timeout=120)
        return said

    try:
        said = built()
        url = re.search(r"http://\S+", said)[0]
        assert "error: demo.toml: line 1" in said
        assert "error: demo.toml: line 1" in get(url)[1]

        version = notice(url)["version"]
        project.write("draft", STUDY).replace(project.folder / "demo.toml")
        built("Hanging")
        while "Fitting demo/iris" not in notice(url)["step"]:
            pass
        started = [child.pid for child in psutil.Process(server.pid).children(recursive=True)]
        assert len(started) >= 2
        mended = project.write("draft", "from sklearn.tree import DecisionTreeClassifier as Tree")
        mended.replace(project.folder / "team.py")
        assert built("Changed").splitlines() == [
            "Stopping the build, which an edit has overtaken.",
            "Changed: team.py",
        ]
        assert not any(map(is_running, started))
        assert "error" not in built()
        assert not [*project.folder.rglob(".evalreport-draft-*")]
        status, page = get(url, "/demo/iris/tree.html")
        assert status == 200
        assert "Ours" in page
        assert "build-error" not in page
        assert notice(url)["version"] != version
        assert "serve-notice" not in (project.folder / "out/index.html").read_text(encoding="utf-8")

        (standby,) = psutil.Process(server.pid).children()
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0
        assert not is_running(standby.pid)
        reader.join()
        assert lines.empty()
    finally:
        server.terminate()
        server.wait()
        reader.join()
        server.stderr.close()
