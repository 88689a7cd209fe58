"""While one thread fits in the build's own process, others store results and start workers."""

import pickle
import sys
import threading
from contextlib import closing, contextmanager
from importlib import metadata

import pytest

from evalreport.execution.process import Process
from evalreport.usercode.code import Code


@contextmanager
def on_another_thread(block):
    """Holds the block open on a thread, and gives a function that ends it."""
    entered, ending = threading.Event(), threading.Event()

    def hold():
        with block:
            entered.set()
            ending.wait()

    def end():
        ending.set()
        thread.join()

    thread = threading.Thread(target=hold)
    thread.start()
    entered.wait()
    try:
        yield end
    finally:
        end()


def test_a_search_of_the_path_skips_no_folder_when_a_fit_ends(tmp_path):
    before = [*sys.path]
    with on_another_thread(Code(tmp_path).on_path()) as end:
        search = iter(sys.path)
        searched = [next(search), next(search)]
        end()
    assert [*searched, *search] == [str(tmp_path), *before]
    assert sys.path == before


def test_a_library_is_found_when_a_fit_ends_during_the_search(tmp_path, monkeypatch):
    for name in ("first", "second"):
        (info := tmp_path / name / "kit-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: kit\nVersion: {name}\n")
    monkeypatch.syspath_prepend(tmp_path / "second")
    monkeypatch.syspath_prepend(tmp_path / "first")
    with on_another_thread(Code(tmp_path).on_path()) as end:
        search = iter(metadata.distributions(name="kit"))
        first = next(search)
        end()
    assert [kit.version for kit in (first, *search)] == ["first", "second"]


@pytest.mark.parametrize("is_removed", [False, True])
def test_what_code_adds_to_the_path_is_its_studys_unless_it_is_a_librarys(
    tmp_path, monkeypatch, is_removed
):
    monkeypatch.setattr(sys, "path", [*sys.path])
    held, before, code = sys.path, [*sys.path], Code(tmp_path)
    vendored = str(tmp_path / "site-packages" / "kit" / "vendor")
    with code.on_path():
        # A process that the code starts must be able to read the path without evalreport.
        assert b"evalreport.usercode" not in pickle.dumps(sys.path)
        if is_removed:
            sys.path.remove(str(tmp_path))
        sys.path = ["first", *sys.path]
        sys.path += ["last", vendored]
    assert sys.path is held
    assert held == [*before, vendored]
    with code.on_path():
        assert sys.path == ["first", str(tmp_path), *before, vendored, "last"]


@pytest.mark.system
def test_a_worker_started_during_a_fit_has_no_studys_modules(project):
    """They would stand in for Python's own as it starts, and for another study's later."""
    for name in ("calendar", "dataclasses", "difflib", "pathlib", "team"):
        project.write(f"one/{name}.py", "raise SystemExit")
    one, other = Code(project.folder / "one"), Code(project.folder / "other")
    with closing(Process()) as worker:
        with on_another_thread(one.on_path()):
            worker.start()
        assert worker.call(eval, "__import__('sys').path") == sys.path
        assert worker.call(eval, "__import__('calendar').isleap(2024)")
        with pytest.raises(RuntimeError, match="neither installed nor beside"):
            worker.call(other.find, "team.Model")


def test_what_the_build_reads_during_a_fit_is_not_the_fits(tmp_path, monkeypatch):
    class Finder:
        """It looks at the disk, as the finder of an editable install does."""

        def find_spec(self, name, path=None, target=None):
            if name == "kit":
                (tmp_path / "kit-source").exists()

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Finder()])
    code = Code(tmp_path)
    with on_another_thread(code.on_path()):
        code.locate("kit")
    assert not code.trace.reads
    with code.on_path():
        code.locate("kit")
    assert [read.path for read in code.trace.reads] == [str(tmp_path / "kit-source")]
