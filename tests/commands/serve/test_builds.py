"""The builds that `serve` starts and stops, and the studies that it drops."""

import io
import queue
import subprocess
import sys
from contextlib import closing
from unittest import mock

import psutil
import pytest

from evalreport.analysis.authored import locate
from evalreport.commands.serve import process
from evalreport.commands.serve.events import (
    WRITING,
    BuildStep,
    EarlyPage,
    Outcome,
    Relay,
    open_pages_file,
    read_events,
)
from evalreport.commands.serve.loop import ServedSite
from evalreport.commands.serve.process import BuildProcess, Processes
from evalreport.compiler.build import build as build_site
from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.site.writing import write_site
from tests.report.drawers import undrawn
from tests.users import become

PRELUDE = """
import json, os, signal, subprocess, sys, time
def tell(*event):
    with open(sys.argv[1].removeprefix("--events="), "a") as file:
        print(json.dumps(event), file=file)
"""


@pytest.fixture
def play(monkeypatch):
    """Starts a script in a build's place, and returns once it has told its first step."""

    def start(script):
        monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", PRELUDE + script))
        said, steps = [], queue.Queue()
        return BuildProcess([], said.append, steps.put), steps.get(timeout=30), said

    return start


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.system
def test_a_build_that_will_not_stop_is_killed_with_all_that_it_started(play, monkeypatch):
    monkeypatch.setattr(process, "_SECONDS_TO_TIDY", 0.2)
    build, step, said = play(
        "signal.signal(signal.SIGINT, lambda *_: print('No.', file=sys.stderr))\n"
        "tell('step', 'Hanging', os.getpid(), subprocess.Popen(['sleep', '60']).pid)\n"
        "time.sleep(60)"
    )
    assert [*map(is_running, (step.done, step.total))] == [True, True]
    build.stop()
    assert [*map(is_running, (step.done, step.total))] == [False, False]
    assert (build.outcome, said) == (Outcome(published=False), [])


@pytest.mark.system
def test_a_build_that_is_writing_the_site_may_finish(play):
    build, _, _ = play(
        f"tell('step', {WRITING.text!r}); time.sleep(0.3); tell('outcome', True, '', [], [])"
    )
    build.stop()
    assert build.outcome.published


STANDS_BY = """
if not sys.argv[1].startswith("--events="):
    print(os.getpid(), file=sys.stderr, flush=True)
    sys.argv[1] = json.loads(sys.stdin.readline())
    if "outdated" in sys.argv:
        sys.exit()
tell("step", "Building", os.getpid())
tell("outcome", True, "", [], [])
"""


@pytest.mark.system
@pytest.mark.parametrize("standby", ["ready", "outdated", "killed", "unused"])
def test_a_build_runs_in_the_standby_or_else_in_a_new_process(monkeypatch, standby):
    monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", PRELUDE + STANDS_BY))
    said, steps = queue.Queue(), []
    with closing(Processes(["study.toml", standby], said.put)) as builder:
        builder.prepare()
        pid = int(said.get(timeout=30))
        if standby == "killed":
            psutil.Process(pid).kill()
        if standby != "unused":
            build = builder.start(steps.append)
            assert build.ended.wait(30)
            assert (build.outcome.published, said.empty()) == (True, True)
            assert [step.done == pid for step in steps] == [standby == "ready"]
    assert not is_running(pid)


@pytest.mark.system
def test_a_build_has_no_input_and_ends_when_its_server_has_been_killed():
    script = (
        "import sys, time; from evalreport.commands.serve.standby import follow_server\n"
        "print(follow_server().result(), repr(sys.stdin.read()), flush=True); time.sleep(60)"
    )
    command, pipe = [sys.executable, "-c", script], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as build:
        build.stdin.write(b'"events"\n')
        build.stdin.flush()
        assert build.stdout.readline() == b"events ''\n"
    assert build.returncode == -9


def test_progress_reaches_both_the_terminal_and_the_server(tmp_path):
    file, shown = tmp_path / "events", mock.Mock(Progress)
    relay = Relay(shown, file)
    relay.start("s/d", 5)
    relay.advance(2)
    relay.advance(3)
    relay.ran = 5
    relay.tally()
    relay.write()
    relay.end(["failed: a", "failed: 猫"], published=True)
    assert read_events(io.BytesIO(file.read_bytes())) == [
        BuildStep("Reading studies and data"),
        BuildStep("Fitting s/d", 0, 5),
        BuildStep("Fitting s/d", 2, 5),
        BuildStep("Scoring s/d"),
        BuildStep("Drawing the pages"),
        WRITING,
        Outcome(True, "failed: a\nfailed: 猫", {}, []),
    ]
    assert [call.args for call in shown.mock_calls] == [
        ("s/d", 5),
        (2,),
        (3,),
        ("Fits: 5 ran, 0 reused.",),
    ]


