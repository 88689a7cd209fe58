"""A study's own chart functions: when they run, what a failure does, and what is published."""

import re

import numpy as np
import pandas as pd
import pytest

import evalreport
from evalreport import load_results
from evalreport.compiler import charts
from evalreport.compiler.build import evaluate
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError
from evalreport.execution.pool import Pool
from evalreport.report.charts.drawing import draw_chart
from evalreport.report.charts.own import themed
from tests.publishing.published import leaks

STUDY = """
datasets.d = { path = "people.csv", target = "y", id = "id", drop = ["email"] }
evaluation = { split = { folds = 2, repeats = 1 }, learning_curve = false }
models.bayes.estimator = "GaussianNB"
charts.mine = { function = "pictures.mine", title = "Mine", caption = "What to see." }
"""
PICTURES = """
import os
from pathlib import Path

import altair as alt
import pandas as pd

HERE = Path(__file__).parent

def mine(report):
    print("Drawing.")
    people = pd.read_csv(HERE / "people.csv")
    rows = report.predictions().merge(people, on="id")
    chart = alt.Chart(rows).mark_bar(tooltip=True).encode(x="mean(a)", y="prediction")
    return {}
"""


@pytest.fixture
def write(project):
    """Writes the study, and a module whose function returns this expression."""
    rng, rows = np.random.default_rng(0), range(60)
    people = {"id": rows, "email": [f"private{row}@mail.invalid" for row in rows]}
    a = rng.normal(size=60)
    project.write("people.csv", pd.DataFrame(people | {"a": a, "y": np.where(a > 0, "yes", "no")}))

    def write(returned="chart", study=STUDY):
        project.write("pictures.py", PICTURES.format(returned))
        return project.write("study.toml", study)

    return write


@pytest.fixture
def here(monkeypatch):
    """Runs Vega in this process, where it is warm."""
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setattr(Pool, "attempt", lambda _, function, *arguments: function(*arguments))


def built(project):
    """A cached build's results, its progress, and whether it analysed any dataset."""
    cache, progress = Cache(project.folder / ".evalreport"), Progress()
    (datasets,) = load(project.folder / "study.toml", cache, progress)
    analysed = any(dataset.result is None for dataset in datasets)
    return evaluate(datasets, project.pool, cache, progress), progress, analysed


def test_a_chart_runs_again_only_when_what_it_reads_changes(project, write, here, capsys):
    def title_if_drawn():
        results, progress, analysed = built(project)
        assert (progress.ran, analysed, progress.warnings) == (0, False, [])
        # `serve` watches what a build read.
        assert {project.folder / "pictures.py", words} <= progress.inputs[0].files()
        return "Drawing." in capsys.readouterr().out and results.charts["mine"].spec["title"]

    words = project.write("words.txt", "first")
    write('chart.properties(title=(HERE / "words.txt").read_text())')
    first, *_ = built(project)
    capsys.readouterr()

    assert title_if_drawn() is False
    assert built(project)[0] == first
    words.write_text("second")
    assert title_if_drawn() == "second"
    write('chart.properties(title=(HERE / "words.txt").read_text().upper())')
    assert title_if_drawn() == "SECOND"
    assert title_if_drawn() is False

    people = pd.read_csv(project.folder / "people.csv")
    project.write("people.csv", people.assign(a=people.a * 2))
    doubled = built(project)[0].charts["mine"].spec["data"]["values"]
    means = [row["Mean of a"] * 2 for row in first.charts["mine"].spec["data"]["values"]]
    assert [row["Mean of a"] for row in doubled] == pytest.approx(means)


def test_a_missing_function_is_refused_before_any_fit_and_after_a_cached_build(
    project, write, here
):
    write()
    built(project)
    study = write(study=STUDY.replace("pictures.mine", "pictures.mien"))
    problem = 'charts.mine.function: "pictures" has no "mien". Did you mean "mine"?'

    assert project.problems(study) == [problem]
    with pytest.raises(InputError, match='has no "mien"'):
        built(project)


def test_a_column_that_is_not_drawn_is_in_no_published_file(project, write, here):
    results = project.results(write())

    assert len(results.charts["mine"].spec["data"]["values"]) == 2
    assert leaks(results, "private") == []
    assert leaks(project.results(write('chart.encode(tooltip="email")')), "private") != []


