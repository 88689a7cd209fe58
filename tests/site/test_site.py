import errno
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from evalreport import OutputError, load_results
from evalreport.core.outputs.stamps import is_ours
from evalreport.site.pages import render_study
from evalreport.site.writing import check_site, planned_paths, write_site
from tests.report import factory
from tests.report.drawers import undrawn

ASSETS = {"assets/vega.js": "let vega;\n"}
RESULTS = factory.study()
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


def study(name="one", cards=("data/tree",), text="old"):
    paths = ["index.html", "report.html", *(f"{card}.html" for card in cards)]
    pages = {f"{name}/{path}": f"<p>{text}\n<p>{path}\n" for path in paths}
    return RESULTS.model_copy(update={"study": name}), pages


def write(root, *built, **options):
    return write_site(root, built, None, **{"assets": ASSETS, **options})


def tree(root):
    """Everything under a folder: a link's target, a file's bytes, or None for a folder."""

    def content(path):
        return (
            path.readlink() if path.is_symlink() else None if path.is_dir() else path.read_bytes()
        )

    return {path.relative_to(root).as_posix(): content(path) for path in root.rglob("*")}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def listed(root):
    index = (root / "index.html").read_text(encoding="utf-8")
    return [name for name in ("one", "two", "copy") if f'href="{name}/index.html' in index]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "site"


def test_the_planned_paths_are_the_written_ones_and_results_read_back(root):
    pages = render_study(RESULTS, undrawn)
    models = {name: list(dataset.models)[:-1] for name, dataset in RESULTS.datasets.items()}
    planned = planned_paths(RESULTS.study, models)
    check_site(root, planned)
    assert not root.exists()
    write(root, (RESULTS, pages))
    files = {path for path, content in tree(root).items() if content is not None}
    assert files == {*planned, "index.html", *ASSETS}
    assert all(is_ours(root, path) for path in files)
    assert load_results(root / RESULTS.study) == RESULTS
    assert list(json.loads((root / RESULTS.study / "results.json").read_bytes()))[-1] == "stamp"


def test_stale_pages_and_their_folders_go_and_nothing_else(root):
    write(root, study(cards=["data/tree", "data/old", "gone/tree", "kept/tree", "data/edited"]))
    for path in ("CNAME", "one/notes.md", "one/kept/a.html", "one/data/deep/a.html", "assets/a.js"):
        put(root / path)
    (root / "one/empty").mkdir()
    shutil.copy(root / "one/data/old.html", root / "one/data/copy.html")
    edited = root / "one/data/edited.html"
    edited.write_bytes(edited.read_bytes().replace(b"old", b"own"))
    before = tree(root)
    write(root, study())
    gone = {"one/data/old.html", "one/gone", "one/gone/tree.html", "one/kept/tree.html"}
    assert tree(root) == {path: held for path, held in before.items() if path not in gone}


def test_unchanged_files_are_not_rewritten(root):
    write(root, study())
    before = {path: (root / path).stat().st_ino for path in tree(root)}
    results, pages = study()
    write(root, (results, {**pages, "one/report.html": "new"}))
    assert [p for p in before if (root / p).stat().st_ino != before[p]] == ["one/report.html"]


def test_a_site_is_still_ours_when_moved_linked_to_and_checked_out_with_crlf(root, tmp_path):
    write(tmp_path / "first", study(cards=["data/old"]), study("two"))
    for path, content in tree(moved := (tmp_path / "first").rename(tmp_path / "moved")).items():
        if content:
            (moved / path).write_bytes(content.replace(b"\n", b"\r\n"))
    root.symlink_to(moved)
    write(root, study(text="new"))
    assert "new" in (moved / "one/index.html").read_text()
    assert not (moved / "one/data/old.html").exists()
    assert listed(moved) == ["one", "two"]


def test_other_studies_stay_listed_until_pruned_and_a_copy_is_the_users(root):
    write(root, study("two"), study("lost"))
    shutil.copytree(root / "two", root / "copy")
    (root / "lost/results.json").unlink()
    copy = tree(root / "copy")
    write(root, study())
    assert listed(root) == ["one", "two"]
    write(root, study(), prune=True)
    assert listed(root) == ["one"]
    assert sorted(os.listdir(root)) == ["assets", "copy", "index.html", "one"]
    assert tree(root / "copy") == copy


@pytest.mark.parametrize("damaged", [True, False])
def test_a_study_with_damaged_or_later_results_is_left_whole(root, damaged):
    results, pages = study("two")
    write(root, (results.model_copy(update={"format": 1 if damaged else 99}), pages))
    if damaged:
        put(root / "two/results.json", '{"format": 1, "stu')
    before = tree(root / "two")
    write(root, study(), prune=True)
    assert tree(root / "two") == before


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize(
    ("path", "kind", "cause"),
    [
        *((path, "file", "not written") for path in ("index.html", "assets/vega.js")),
        *((path, "file", "not written") for path in ("one/results.json", "one/data/tree.html")),
        *((path, "file", "is a file") for path in ("one", "assets", "one/data")),
        *((path, "folder", "is a folder") for path in ("index.html", "one/data/tree.html")),
        *((path, "link", "is a link") for path in ("index.html", "one", "one/data", "assets")),
        *((path, "dangling", "is a link") for path in ("one", "one/report.html")),
        *((path, "file", "by case") for path in ("Index.html", "one/data/Tree.html")),
        *((path, "folder", "by case") for path in ("One", "one/DATA")),
    ],
)
def test_what_is_in_the_way_is_named_and_nothing_changes(root, tmp_path, path, kind, cause):
    if kind in ("file", "folder"):
        put(root / path if kind == "file" else root / path / "mine.txt")
    else:
        # Even a link to the same page of another site of ours.
        write(tmp_path / "other", study())
        link(root / path, tmp_path / ("other" if kind == "link" else "nowhere") / path)
    before = tree(tmp_path)
    planned = planned_paths("one", {"data": ["tree"]})
    for attempt in (lambda: check_site(root, planned), lambda: write(root, study())):
        with pytest.raises(OutputError, match=cause) as refused:
            attempt()
        assert str(root / path) in str(refused.value)
    assert tree(tmp_path) == before


