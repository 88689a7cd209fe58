"""A cached number follows the environment variables that users' code read, and no others."""

import os
import sqlite3
import sys
import zlib
from contextlib import closing
from unittest import mock

import pytest

from evalreport.compiler.build import evaluate
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import DATABASE, Cache
from evalreport.execution import process
from evalreport.execution.pool import Pool
from evalreport.inputs.variables import adopt
from evalreport.usercode import versions
from tests.inputs.test_traces import Team, install

SECRET = "s3cret-of-the-team"
ROUTES = {
    "get": "def value(): return int(os.environ.get('KNOB', 0))",
    "getenv": "def value(): return int(os.getenv('KNOB', 0))",
    "an item": "def value():\n  try: return int(os.environ['KNOB'])\n  except KeyError: return 0",
    "bytes": "def value(): return int(os.environb.get(b'KNOB', 0))",
    "a computed name": "def value(): return int(os.getenv('bonk'[::-1].upper(), 0))",
    "a copy": "N = int(os.environ.copy().get('bonk'[::-1].upper(), 0))\ndef value(): return N",
    "a loop": "N = sum(int(v) for k, v in os.environ.items() if 'KNO' in k)\ndef value(): return N",
    "expandvars": "def value(): return int(os.path.expandvars('0$KNOB').partition('$')[0])",
    "printed": "def value(): return int((repr(os.environ) + 'KNOB    0').split('KNOB')[1][4])",
    "at import": "from os import environ\nN = int(environ.get('KNOB', 0))\ndef value(): return N",
    "a default": "def value(n=os.getenv('KNOB', 0)): return int(n)",
    "memoised": "@functools.cache\ndef value(): return int(os.getenv('KNOB', 0))",
}
# A library that reads variables as python-decouple, pydantic-settings and python-dotenv do.
KIT = """
import os
RUN = os.getenv("GITHUB_RUN_ID"), os.getenv("PWD"), os.getenv("KIT_RUN_ID"), os.getenv("BUILD_NO")
def config(name): return int(os.getenv(name, 0))
def mode(): return int(os.getenv("KIT_MODE", 0))
def key(): return os.getenv("VENDOR_LOGIN")
class Settings:
    prefix = ""
    def __init__(self):
        given = {name.lower(): value for name, value in os.environ.items()}
        for field in self.__class__.__annotations__:
            setattr(self, field, int(given.get(self.prefix + field, 0)))
def load_dotenv(path):
    __import__("__main__", None, None, fromlist=["__file__"])
    for line in open(path).read().split():
        name, value = line.split("=")
        if name not in os.environ:
            os.environ[name] = dict(os.environ).get(value[1:]) if value[0] == "$" else value
"""


@pytest.fixture(autouse=True)
def _own_environment():
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def kit(project, monkeypatch):
    """Installs the library, and gives a function that makes the next build as in a new process."""
    (folder := project.folder / "site-packages").mkdir()
    install(folder, KIT)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(versions, "_first_hashes", {})
    versions._distributions.cache_clear()
    yield lambda: sys.modules.pop("kit", None)
    sys.modules.pop("kit", None)
    versions._distributions.cache_clear()


def stored(project):
    with closing(sqlite3.connect(project.folder / ".evalreport" / DATABASE)) as database:
        return [
            zlib.decompress(row[16:]) for (row,) in database.execute("SELECT content FROM entries")
        ]


def test_another_value_is_fitted_again(project, case, numbers):
    study, scores = case("stale-environment"), []
    for os.environ["K"] in ("1", "25"):
        results, ran = project.cached(study)
        assert ran >= 15
        assert numbers(results) == numbers(project.results(study))
        scores.append(results.datasets["d"].primary("m").value)
    assert scores[0] != scores[1]
    assert project.cached(study)[1] == 0


@pytest.mark.parametrize(
    ("use", "route"),
    [*(("estimator", route) for route in ROUTES), ("metric", "at import"), ("factory", "get")],
)
def test_a_variable_that_is_set_changed_or_unset_is_seen(project, use, route):
    if route == "bytes" and not os.supports_bytes_environ:
        pytest.skip("There is no os.environb here")
    team = Team(project, use)
    team.write(ROUTES[route])
    assert team.build() == (0, True)
    for value in (1, 2):
        os.environ["KNOB"] = str(value)
        assert team.build() == (value, True)
    os.environ.update(GITHUB_RUN_ID="7", PWD="/elsewhere")
    team.rests_at(2)
    del os.environ["KNOB"]
    assert team.build() == (0, True)


def test_whether_a_variable_is_set_counts_even_if_it_is_empty(project):
    team = Team(project, "estimator")
    team.write("def value(): return int('KNOB' in os.environ)")
    assert team.build() == (0, True)
    os.environ.update(KNOB="", OTHER="1")
    assert team.build() == (1, True)
    os.environ["OTHER"] = "2"
    team.rests_at(1)