@pytest.mark.parametrize(
    ("returned", "published", "in_terminal"),
    [
        ("float(people.email[0])", "raised ValueError: could not convert", "private0@"),
        ('people["emial"]', "raised KeyError", "emial"),
        ("people", "returned a DataFrame, and not an Altair chart", ""),
        ("None", "returned nothing", ""),
        ("os.sys.exit(3)", "raised SystemExit", ""),
        (
            "chart.encode(color=people.email[0])",
            "Altair finds it invalid (ValueError)",
            "private0@",
        ),
        ('chart.transform_filter("private0(")', "Vega cannot draw it", ""),
        ('chart.encode(href="email")', "names an address", ""),
        ('chart.properties(data=pd.concat([rows[["a"]]] * 1700))', "more than 100,000 rows", ""),
    ],
)
def test_a_chart_that_fails_is_a_warning_and_a_masked_error(
    project, write, here, returned, published, in_terminal
):
    progress = Progress()
    results = evaluate(project.prepare(write(returned)), project.pool, Cache(None), progress)

    assert results.charts["mine"].spec is None
    assert published in results.charts["mine"].error
    assert leaks(results, "private", str(project.folder)) == []
    (warning,) = progress.warnings
    assert "charts.mine: the chart is missing" in warning
    assert in_terminal in warning


def test_the_warning_of_a_study_without_a_file_begins_with_the_chart():
    study = {
        "datasets": {"d": {"builtin": "iris"}},
        "evaluation": {"split": {"folds": 2, "repeats": 1}, "learning_curve": False},
        "models": {"bayes": {"estimator": "GaussianNB"}},
        "charts": {"mine": {"function": lambda report: None}},
    }
    with pytest.warns(UserWarning, match=r"^charts\.mine: the chart is missing"):
        evalreport.evaluate(study, jobs=1, cache=None)


def test_a_chart_that_brings_vega_down_takes_no_other_with_it(monkeypatch):
    def attempt(_, __, specs):
        return None if "fatal" in specs else specs

    monkeypatch.setattr(Pool, "attempt", attempt)
    finished = charts._finished({"fatal": {"mark": "bar"}, "sound": {"mark": "line"}})
    assert (finished["fatal"].reason, finished["sound"]) == (
        "Vega crashed on it.",
        {"mark": "line"},
    )


@pytest.mark.system
def test_a_chart_reaches_the_site_and_a_paper_and_costs_an_unchanged_build_nothing(project, write):
    study = write()
    assert project.invoke("build", study).returncode == 0
    for page in ("index.html", "report.html"):
        text = (project.folder / "site/study" / page).read_text(encoding="utf-8")
        assert ">Mean of a</text>" in text
        assert "private" not in text

    again = project.run("build", "study.toml", python=("-X", "importtime"))
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert "evalreport.compiler.charts" in imported
    assert imported & {"altair", "pandas", "sklearn", "pictures"} == set()
    assert "Drawing." not in again.stdout

    assert "d_charts-mine" in project.invoke("export", study, "--list").stdout
    assert project.invoke("export", study, "--figures", "paper", "-j", "1").returncode == 0
    figure = (project.folder / "paper/d_charts-mine.svg").read_text(encoding="utf-8")
    assert ">Mean of a</text>" in figure
    assert "var(" not in figure

    write("1 / 0")
    assert project.invoke("build", study).returncode == 0
    assert "ZeroDivisionError" in load_results(project.folder / "site/study").charts["mine"].error
    assert project.invoke("export", study, "--figures", "paper", "-j", "1").returncode == 0
    assert (project.folder / "paper/d_charts-mine.svg").exists()
    strict = project.invoke("build", study, "--strict")
    assert (strict.returncode, "ZeroDivisionError" in strict.stderr) == (1, True)


@pytest.mark.system
def test_times_are_those_of_the_frame_in_any_time_zone(monkeypatch):
    import altair as alt

    monkeypatch.setenv("TZ", "America/Los_Angeles")
    times = {
        "text": ["2024-01-01", "2024-02-01"],
        "tokyo": pd.date_range("2024-01-01", periods=2, freq="MS", tz="Asia/Tokyo"),
        # Los Angeles skipped this hour.
        "naive": pd.to_datetime(["2024-03-10 02:00", "2024-03-10 03:00"]),
    }
    dots = alt.Chart(pd.DataFrame(times)).mark_point()
    time = alt.Tooltip("naive", format="%H:%M")
    drafts = {
        "clock": dots.encode(x="month(text):O", y="month(tokyo):O", tooltip=time).to_dict(),
        "utc": dots.encode(x="utchours(tokyo):O").to_dict(),
    }

    clock, utc = charts._finished(drafts).values()

    first = {"text": "2012-01-01T00", "tokyo": "2012-01-01T00", "naive": "2024-03-10T02"}
    assert clock["data"]["values"][0] == {name: f"{at}:00:00.000" for name, at in first.items()}
    assert utc["data"]["values"][0] == {"tokyo": "2012-01-01T15:00:00.000Z"}
    assert re.findall("<title>(.*?)</title>", draw_chart(themed(clock, {}, ["red"])).svg) == [
        "text (month): Jan; tokyo (month): Jan; naive: 02:00",
        "text (month): Feb; tokyo (month): Feb; naive: 03:00",
    ]
