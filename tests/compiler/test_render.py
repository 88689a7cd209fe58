"""What all of a user's projects share: the charts' script, and our templates compiled."""

from types import SimpleNamespace
from unittest import mock

import pytest
from jinja2 import DictLoader, Environment

from evalreport.compiler.render import Renderer
from evalreport.core.cache import Cache, user_cache
from evalreport.site.index import render_index
from evalreport.site.templating import CompiledTemplates, our_environment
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
