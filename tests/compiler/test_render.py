"""What is drawn, where and in which order; and what all of a user's projects share."""

import os
from types import SimpleNamespace
from unittest import mock

import pytest
from jinja2 import DictLoader, Environment

from evalreport.compiler.render import Renderer
from evalreport.core.cache import Cache, user_cache
from evalreport.execution.pool import Pool
from evalreport.site.index import render_index
from evalreport.site.templating import CompiledTemplates, our_environment
from tests.report import factory
from tests.report.drawers import undrawn
from tests.users import become

ASSETS = {"assets/vega.js": "let vega;"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    become(monkeypatch, tmp_path / "home")
    monkeypatch.setattr(our_environment(), "bytecode_cache", None)
    return tmp_path / "home"


def work_of(folder):
    """How many scripts a new process makes with this cache, and whether it compiles a template."""
    pool, environment = (
        SimpleNamespace(call_apart=mock.Mock(return_value=ASSETS)),
        our_environment(),
    )
    assert Renderer(pool, Cache(folder), None, limit=None).assets() == ASSETS
    environment.cache.clear()
    with mock.patch.object(environment, "compile", wraps=environment.compile) as compiling:
        assert "</html>" in render_index([])["index.html"]
    return pool.call_apart.call_count, compiling.called


def test_a_second_project_makes_no_script_and_compiles_no_template(home, tmp_path):
    assert [work_of(tmp_path / name) for name in ("one", "two")] == [(1, True), (0, False)]
    # Nothing that is run comes from a project's cache, which anyone may have written.
    assert list(user_cache().entries())
    assert list((user_cache().folder / "templates").iterdir())
    assert not (tmp_path / "one").exists()


def test_another_renderer_makes_the_script_again(home, tmp_path, monkeypatch):
    work_of(tmp_path / "one")
    monkeypatch.setattr("evalreport.compiler.render.version", lambda _: "99")
    assert work_of(tmp_path / "one") == (1, True)


def test_with_no_cache_the_users_is_left_alone(home):
    assert work_of(None) == (1, True)
    assert not home.exists()


def test_a_home_that_cannot_be_written_only_costs_time(home, tmp_path):
    home.write_text("A file, in which no folder can be made.")
    assert [work_of(tmp_path / "one") for _ in range(2)] == [(1, True), (1, True)]


def test_a_template_is_compiled_again_when_it_or_the_code_changes(tmp_path):
    def render(source, version, **options):
        kept = CompiledTemplates(tmp_path, version)
        environment = Environment(loader=DictLoader({"a": source}), bytecode_cache=kept, **options)
        return environment.get_template("a").render(x="<")

    assert render("{{ x }}", "1") == "<"
    assert render("{{ x }}!", "1") == "<!"
    assert render("{{ x }}!", "2", autoescape=True) == "&lt;!"
    (file,) = tmp_path.iterdir()
    for size in (20, 100):
        file.write_bytes(file.read_bytes()[:size])
        assert render("{{ x }}!", "2", autoescape=True) == "&lt;!"


@pytest.fixture
def batches(home, monkeypatch):
    """The charts of each request to draw."""
    asked = []

    def draw_anew(_, charts):
        asked.append(charts)
        return undrawn(charts).items()

    monkeypatch.setattr(Renderer, "_draw_anew", draw_anew)
    return asked


@pytest.mark.parametrize("path", ["demo/index.html", "demo/d/m1.html", "demo/report.html"])
def test_an_open_page_waits_only_for_its_own_charts_and_is_as_in_the_site(batches, path):
    results, render = factory.study(d=factory.dataset()), Renderer(None, Cache(None), None)
    ((sent, text),) = render.first([results], [path])
    (own,) = batches
    assert sent == path
    assert 0 < len(own) <= text.count("<svg></svg>")
    pages = render.pages(results)
    in_turn = [chart for batch in batches for chart in batch]
    assert (len(own) == len(in_turn)) == (path == "demo/report.html")
    assert pages[path] == text
    assert pages == Renderer(None, Cache(None), None).pages(results)
    assert sorted(chart.key for chart in in_turn) == sorted(chart.key for chart in batches[-1])


def test_nothing_is_drawn_first_for_a_page_that_no_study_has(batches):
    paths = ["index.html", "other/index.html", "demo/d/gone.html", "demo/results.json"]
    results = factory.study(d=factory.dataset())
    assert not [*Renderer(None, Cache(None), None).first([results], paths)]
    assert batches == []


def test_an_interrupted_build_keeps_its_charts(batches, tmp_path, monkeypatch):
    def renderer():
        return Renderer(None, Cache(tmp_path / "cache"), None)

    def interrupted(_, charts):
        yield from undrawn(charts[:-1]).items()
        raise KeyboardInterrupt

    results = factory.study(d=factory.dataset())
    with mock.patch.object(Renderer, "_draw_anew", interrupted), pytest.raises(KeyboardInterrupt):
        renderer().pages(results)
    renderer().pages(results)
    assert [*map(len, batches)] == [1]


def test_one_more_model_draws_no_chart_of_the_other_cards_again(project, batches):
    study = """
    datasets.cancer.builtin = "breast_cancer"
    evaluation.split = { folds = 3, repeats = 1 }
    models.tree.estimator = "DecisionTreeClassifier"
    """
    cache, cards = Cache(project.folder / "cache"), ["study/cancer/tree.html"]
    Renderer(None, cache, None).pages(project.cached(study)[0])
    batches.clear()
    more = project.cached(study + 'models.bayes.estimator = "GaussianNB"')[0]
    render = Renderer(None, cache, None)
    ((_, card),) = render.first([more], cards)
    assert "<svg></svg>" in card
    assert batches == []
    render.pages(more)
    assert len(batches) == 1


def process_of(_):
    return os.getpid()


@pytest.mark.system
@pytest.mark.parametrize("jobs", [1, 2])
def test_once_relieved_the_builds_own_process_only_feeds_the_workers(jobs):
    with Pool(jobs) as pool:
        pool.head_start(os.getpid)
        pool.relieve(os.getpid)
        done = dict(pool.map(process_of, range(20), os.getpid))
        assert done.keys() == set(range(20))
        assert (os.getpid() in done.values()) == (jobs == 1)
        assert dict(pool.map(process_of, [0], os.getcwd)) == {0: os.getpid()}
