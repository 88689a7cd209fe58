"""`Outputs` itself: what it knows for its own, and that a fault at any step loses nothing."""

import os
import shutil
import threading
import time
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport import OutputError
from evalreport.core.files import is_reserved
from evalreport.core.outputs import outputs_in, write_file
from evalreport.core.outputs.manifest import Manifest
from evalreport.core.outputs.stamps import stamped
from tests.site.test_site import tree


def write(root, files, stale=(), reads=()):
    with outputs_in(root, reads, Manifest(".evalreport-test", "the test")) as outputs:
        return outputs.write(files, stale)


def visible(root):
    return {name: content for name, content in tree(root).items() if name[0] != "."}


NAMES = st.sampled_from(["a.tex", "b c.csv", "é.pdf"])
TEXTS = st.sampled_from([b"", b"one\n", b"two\nlines\n"])
STEPS = st.one_of(
    st.tuples(st.just("write"), st.dictionaries(NAMES, TEXTS, max_size=3)),
    st.tuples(st.sampled_from(["edit", "delete"]), NAMES),
    st.tuples(st.just("clone"), st.none()),
)


@settings(max_examples=60)
@given(st.lists(STEPS, max_size=8))
def test_whatever_happens_no_edit_is_lost_and_nothing_unedited_is_refused(tmp_path_factory, steps):
    root, ours, edited = tmp_path_factory.mktemp("folder"), {}, set()
    for step, value in steps:
        if step == "edit":
            (root / value).write_bytes(b"mine")
            edited.add(value)
            ours.pop(value, None)
        elif step == "delete":
            (root / value).unlink(missing_ok=True)
            edited.discard(value)
            ours.pop(value, None)
        elif step == "clone":
            root = shutil.copytree(root, tmp_path_factory.mktemp("clone"), dirs_exist_ok=True)
            for file in root.iterdir():
                file.write_bytes(file.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
        elif edited & value.keys():
            with pytest.raises(OutputError, match="has been edited"):
                write(root, value, ours.keys() - value.keys())
        else:
            write(root, value, visible(root).keys() - value.keys())
            ours = dict(value)
        held = {name: content.replace(b"\r", b"") for name, content in visible(root).items()}
        assert held == ours | dict.fromkeys(edited, b"mine")


@pytest.mark.parametrize("links", [True, False])
@pytest.mark.parametrize("fault", [OSError("Input/output error"), KeyboardInterrupt()])
def test_a_fault_at_any_move_undoes_the_changes_to_both_folders(
    tmp_path, monkeypatch, fault, links
):
    def change(text, page, stale):
        manifest = Manifest(".evalreport-test", "the test")
        with (
            outputs_in(tmp_path / "site") as site,
            outputs_in(tmp_path / "paper", (), manifest) as paper,
        ):
            site.write({path: stamped(path, text) for path in ("index.html", page)}, stale)
            paper.write({"a.tex": text.encode(), text: b"1"}, ["old"])

    def replace(source, target, real=os.replace):
        if next(moves) == failing:
            raise fault
        real(source, target)

    def no_link(*_):
        raise PermissionError

    change("old", "gone/page.html", [])
    before = tree(tmp_path)
    monkeypatch.setattr(os, "replace", replace)
    if not links:
        monkeypatch.setattr(os, "link", no_link)
    for failing in count():  # noqa: B007
        moves = count()
        try:
            change("new", "made/page.html", ["gone/page.html"])
            break
        except (OutputError, KeyboardInterrupt):
            assert tree(tmp_path) == before
    assert failing >= 7
    assert visible(tmp_path / "paper") == {"a.tex": b"new", "new": b"1"}


def test_a_kill_at_any_move_leaves_files_that_the_next_run_knows(tmp_path, monkeypatch):
    def replace(source, target, real=os.replace):
        real(source, target)
        shutil.copytree(tmp_path / "paper", tmp_path / f"killed{next(moves)}")

    moves = count()
    write(tmp_path / "paper", {"a": b"1", "b": b"1", "old": b"1"})
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        write(tmp_path / "paper", {"a": b"2", "b": b"2"}, ["old"])
    write(tmp_path / "fresh", {"a": b"3", "b": b"3"})
    assert next(moves) == 5
    for root in tmp_path.glob("killed*"):
        write(root, {"a": b"3", "b": b"3"}, ["old"])
        assert tree(root) == tree(tmp_path / "fresh")


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (99, b"old")])
def test_a_file_that_is_open_on_windows_is_tried_again(tmp_path, monkeypatch, refusals, content):
    def replace(source, target, real=os.replace):
        if Path(target).name == "p.csv" and next(tries) < refusals:
            raise PermissionError(13, "Access is denied")
        real(source, target)

    tries, file, errors = count(), tmp_path / "p.csv", []
    write_file(file, "predict", (), b"old")
    monkeypatch.setattr(os, "replace", replace)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    try:
        write_file(file, "predict", (), b"new")
    except OutputError as error:
        errors.append(str(error))
    assert file.read_bytes() == content
    assert ["Access is denied" in error for error in errors] == [True] * (content == b"old")
    assert sorted(os.listdir(tmp_path)) == [".evalreport-predict-p.csv", "p.csv"]


