"""Two studies whose code has the same names, in one process and on one worker."""

import importlib
import os
import pickle
import sys
from functools import partial

import pandas as pd
import pytest

import evalreport
from evalreport.usercode.code import Code

STUDY = """
datasets.d = { path = "../d.csv", target = "y", task = "regression" }
evaluation = { metrics = ["mae"], split = { folds = 2, repeats = 1 }, learning_curve = false }
models.m.factory = "team.make"
"""
TEAM = """
import os, site, sys
from joblib import Parallel, delayed
from sklearn.dummy import DummyRegressor

HERE = os.path.dirname(__file__)
LIB = os.path.join(HERE, "lib")
{}

class Model(DummyRegressor):
    pass

def make():
    return Model(strategy="constant", constant=1 + value())
"""
LATE = "\ndef value():\n    import util\n    return util.value()"
ROUTES = {
    "appended": "sys.path.append(LIB)\nfrom util import value",
    "appended, imported late": f"sys.path.append(LIB){LATE}",
    "inserted, imported late": f"sys.path.insert(0, LIB){LATE}",
    "rebound": f"sys.path = [LIB, *sys.path]{LATE}",
    "a site folder": f"site.addsitedir(LIB){LATE}",
    "taken off again": "sys.path.insert(0, LIB)\nfrom util import value\nsys.path.pop(0)",
    "a namespace package": "sys.path.append(LIB)\nfrom space.util import value",
    "its own folder again": "sys.path.insert(0, HERE)\nfrom lib.util import value",
    "joblib's workers": "from lib import util\n"
    "def value(): return Parallel(2, backend='loky')([delayed(util.value)()])[0]",
}


def write(project, folder, code, value):
    project.write("d.csv", pd.DataFrame({"x": range(20), "y": [0, 1] * 10}))
    project.write(f"{folder}/team.py", TEAM.format(code))
    for file in ("lib/util.py", "lib/space/util.py"):
        project.write(f"{folder}/{file}", f"def value(): return {value}")
    return project.write(f"{folder}/study.toml", STUDY)


def value_in(project, study):
    """On targets of 0 and 1, an answer of 1 + v errs by v + ½."""
    return pytest.approx(project.dataset(study).primary("m").value - 0.5)


@pytest.fixture(autouse=True)
def _no_module_stays():
    yield
    for name in ("team", "util", "common"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "route", [pytest.param(r, marks=pytest.mark.system) if "workers" in r else r for r in ROUTES]
)
def test_each_study_gets_its_own_helper_and_the_path_is_left_alone(project, route):
    before = [*sys.path]
    for folder, value in (("a", 1), ("b", 3)):
        assert value_in(project, write(project, folder, ROUTES[route], value)) == value
    assert sys.path == before
    assert not sys.modules.keys() & {"team", "util", "space", "lib"}


def test_a_shared_module_that_adds_to_the_path_does_so_for_each_study(project, monkeypatch):
    late = "import sys\nsys.path.append(__file__[:-3] + '_lib')" + LATE
    project.write("shared/common.py", late)
    project.write("shared/common_lib/util.py", "def value(): return 5")
    monkeypatch.syspath_prepend(project.folder / "shared")
    for folder in "ab":
        study = write(project, folder, "from common import value", 0)
        fitted = evalreport.fit(study, "m", cache=None, jobs=1)
        assert fitted[-1].constant == 6


def test_a_worker_searches_the_folders_that_the_code_added_in_the_build(project):
    code = Code(write(project, "a", "sys.path.append(LIB)", 7).parent)
    code.find("team.make")
    assert project.pool.call_apart(partial(code.find, "util.value.__name__")) == "value"


@pytest.mark.parametrize("code", ["def value(): return {}", ROUTES["appended"]])
def test_fit_gives_each_study_its_own_model_which_can_be_pickled(project, code):
    for folder, value in (("a", 1), ("b", 3), ("a", 1)):
        study = write(project, folder, code.format(value), value)
        fitted = evalreport.fit(study, "m", cache=None, jobs=1)
        assert pickle.loads(pickle.dumps(fitted))[-1].constant == 1 + value


def test_the_callers_module_does_not_stand_in_for_the_studys_and_is_kept(project, monkeypatch):
    write(project, "notebook", "def value(): return 1", 0)
    monkeypatch.syspath_prepend(project.folder / "notebook")
    callers = importlib.import_module("team")
    fitted = evalreport.fit(write(project, "b", "def value(): return 3", 0), "m", cache=None)
    assert fitted[-1].constant == 4
    assert sys.modules["team"] is callers


@pytest.mark.parametrize("imported_by", ["the caller", "the caller, no bytecode", "a fit"])
@pytest.mark.parametrize("edited", ["team.py", "util.py"])
def test_fit_takes_todays_code_if_an_imported_module_was_edited(
    project, monkeypatch, imported_by, edited
):
    study = write(project, "a", "from util import value", 0)
    project.write("a/util.py", "def value(): return 1")
    if "caller" in imported_by:
        for file in study.parent.glob("*.py"):
            os.utime(file, (1e9, 1e9))
        monkeypatch.setattr(sys, "dont_write_bytecode", "no bytecode" in imported_by)
        monkeypatch.syspath_prepend(study.parent)
        importlib.import_module("team")
    first = evalreport.fit(study, "m", cache=None, jobs=1)
    # Until it is edited, it is the one that the caller has.
    assert type(first[-1]) is sys.modules["team"].Model
    assert type(evalreport.fit(study, "m", cache=None, jobs=1)[-1]) is type(first[-1])
    with (study.parent / edited).open("a") as file:
        file.write("\ndef value(): return 10")
    assert evalreport.fit(study, "m", cache=None, jobs=1)[-1].constant == 11
