"""The history file: what adds a line, how it merges, and that nothing in it is ever lost."""

import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import typer.main
from hypothesis import given, settings
from hypothesis import strategies as st

import evalreport
from evalreport import InputError, OutputError
from evalreport.cli.program import app
from evalreport.compiler.commit import commit_label
from evalreport.compiler.history import read_builds
from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.core.cache import Cache
from evalreport.report.blocks import Paragraph
from tests.report import filled
from tests.report.drawers import undrawn
from tests.topics.history.recorded import opened, recorded, scaled, with_dataset

pytestmark = pytest.mark.xdist_group("history")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "history/study.jsonl"


@pytest.fixture
def git(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def run(*arguments):
        line = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
        return subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    run("init", "-b", "main")
    return run


@pytest.fixture
def build(project, study, monkeypatch):
    """`evalreport.build`, with a page in place of each study's pages."""
    monkeypatch.setattr(Renderer, "pages", lambda _, results: {f"{results.study}/report.html": ""})
    monkeypatch.setattr(Renderer, "assets", lambda _: {})
    monkeypatch.chdir(project.folder)

    def run(text=None, **options):
        path = project.write("study.toml", text or study())
        return evalreport.build(path, jobs=1, **{"history": "history"} | options)[0]

    return run


def labels(file):
    return [build.label for build in read_builds(file.read_bytes(), file)]


def test_only_changed_numbers_add_a_line(built, tmp_path, file):
    def other_recall(d):
        tree = d.models["tree"]
        metrics = tree.metrics | {"recall": tree.metrics["recall"].with_fields({"value": 0.5})}
        return {"models": d.models | {"tree": tree.with_fields({"metrics": metrics})}}

    def retold(d):
        told = {"title": "New", "timing": None}
        return {"title": "New", "models": {n: m.with_fields(told) for n, m in d.models.items()}}

    for label, results in {
        "first": built(),
        "prose and times": with_dataset(built(), retold),
        "noise": scaled(built(), 1 + 1e-7),
        "small": scaled(built(), 1 + 1e-5),
        "back": built(),
        "second metric": with_dataset(built(), other_recall),
    }.items():
        shown = recorded(results, tmp_path, label)
    assert labels(file) == ["first", "small", "back", "second metric"]
    assert shown == recorded(results, tmp_path, "again")


def test_a_build_that_is_not_recorded_is_drawn_last_and_writes_nothing(built, tmp_path, file):
    recorded(built(), tmp_path, record=False)
    assert not file.parent.exists()
    recorded(built(), tmp_path, "a")
    before = file.read_bytes()

    history = recorded(built(leaf=300), tmp_path, None, record=False).datasets["d"].history

    assert [(b.label, bool(b.date)) for b in history.builds] == [("a", True), ("this build", False)]
    assert history.recent.moves["tree"].verdict == "worse"
    assert file.read_bytes() == before


def test_serve_has_its_builds_draw_a_history_and_record_none(project, monkeypatch):
    given = []
    builder = mock.Mock(side_effect=lambda line, _: given.extend(line) or mock.Mock())
    monkeypatch.setattr("evalreport.commands.serve.process.Processes", builder)
    monkeypatch.setattr("evalreport.commands.serve.loop.Server", mock.Mock())
    monkeypatch.setattr("signal.signal", mock.Mock())

    assert project.invoke("serve", "study.toml", "--history", "past").returncode == 0

    parsed = typer.main.get_command(app).commands["build"].make_context("build", given).params
    assert (str(parsed["history"]), parsed["no_record"]) == ("past", True)


def test_a_line_does_not_grow_with_the_items_nor_repeat_a_pairing(project, tmp_path):
    def size(items, shift=0):
        marks = (f"item-{n},{n % 2},{(n + shift) % 3 % 2}" for n in range(items))
        project.write("marks.csv", "\n".join(["id,a,b", *marks]))
        results = project.results("""
            datasets.d = { task = "scores", id = "id" }
            evaluation.metrics = ["passed"]
            metrics.passed = { column = "passed", higher_is_better = true }
            models.a.scores = { path = "marks.csv", column = "a" }
            models.b.scores = { path = "marks.csv", column = "b" }
        """)
        assert filled.blocks(recorded(results, tmp_path).datasets["d"], "history")
        line = (tmp_path / "history/study.jsonl").read_text().splitlines()[-1]
        assert "item-" not in line
        return len(line)

    few, many, one_changed = size(601), size(6001), size(6001, shift=1)
    assert many == pytest.approx(few, rel=0.01)
    assert one_changed < 0.6 * many < 4_500


@pytest.mark.system
@needs_git
def test_two_branches_merge_and_each_build_keeps_its_own_verdict(built, tmp_path, file, git):
    def commit(label, results):
        recorded(results, tmp_path, label)
        git("add", "history")
        git("commit", "-m", label)

    commit("base", built())
    git("switch", "-c", "side")
    commit("broken", built(leaf=300))
    git("switch", "main")
    commit("shallow", built(depth=2))
    git("merge", "side")

    dataset = recorded(built(depth=2), tmp_path).datasets["d"]
    history = dataset.history
    assert "at build 3, the branch changed" in filled.figures(dataset, "history")[0].caption
    assert labels(file) == ["base", "broken", "shallow"]
    # Against the build that is listed before it, the last would be "better".
    steps = [(b.step.against, b.step.moves["tree"].verdict) for b in history.builds[1:]]
    assert steps == [(0, "worse"), (0, "inconclusive")]


@pytest.mark.system
@needs_git
@pytest.mark.parametrize("way", ["commit, then build", "build, then commit", "untracked"])
def test_a_merge_follows_its_first_parent_and_not_the_latest_build(built, tmp_path, file, git, way):
    def commit(label, results):
        if way != "build, then commit":
            git("commit", "--allow-empty", "-m", label)
        dataset = recorded(results, tmp_path, label).datasets["d"]
        if way != "untracked":
            git("add", "history")
            git("commit", "--allow-empty", "-m", f"The history of {label}")
        return dataset

    git("commit", "--allow-empty", "-m", "start")
    commit("base", built(leaf=300))
    git("branch", "side")
    commit("fixed", built())
    git("switch", "side")
    branched = scaled(built(leaf=300), 0.9999, ["bayes"])
    assert commit("side", branched).history.builds[-1].step.against == 0
    git("switch", "main")
    git("merge", "side")

    # A merge that keeps the fix is no news, and is not credited with it again.
    kept = recorded(built(), tmp_path).datasets["d"].history
    assert ([b.label for b in kept.builds], len(labels(file))) == (["base", "fixed"], 3)
    lost = commit("merged", branched)
    step = lost.history.builds[-1].step
    assert (labels(file)[-1], step.against, step.moves["tree"].verdict) == ("merged", 1, "worse")
    assert filled.blocks(lost, "history", kind=Paragraph)[0].content.startswith(
        "Since base, 2 builds ago on this branch, Tree got better in fixed, and Tree got worse in "
        "merged."
    )
    assert "against 2: fixed" in filled.pages_of(lost)["index.html"]
    assert commit("again", branched) == lost


@pytest.mark.system
@needs_git
def test_an_amended_commit_and_a_shallow_clone_keep_the_line(built, tmp_path, git):
    git("commit", "--allow-empty", "-m", "start")
    recorded(built(leaf=300), tmp_path, "base")
    git("commit", "--allow-empty", "-m", "fix")
    recorded(built(), tmp_path, "fixed")
    git("add", "history")
    git("commit", "--amend", "-m", "fix")
    git("clone", "--depth", "1", tmp_path.as_uri(), "shallow")

    for folder in (tmp_path, tmp_path / "shallow"):
        step = recorded(built(leaf=300), folder).datasets["d"].history.builds[-1].step
        assert (step.against, step.moves["tree"].verdict) == (1, "worse")


def test_a_merge_is_tested_against_its_parent_however_long_the_branch(built, tmp_path, monkeypatch):
    for number in range(32):
        recorded(scaled(built(), 1 - number / 1000), tmp_path)
    monkeypatch.setattr("evalreport.compiler.history.followed", lambda builds, *_: builds[0])
    history = recorded(built(leaf=300), tmp_path).datasets["d"].history
    assert (len(history.builds), history.builds[-1].step.against) == (33, 0)


@settings(max_examples=15)
@given(data=st.data(), end=st.sampled_from([b"\n", b"\r\n", b"\n\n"]), last=st.booleans())
def test_order_repeats_and_line_ends_change_nothing_and_every_byte_is_kept(
    built, tmp_path, file, data, end, last
):
    file.unlink(missing_ok=True)
    for results in (built(), built(depth=2), built(leaf=300)):
        expected = recorded(results, tmp_path)
    lines = [line.replace(b"{", b'{"later":[1],', 1) for line in file.read_bytes().splitlines()]
    lines = data.draw(st.permutations(lines + data.draw(st.lists(st.sampled_from(lines)))))
    file.write_bytes(content := end.join(lines) + end * last)

    assert recorded(results, tmp_path) == expected
    assert file.read_bytes() == content
    recorded(built(), tmp_path, "new")
    assert file.read_bytes().startswith(content)
    assert labels(file) == ["x", "x", "x", "new"]


def test_a_deleted_line_costs_its_verdicts_and_gives_no_wrong_one(built, tmp_path, file):
    for results in (built(), built(smoothing=0.5), built(smoothing=0.5, leaf=300)):
        recorded(results, tmp_path)
    file.write_bytes(file.read_bytes().partition(b"\n")[2])

    move = recorded(results, tmp_path).datasets["d"].history.recent.moves["tree"]
    assert (move.verdict, move.reason) == (None, "The history lacks a line that this test needs.")


def test_a_new_build_is_last_even_after_one_whose_clock_was_ahead(built, tmp_path, file):
    recorded(built(), tmp_path, "ahead")
    file.write_text(re.sub(r'"time":"\d+', '"time":"2999', file.read_text()))
    recorded(built(depth=2), tmp_path, "now")
    assert labels(file) == ["ahead", "now"]


def test_builds_at_once_lose_no_line_and_add_none_twice(built, tmp_path, file):
    def at_once(*builds):
        histories = [opened(tmp_path) for _ in builds]
        for history, results in zip(histories, builds, strict=True):
            history.shown_in(results, Cache(None))
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda history: history.record([], Progress()), histories))
        return len(labels(file))

    assert at_once(*[built()] * 4) == 1
    assert at_once(*(scaled(built(), 1 - n / 10) for n in range(1, 5))) == 5


