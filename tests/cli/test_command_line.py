"""A team's way through the commands."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.site.pictures import blank_charts

PENGUINS = Path(__file__).parents[2] / "studies/data/penguins.csv"


@pytest.fixture(autouse=True)
def _blank_charts(monkeypatch):
    blank_charts(monkeypatch)


@pytest.mark.system
def test_a_failed_gate_exits_3_before_a_failed_model_and_the_site_shows_it(project):
    project.write("noisy.py", "from sklearn.datasets import load_iris\nprint('noise')")
    project.write(
        "s.toml",
        """
        datasets.iris.loader = "noisy.load_iris"
        evaluation = { split.method = "holdout", learning_curve = false, metrics = ["accuracy"] }
        models.guess.estimator = "DummyClassifier"
        models.bad = { estimator = "KNeighborsClassifier", params.n_neighbors = 900 }
        gates = [{ model = "guess", beats = "baseline" }]
        """,
    )

    built = project.invoke("build", "s.toml", "-q")

    assert built.returncode == 3
    assert "gate failed: s/iris: guess must beat baseline on Accuracy." in built.stderr
    page = (project.folder / "site/s/index.html").read_text(encoding="utf-8")
    assert page.index('class="conclusion"') < page.index("Gate failed") < page.index("<figure")
    compared = project.run("diff", "site", "site/s/results.json", PYTHONIOENCODING="ascii")
    assert (compared.returncode, "**Gate still fails**" in compared.stdout) == (0, True)
    assert "−" in compared.stdout
    exported = project.run("export", "s.toml", "--predictions", "--model", "guess")
    assert (exported.returncode, len(exported.stdout.splitlines())) == (0, 1 + 38)
    assert "0 ran" in exported.stderr


def test_verbose_prints_the_pairs_without_the_leader_too(project):
    project.write(
        "s.toml",
        """
        datasets.iris.builtin = "iris"
        evaluation = { split.method = "holdout", learning_curve = false, metrics = ["accuracy"] }
        models.bayes.estimator = "GaussianNB"
        models.guess.estimator = "DummyClassifier"
        """,
    )

    brief, full = (project.invoke("build", "s.toml", *flag).stdout for flag in ([], ["-v"]))

    assert "Use bayes." in brief
    assert ["guess cannot be told from Baseline" in text for text in (brief, full)] == [False, True]


def test_init_says_what_to_run_next_and_will_not_run_twice(project):
    first, second = (project.invoke("init", PENGUINS, "--target", "Species") for _ in range(2))

    assert (first.returncode, second.returncode) == (0, 2)
    assert first.stdout.endswith("evalreport build penguins.toml\n")
    assert "never overwritten" in second.stderr


@pytest.mark.system
def test_version_schema_and_completion(project):
    assert project.run("--version").stdout == f"evalreport {version('evalreport')}\n"
    assert "gates" in json.loads(project.run("schema").stdout)["properties"]
    typed = {"COMP_WORDS": "evalreport export --sp", "COMP_CWORD": "2"}
    assert project.run(_EVALREPORT_COMPLETE="complete_bash", **typed).stdout == "--splits\n"


@pytest.mark.system
@pytest.mark.parametrize(("setting", "coloured"), [("", True), ("1", False)])
def test_no_color_turns_colour_off(setting, coloured):
    pty = pytest.importorskip("pty", exc_type=ImportError)
    script = """
from evalreport.compiler import displays
bar = displays.watch(quiet=False)
bar.start("study", 2), bar.advance(1), bar.finish()
"""
    ours, theirs = pty.openpty()
    env = os.environ | {"NO_COLOR": setting, "TERM": "xterm-256color"}
    subprocess.run([sys.executable, "-c", script], stderr=theirs, env=env, check=True)
    shown = os.read(ours, 65536)
    os.close(ours), os.close(theirs)

    assert b"study" in shown
    assert bool(re.search(rb"\x1b\[[0-9;]*[349][0-9][0-9;]*m", shown)) is coloured
