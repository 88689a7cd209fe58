"""The command line and the Python entry points, as their users meet them."""

import json
import os
import subprocess
import sys
from contextlib import redirect_stderr

import pytest

import evalreport
from evalreport import cli
from evalreport.compiler.progress import Progress
from evalreport.core.outputs.stamps import stamped
from tests.site.pictures import blank_charts
from tests.users import user_with

STUDY = """
    title = "Flowers"
    datasets.iris.builtin = "iris"
    evaluation = { split.method = "holdout", learning_curve = false }
    models.tree.estimator = "DecisionTreeClassifier"
"""


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.mark.system
def test_a_build_writes_the_site_and_prints_the_answer(project):
    project.write("studies/flowers.toml", STUDY)
    done = project.run("build", "studies")
    assert done.returncode == 0, done.stderr
    assert "is better than Baseline" in done.stdout
    assert os.path.join("site", "index.html") in done.stdout
    assert done.stderr.startswith("flowers/iris: 2 fits")
    site = files(project.folder / "site")
    assert site.keys() >= {
        "index.html",
        "assets/vega.js",
        "flowers/index.html",
        "flowers/report.html",
        "flowers/iris/tree.html",
        "flowers/iris/baseline.html",
    }
    stored = json.loads(site["flowers/results.json"], parse_constant=pytest.fail)
    assert (stored["format"], stored["study"]) == (1, "flowers")


def test_a_failed_model_exits_1_with_the_site_written(project, monkeypatch):
    blank_charts(monkeypatch)
    bad = 'models.bad = { estimator = "KNeighborsClassifier", params.n_neighbors = 900 }'
    project.write("s.toml", STUDY + bad)
    done = project.invoke("build", "s.toml", "-q")
    assert (done.returncode, done.stdout) == (1, "")
    assert "failed: s/iris/bad: ValueError" in done.stderr
    assert "n_neighbors" in (project.folder / "site/s/iris/bad.html").read_text()


def test_bad_input_exits_2_with_every_studys_problems_and_writes_nothing(project):
    project.write("good.toml", STUDY)
    project.write("bad.toml", STUDY + '"se\\u001b[31med" = 1')
    done = project.invoke("build", "good.toml", "bad.toml", "absent.toml")
    assert done.returncode == 2
    first, second = done.stderr.splitlines()
    assert first.startswith("error: bad.toml: se\\x1b[31med: unknown key.")
    assert second.startswith("error: absent.toml: there is no file")
    assert not (project.folder / "site").exists()


def test_check_counts_the_fits_that_a_build_makes(project):
    study = """
        datasets.iris.builtin = "iris"
        models.tree = { estimator = "DecisionTreeClassifier", search.grid.max_depth = [1, 2] }
    """
    fits = sum(model.timing.fits for model in project.dataset(study).models.values())
    assert fits == 2 * 3 * 15 + 2 * (15 + 4 * 5)
    done = project.invoke("check", "study.toml")
    assert done.returncode == 0
    assert f"{fits} fits in all" in done.stdout


def test_a_terminal_gets_a_progress_bar(project, monkeypatch):
    pty = pytest.importorskip("pty", exc_type=ImportError)
    project.write("s.toml", STUDY)
    screen, terminal = pty.openpty()
    blank_charts(monkeypatch)
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.argv", ["evalreport", "build", "s.toml", "-j", "1"])
    with (
        open(terminal, "w", encoding="utf-8") as stderr,
        redirect_stderr(stderr),
        pytest.raises(SystemExit),
    ):
        cli.main()
    assert "━" in os.read(screen, 100_000).decode(errors="ignore")
    os.close(screen)


def test_a_build_keeps_other_studies_and_other_peoples_files(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    blank_charts(monkeypatch)
    site = project.folder / "site"
    project.write("site/CNAME", "example.org")
    one = project.write("one.toml", STUDY + 'models.bayes.estimator = "GaussianNB"')
    (results,) = evalreport.build(one, output=site, jobs=1)
    assert evalreport.load_results(site / "one/results.json") == results
    evalreport.build([project.write("two.toml", STUDY)], output=site, jobs=1)
    evalreport.build(project.write("one.toml", STUDY), output=site, jobs=1)
    left = files(site)
    assert {"CNAME", "two/iris/tree.html", "one/iris/tree.html"} <= left.keys()
    assert "one/iris/bayes.html" not in left
    assert b"two/index.html" in left["index.html"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "not valid JSON"), ('{"format": 99}', "Upgrade"), ('{"format": 1}', "damaged at study")],
)
def test_results_that_cannot_be_read_are_refused(project, text, message):
    with pytest.raises(evalreport.InputError, match=message):
        evalreport.load_results(project.write("results.json", text))


def test_strict_fails_on_a_warning_unless_it_is_muted_and_prune_removes_other_studies(
    project, monkeypatch
):
    blank_charts(monkeypatch)
    guess = 'models.guess.estimator = "DummyClassifier"\n'
    project.write("old.toml", STUDY + guess)
    done = project.invoke("build", "old.toml", "--strict", "-q")
    assert (done.returncode, done.stdout) == (1, "")
    assert "no-better-than-baseline" in done.stderr
    assert (project.folder / "site/old/index.html").exists()
    project.write("new.toml", f'mute = ["no-better-than-baseline"]\n{STUDY}{guess}')
    done = project.invoke("build", "new.toml", "--strict", "--prune", "-q")
    assert (done.returncode, done.stderr) == (0, "")
    assert not (project.folder / "site/old").exists()


def test_a_file_in_the_way_is_refused_before_any_fit(project):
    mine = project.write("index.html", "mine")
    with pytest.raises(evalreport.OutputError, match=r"index\.html"):
        evalreport.build(
            project.write("s.toml", STUDY), project.folder, cache=None, progress=NoFits()
        )
    assert mine.read_text() == "mine"


class NoFits(Progress):
    def start(self, label, fits):
        pytest.fail("a fit was started")


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_under_a_memory_limit_tables_stand_in_for_charts_until_it_is_lifted(project, jobs):
    study = project.write("s.toml", STUDY)
    script = project.write("site/assets/vega.js", stamped("assets/vega.js", "// of other studies"))
    line = [sys.executable, "-m", "evalreport", "build", study, "-j", jobs]
    limited = ["sh", "-c", 'ulimit -v 16000000; exec "$@"', "sh", *line]
    new_user = os.environ | user_with(project.folder / "home")
    done = subprocess.run(limited, cwd=project.folder, env=new_user, capture_output=True, text=True)
    assert done.returncode == 0
    assert "could not be drawn under a memory limit of 16.4 GB (ulimit -v)" in done.stderr
    assert "stack trace" not in done.stderr
    page = project.folder / "site/s/index.html"
    assert "its numbers stand in for it" in page.read_text()
    assert 'class="chart' not in page.read_text()
    assert script.exists()
    if jobs == "1":
        assert "Fits: 0 ran" in project.invoke("build", study).stderr
        assert "its numbers stand in for it" not in page.read_text()


def test_running_out_of_memory_is_a_clear_error(project, monkeypatch):
    monkeypatch.setattr("evalreport.compiler.build.load", lambda *_: bytearray(2**60))
    done = project.invoke("build", project.write("s.toml", STUDY))
    assert done.returncode == 2
    assert done.stderr.startswith("error: stopped by MemoryError, out of memory.")