def test_a_users_attributes_are_kept(built, tmp_path, project):
    attributes = project.write("history/.gitattributes", b"*.png binary")
    for results in (built(), built(depth=2)):
        recorded(results, tmp_path)
    assert attributes.read_bytes() == b"*.png binary\n/*.jsonl merge=union\n"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda line: "<<<<<<< HEAD", "merge conflict. Delete the markers' lines"),
        (lambda line: line[:200], "is not valid JSON. Restore the line"),
        (lambda line: '{"prompt": 1}', "is not a build"),
        (lambda line: json.dumps(json.loads(line) | {"format": 2}), "up to 1. Upgrade"),
        (lambda line: json.dumps(json.loads(line) | {"time": "x"}), "is damaged at time"),
        (lambda line: line.replace('"by_unit":"', '"by_unit":"AAAA'), "cut short"),
    ],
)
def test_a_bad_line_is_named_before_any_fit(built, build, tmp_path, file, damage, cause):
    recorded(built(), tmp_path)
    line, progress = file.read_text(), Progress()
    file.write_text(content := line + damage(line.strip()))

    with pytest.raises(InputError, match=f"study.jsonl: line 2: .*{cause}"):
        build(progress=progress)
    assert (progress.ran, file.read_text()) == (0, content)
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"history": None, "label": "v1"}, "--label: .* Add --history"),
        ({"history": None, "record": False}, "--no-record: .* Add --history"),
        ({"label": " "}, "one line"),
        ({"label": "a\nb"}, "one line"),
        ({"history": "study.toml"}, "is not a folder"),
    ],
)
def test_options_that_cannot_work_are_refused(build, options, cause):
    with pytest.raises((InputError, OutputError), match=cause):
        build(**options)