def test_writers_at_once_lose_none_of_each_others_entries_and_leave_no_lock(tmp_path):
    root = tmp_path / "paper"
    root.mkdir()
    (link := tmp_path / "link").symlink_to(root)
    names = [f"{number}.tex" for number in range(6)]
    threads = [
        threading.Thread(target=write, args=(folder, {name: b"1"}))
        for folder, name in zip([root, link] * 3, names, strict=True)
    ]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert sorted(os.listdir(root)) == [".evalreport-test", *names]
    assert write(root, {}, names) == names


@pytest.mark.parametrize("read", ["out/p", "out/../out/p", "link/p", "soft", "hard"])
def test_an_input_is_neither_replaced_nor_deleted_however_it_is_spelt(tmp_path, read):
    write(root := tmp_path / "out", {"p": b"1"})
    (tmp_path / "link").symlink_to(root)
    (tmp_path / "soft").symlink_to(root / "p")
    (tmp_path / "hard").hardlink_to(root / "p")
    for folder in (root, tmp_path / "link"):
        with pytest.raises(OutputError, match="is an input"):
            write(folder, {"p": b"2"}, reads=[tmp_path / read])
        assert write(folder, {}, ["p"], reads=[tmp_path / read]) == []
    assert (root / "p").read_bytes() == b"1"


def test_an_empty_file_is_replaced_only_where_it_was_named(tmp_path):
    (file := tmp_path / "p.csv").touch()
    with pytest.raises(OutputError, match="not written there"):
        write(tmp_path, {"p.csv": b"1"})
    write_file(file, "predict", (), iter([b"1", b"2"]))
    assert file.read_bytes() == b"12"


def test_a_named_file_is_never_written_through_a_link(tmp_path):
    write_file(file := tmp_path / "p.csv", "predict", (), b"1")
    (link := tmp_path / "link.csv").symlink_to(file)
    with pytest.raises(OutputError, match="a link"):
        write_file(link, "predict", (), b"2")
    assert (link.is_symlink(), file.read_bytes()) == (True, b"1")


def test_names_are_reserved_as_on_windows():
    assert all(map(is_reserved, ["con", "AUX", "nul.tar.gz", "Com1.csv", "lpt³", "prn .txt"]))
    assert not any(map(is_reserved, ["console", "aux_d.tex", "com10", "d.con", ".nul", "com"]))


def test_a_generated_name_that_is_reserved_is_refused(tmp_path):
    with pytest.raises(OutputError, match=r'reserves the name "aux\.tex"'):
        write(tmp_path / "paper", {"a.tex": b"1", "aux.tex": b"1"})
    assert not os.listdir(tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="no such folder can exist")
def test_a_project_may_lie_in_a_folder_of_a_reserved_name(tmp_path, monkeypatch):
    (folder := tmp_path / "aux").mkdir()
    monkeypatch.chdir(folder)
    write(folder / "paper", {"a.tex": b"1"})
    assert visible(folder / "paper") == {"a.tex": b"1"}