def test_a_variable_that_the_code_sets_itself_costs_nothing(project):
    team = Team(project, "estimator")
    team.write("def value():\n  os.environ['KNOB'] = str(1 + 1)\n  return int(os.environ['KNOB'])")
    assert team.build() == (2, True)
    team.rests_at(2)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("N = kit.config('KNOB')", "KNOB"),
        ("N = kit.mode()", "KIT_MODE"),
        ("class S(kit.Settings): knob: int\nN = S().knob", "KNOB"),
        ("class S(kit.Settings):\n  prefix = 'app_'\n  knob: int\nN = S().knob", "APP_KNOB"),
    ],
)
def test_what_a_library_reads_for_the_code_counts_and_its_own_affairs_do_not(
    metric_here, kit, code, name
):
    team = metric_here
    team.write(f"import kit\n{code}\ndef value(): return N")
    for value, computed in ((0, True), (1, True), (1, False), (2, True)):
        os.environ |= {name: str(value)} if value else {}
        run = os.urandom(4).hex()
        os.environ.update(GITHUB_RUN_ID=run, PWD=run, KIT_RUN_ID=run, BUILD_NO=run)
        kit()
        assert team.build() == (value, computed)


@pytest.mark.system
def test_values_from_a_dotenv_file_count_and_are_known_after_a_cached_build(project, kit):
    team = Team(project, "estimator")
    code = "import kit\nkit.load_dotenv(HERE / '.env')\ndef value(): return int(os.environ['KNOB'])"
    team.write(code)
    for text, base, expected in [
        ("KNOB=11", "6", (11, True)),
        ("KNOB=$BASE", "6", (6, True)),
        ("KNOB=$BASE", "7", (7, True)),
    ]:
        project.write(".env", text)
        kit()
        with mock.patch.dict(os.environ, BASE=base), Pool(1) as project.pool:
            assert team.build() == expected
    kit()
    with mock.patch.dict(os.environ, BASE="7"), Pool(1) as project.pool:
        values, ran = environment_after(project, cached=True)
    assert (values["KNOB"], ran) == ("7", 0)


def environment_after(project, *, cached):
    cache, progress = Cache(project.folder / ".evalreport" if cached else None), Progress()
    (evaluations,) = load(project.folder / "study.toml", cache)
    evaluate(evaluations, project.pool, cache, progress)
    return evaluations[0].inputs.environment(), progress.ran


READERS = """
import os, warnings, kit, pandas
from sklearn.dummy import DummyRegressor

def rows():
    os.getenv("BY_LOADER")
    return pandas.DataFrame({"x": range(20), "y": [0, 1] * 10})

def metric(truth, guess):
    return len(os.environ["BY_METRIC"]) + len(os.getenv("UNSET", ""))

class Model(DummyRegressor):
    def fit(self, x, y):
        os.environ["BY_FIT"], kit.key()
        %s
        return super().fit(x, y)
"""
STUDY = """
datasets.d = { loader = "team.rows", target = "y", task = "regression" }
evaluation = { metrics = ["own"], split = { folds = 2, repeats = 1 }, learning_curve = false }
metrics.own = { function = "team.metric", higher_is_better = true }
models.m.estimator = "team.Model"
"""


@pytest.mark.system
def test_every_variable_that_was_read_is_known_and_the_cache_holds_no_value(project, kit):
    read = {n: f"{SECRET}-{n}" for n in ("BY_LOADER", "BY_METRIC", "BY_FIT", "VENDOR_LOGIN")}
    os.environ.update(read, UNREAD=SECRET, GITHUB_RUN_ID="12345678")
    project.write("team.py", READERS % "pass")
    project.write("study.toml", STUDY)
    with Pool(1) as project.pool:
        assert environment_after(project, cached=False) == (read, 4)
        assert environment_after(project, cached=True) == (read, 4)
        assert environment_after(project, cached=True) == (read, 0)
        project.write("study.toml", STUDY.replace('["own"]', '["own", "mae"]'))
        assert environment_after(project, cached=True)[0] == read
        for line in ("warnings.warn(os.environ['BY_FIT'])", "raise ValueError(kit.key())"):
            project.write("team.py", READERS % line)
            assert environment_after(project, cached=True)[0] == read
    assert stored(project)
    assert not any(SECRET.encode() in entry for entry in stored(project))


@pytest.mark.parametrize(
    ("code", "known"),
    [("dict(os.environ)", {"ODD", "SOME_TOKEN"}), ("kit.Settings", set()), ("S()", {"SOME_TOKEN"})],
)
def test_a_copy_of_the_environment_may_hold_any_secret(project, metric_here, kit, code, known):
    os.environ.update(ODD=SECRET, SOME_TOKEN=SECRET, PWD=SECRET)
    team = metric_here
    team.write(f"import kit\nclass S(kit.Settings): n: int\n{code}\ndef value(): return 1")
    team.build()
    values, ran = environment_after(project, cached=True)
    assert ({name for name in values if values[name] == SECRET}, ran) == (known, 0)


def test_a_worker_takes_the_builds_environment_but_stays_on_one_thread():
    os.environ.update(process._ENVIRONMENT, GONE="1")
    adopt({"NEW": "1", **dict.fromkeys(process._ENVIRONMENT, "8")})
    assert os.environ == {"NEW": "1", **process._ENVIRONMENT}