@pytest.mark.parametrize("name", ["study", "rows"])
def test_a_folder_of_the_studys_own_jsonl_files_is_refused(build, project, name):
    rows = "".join(json.dumps({"x": n % 7, "y": "ab"[n % 2]}) + "\n" for n in range(60))
    data = project.write(f"history/{name}.jsonl", rows)
    table = f'datasets.d = {{ path = "history/{name}.jsonl", target = "y" }}'
    with pytest.raises(InputError, match="is read by a study"):
        build(f'{table}\nmodels.m.estimator = "GaussianNB"')
    assert data.read_text() == rows


@pytest.mark.parametrize("error", [KeyboardInterrupt, OutputError])
def test_a_build_that_writes_no_site_adds_no_line(build, file, monkeypatch, error):
    def stop(*_, **__):
        raise error

    monkeypatch.setattr("evalreport.compiler.build.write_site", stop)
    with pytest.raises(error):
        build()
    assert not file.parent.exists()


def test_the_history_is_in_results_json_and_not_in_the_cached_results(build, study, tmp_path, file):
    build(label="one")
    shown = build(study(leaf=300), label="two")
    assert evalreport.load_results(tmp_path / "site/study").to_json() == shown.to_json()
    assert shown.datasets["d"].history.recent.moves["tree"].verdict == "worse"

    progress = Progress()
    assert build(study(leaf=300), history=None, progress=progress).datasets["d"].history is None
    assert (progress.ran, labels(file)) == (0, ["one", "two"])