def test_an_edited_page_is_not_overwritten(root):
    write(root, study())
    with (root / "one/index.html").open("a") as page:
        page.write("<p>My note")
    with pytest.raises(OutputError, match="has been edited"):
        write(root, study())


def test_a_root_that_can_be_no_folder_is_refused(root):
    put(root)
    for place in (root, root / "below"):
        with pytest.raises(OutputError, match="not a folder"):
            check_site(place, [])


def test_names_of_ours_may_change_their_case(root, tmp_path):
    write(root, study("One", ["Data/Tree"]))
    for built in (study("one", ["Data/Tree"]), study(cards=["data/Tree"]), study()):
        write(root, built)
    write(tmp_path / "fresh", study())
    assert tree(root) == tree(tmp_path / "fresh")


def test_in_the_working_folder_only_the_studies_own_folders_are_listed(tmp_path, monkeypatch):
    for path in ("one/code.py", "one/data/raw/a.csv", "src/deep/a.py", "src/results.json"):
        put(tmp_path / path)
    before, seen, scandir = tree(tmp_path), set(), os.scandir
    write(tmp_path / "src/deep/site", study())
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setattr(os, "scandir", lambda path: seen.add(path.as_posix()) or scandir(path))
        write(type(tmp_path)(), study(), prune=True)
    assert seen == {".", "one", "one/data"}
    assert before.items() <= tree(tmp_path).items()


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_the_old_site(root, monkeypatch, fault):
    write(root, study(cards=["data/old"]))
    before, room = tree(root), [1, 2]

    def fsync(descriptor):
        if not room:
            raise fault
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OutputError if isinstance(fault, OSError) else KeyboardInterrupt):
        write(root, study(text="new"))
    assert tree(root) == before


# Writers are forked from one clean process, which spares each the imports.
WRITER = """
import os, resource, signal, sys
from pathlib import Path
from tests.site.test_site import *
root = Path(sys.argv[1])
write(root.with_name("warm"), study())

def fork(work):
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)

def status(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
"""


def run(script, root):
    command = [sys.executable, "-c", WRITER + script, str(root)]
    folder = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


@posix
@pytest.mark.system
def test_a_real_limit_on_file_size_leaves_the_old_site(root):
    write(root, study())
    before = tree(root)
    script = """
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
results, pages = study(text="new")
try:
    write(root, (results, {**pages, "one/data/tree.html": "x" * 2_000_000}))
except OutputError as error:
    print(error)
"""
    assert os.strerror(errno.EFBIG) in run(script, root)
    assert tree(root) == before


@posix
@pytest.mark.system
def test_after_a_kill_at_any_step_pages_are_whole_and_the_next_build_mends_all(root, tmp_path):
    write(root, study(cards=["gone/tree"]), study("two"))
    write(tmp_path / "fresh", study(text="new"))
    script = """
def killed(place, steps):
    def hook(event, arguments):
        nonlocal steps
        if event in ("os.rename", "os.remove") or event == "open" and arguments[1] == "x":
            if (steps := steps - 1) < 0:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)
    write(place, study(text="new"), prune=True)

for steps in range(99):
    place = shutil.copytree(root, root.with_name(f"killed{steps}"))
    if not (code := status(fork(lambda: killed(place, steps)))):
        break
    print(code)
"""
    codes = run(script, root).split()
    assert len(codes) > 10
    assert set(codes) == {str(-signal.SIGKILL)}
    whole = {*tree(root).items(), *tree(tmp_path / "fresh").items()}
    for place in tmp_path.glob("killed*"):
        assert {item for item in tree(place).items() if "-draft-" not in item[0]} <= whole
        write(place, study(text="new"), prune=True)
        assert tree(place) == tree(tmp_path / "fresh")


@posix
@pytest.mark.system
def test_builds_at_once_take_turns(root):
    script = """
def work(number):
    cards = [f"data/{number}-{card}" for card in range(10)]
    write(root, study(cards=cards, text=f"writer {number}"), study(f"own{number}"))
print(*map(status, [fork(lambda: work(number)) for number in range(5)]))
"""
    assert run(script, root).split() == ["0"] * 5
    pages = [page.read_text() for page in (root / "one").rglob("*.html")]
    assert len(pages) == 12
    assert len({page.splitlines()[0] for page in pages}) == 1
    index = (root / "index.html").read_text(encoding="utf-8")
    assert all(f'href="own{number}/index.html' in index for number in range(5))


def test_a_build_names_the_studies_that_it_kept_spared_or_pruned(root):
    later = RESULTS.model_copy(update={"study": "later", "format": 99}), study("later")[1]
    assert [*write(root, *map(study, ("two", "lost", "noted")), later).lines()] == []
    (root / "lost/results.json").unlink()
    put(root / "noted/notes.txt")
    put(root / "mine/index.html")
    spared = (
        "Spared, and not in the index: later. Its results.json has format 99, and this version "
        "reads up to 1. Upgrade."
    )
    assert [*write(root, study()).lines()] == [
        "Kept from earlier builds: noted, two.",
        spared,
        "Spared, and not in the index: lost. Its results.json is missing.",
    ]
    pruned = "Pruned: lost, noted (but for 1 file of yours), two."
    assert [*write(root, study(), prune=True).lines()] == [pruned, spared]
