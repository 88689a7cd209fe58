"""A process that was warmed up ahead of its build must build what a new one would."""

import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

from evalreport.commands.serve import standby
from evalreport.usercode.remembered import add_remembered
from evalreport.usercode.trace import Read, Trace

STUDY = """
datasets.iris.builtin = "iris"
models.ours.estimator = "team.Model"
"""
EVENTS = Path("events")


@pytest.fixture
def folder(project, monkeypatch):
    """It has a study, and an installed library that reads a file as it is imported."""
    settings = project.write("settings.ini", "")
    project.write("site-packages/booster/__init__.py", f"open({str(settings)!r}).close()")
    project.write("site-packages/booster-1.dist-info/RECORD", "")
    project.write("site-packages/unknown.py", "")
    project.write("editable/installed.py", "")
    project.write("templates/base.html", "")
    project.write("studies/team.py", "import booster, unknown")
    project.write("studies/s.toml", STUDY)
    for name in ("site-packages", "editable"):
        monkeypatch.syspath_prepend(project.folder / name)
    monkeypatch.setattr(standby, "TEMPLATES", project.folder / "templates")
    yield project.folder
    for name in ("booster", "installed"):
        sys.modules.pop(name, None)


def test_warming_up_imports_known_libraries_and_no_code_of_the_users(folder, monkeypatch):
    monkeypatch.setattr(standby, "_LIBRARIES", (*standby._LIBRARIES, "booster"))
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(standby, "warm_up_drawing", lambda: None)
    monkeypatch.setattr(standby, "_hash_code", lambda *_: None)
    monkeypatch.setattr(standby, "our_environment", lambda: mock.Mock(list_templates=list))
    pool, held = mock.Mock(local=[mock.Mock()]), Trace()
    for warm_up in standby.warm_ups([folder / "studies"], pool, held):
        warm_up()
    assert sys.modules.keys() & {"booster", "unknown", "team"} == {"booster"}
    assert pool.local[0].warm.called
    add_remembered(fit := Trace(modules={"booster"}))
    assert Read("content", str(folder / "settings.ini")) in fit.reads.keys() & held.reads.keys()


@pytest.mark.parametrize(
    ("changed", "outdated"),
    [
        ("studies/s.toml", False),
        ("studies/team.py", False),
        ("studies/__main__.py", False),
        ("studies/booster/data.csv", False),
        ("studies/booster.py", True),
        ("editable/booster/__init__.py", True),
        ("editable/installed.py", True),
        ("settings.ini", True),
        ("site-packages/booster-1.dist-info/RECORD", True),
        ("site-packages/new-1.dist-info/RECORD", True),
        ("site-packages/new.pth", True),
        ("templates/base.html", True),
    ],
)
def test_a_standby_gives_way_once_what_it_holds_has_changed(
    folder, project, monkeypatch, changed, outdated
):
    def warm_ups(paths, pool, held):
        yield lambda: 1 / 0
        yield lambda: held.add(standby.import_libraries(["booster"]))
        yield lambda: import_module("installed")

    def result():
        project.write(changed, "# Edited")
        return EVENTS

    monkeypatch.setattr(standby, "warm_ups", warm_ups)
    order = mock.Mock(done=lambda: False, result=result)
    assert standby.stand_by(order, [folder / "studies"], None) == (None if outdated else EVENTS)


def test_an_order_cuts_warming_up_short(folder, monkeypatch):
    steps = [mock.Mock(), mock.Mock()]
    monkeypatch.setattr(standby, "warm_ups", lambda *_: steps)
    order = mock.Mock(done=lambda: steps[0].called, result=lambda: EVENTS)
    assert standby.stand_by(order, [folder / "studies"], None) == EVENTS
    assert not steps[1].called