@pytest.mark.system
def test_an_unchanged_build_with_verdicts_imports_little(project, study, built, tmp_path, file):
    recorded(built(leaf=300), tmp_path, "old")
    line = "build", project.write("study.toml", study()), "--history", "history"
    assert "History: added new" in project.invoke(*line, "--label", "new").stderr
    page = (tmp_path / "site/study/index.html").read_text("utf-8")
    assert "Tree got better" in page

    said = project.run(*line, python=["-X", "importtime"]).stderr

    imported = {row.rpartition("|")[2].strip() for row in said.splitlines()}
    assert imported & {"pydantic", "sklearn", "vl_convert", "pandas", "scipy"} == {"pydantic"}
    assert (tmp_path / "site/study/index.html").read_text("utf-8") == page
    assert labels(file) == ["old", "new"]


@pytest.mark.system
@needs_git
def test_the_label_is_the_commit_and_says_if_it_is_not_all_that_was_built(project, tmp_path, git):
    def label(*reads, history="history"):
        return commit_label(tmp_path, reads, [tmp_path / history, tmp_path / "site"])

    assert label() is None
    for name in ("study.toml", "history/study.jsonl", "site/index.html"):
        project.write(name, "1")
    git("add", ".")
    git("commit", "-m", "start")
    commit = git("rev-parse", "--short", "HEAD").strip()
    for name in ("history/study.jsonl", "site/index.html", "notes.txt"):
        project.write(name, "2")

    assert label() == commit
    assert label(tmp_path / "notes.txt") == f"{commit}-dirty"
    git("restore", "history")
    project.write("study.toml", "2")
    assert label() == label(history=".") == f"{commit}-dirty"


def test_without_git_the_label_is_the_time(built, tmp_path, file, monkeypatch):
    results = built()
    monkeypatch.setenv("PATH", "")
    recorded(results, tmp_path, None)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d", *labels(file))


def test_export_draws_a_history_and_adds_nothing_to_it(project, study, monkeypatch):
    monkeypatch.setattr(Renderer, "draw", lambda _, charts: undrawn(charts))
    for depth in (1, 3):
        project.write("study.toml", study(depth=depth))
        assert project.invoke("build", "study.toml", "--history", "past").returncode == 0
    before = (project.folder / "past/study.jsonl").read_bytes()
    project.write("study.toml", study(depth=2))
    listed = project.invoke("export", "study.toml", "--list", "--history", "past", "-j", "1")
    assert "d_history-score-by-build" in listed.stdout
    assert (project.folder / "past/study.jsonl").read_bytes() == before