def test_half_an_event_waits_for_its_other_half(tmp_path):
    with open(tmp_path / "events", "wb", 0) as sent, open(tmp_path / "events", "rb", 0) as file:
        sent.write(b'["step", "a"]\n["step", ')
        assert read_events(file) == [BuildStep("a")]
        assert read_events(file) == []
        sent.write(b'"b"]\n')
        assert read_events(file) == [BuildStep("b")]


STUDY = """
[datasets.iris]
builtin = "iris"
[evaluation]
split = { method = "holdout" }
learning_curve = false
[models.bayes]
estimator = "sklearn.naive_bayes.GaussianNB"
"""


def test_a_build_sends_the_open_page_before_it_writes_the_site(project, monkeypatch):
    monkeypatch.setattr(Renderer, "_draw_anew", lambda _, charts: undrawn(charts).items())
    monkeypatch.setattr(Renderer, "assets", lambda _: {})
    study, file = project.write("s.toml", STUDY), project.folder / "events"
    open_pages_file(file).write_text('["index.html", "s/iris/gone.html", "s/iris/bayes.html"]')
    relay = Relay(Progress(), file)
    build_site(study, project.folder / "site", jobs=1, cache=None, progress=relay)
    relay.end([], published=True)
    *_, drawing, page, writing, outcome = read_events(io.BytesIO(file.read_bytes()))
    assert (drawing, writing) == (BuildStep("Drawing the pages"), WRITING)
    assert (page.path, page.reads) == ("s/iris/bayes.html", outcome.reads)
    written = (project.folder / "site" / page.path).read_text(encoding="utf-8")
    # The file has its stamp too.
    assert written.startswith(page.text)
    assert "</html>" in page.text


@pytest.mark.system
def test_a_build_is_told_the_open_pages_and_its_page_is_heard(monkeypatch):
    script = (
        "(path,) = json.load(open(sys.argv[1].removeprefix('--events=') + '.open'))\n"
        "tell('page', path, 'Text', [])"
    )
    monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", PRELUDE + script))
    heard = []
    assert Processes([], print).start(heard.append, ["s/猫.html"]).ended.wait(30)
    assert heard == [EarlyPage("s/猫.html", "Text")]


def test_only_studies_that_were_built_from_the_watched_paths_are_dropped(project, monkeypatch):
    site, results = project.folder / "site", project.results(STUDY)
    (project.folder / "studies").mkdir()

    def write(name, folder="studies"):
        pages = {f"{name}/index.html": "Page", f"{name}/d/m.html": "Card"}
        mark = folder and locate(project.folder / folder / f"{name}.toml", site).fingerprint
        made = results.provenance.model_copy(update={"file": f"{name}.toml", "location": mark})
        study = results.model_copy(update={"study": name, "provenance": made})
        write_site(site, [(study, pages)], assets={})

    def served(folder="studies", templates=None):
        return ServedSite([project.folder / folder], site, templates)

    assert served().drop_all_but([]) == []
    assert not site.exists()
    names = ["gone", "annotated", "replaced", "linked", "edited", "watched"]
    for name in names:
        write(name)
    write("built", "other")
    write("unplaced", None)
    write("replaced", "other")
    own = [project.write(f"site/annotated/{name}", "Mine") for name in ("notes.md", "d/m.html")]
    project.write("site/edited/results.json", b" " + (site / "edited/results.json").read_bytes())
    (site / "linked").rename(project.folder / "moved")
    (site / "linked").symlink_to(project.folder / "moved")
    become(monkeypatch, project.folder / "another user")

    assert served("elsewhere").drop_all_but([]) == []
    assert served(templates=project.folder / "missing").drop_all_but([]) == []
    assert served().drop_all_but(["watched"]) == ["annotated", "gone"]
    assert not (site / "gone").exists()
    assert {file for file in (site / "annotated").rglob("*") if file.is_file()} == set(own)
    assert served().others(["watched"]) == ["built", "linked", "replaced", "unplaced"]
    index = (site / "index.html").read_text(encoding="utf-8")
    linked = [name for name in [*names, "built"] if f'href="{name}/' in index]
    assert linked == ["replaced", "edited", "watched", "built"]
