"""No command loses a user's file, and each knows its own on another machine."""

import hashlib
import os
import shutil

import pytest

from evalreport.core.cache import Cache
from evalreport.core.outputs.stamps import stamped
from evalreport.learners import model_files
from evalreport.site.paper import figures
from tests.site.pictures import blank_charts
from tests.site.test_site import tree
from tests.users import become

FIT = "fit study.toml --model lin -j 1"
WRITERS = {
    "export study.toml --predictions -j 1": "p.csv",
    "export study.toml --splits": "s.csv",
    FIT: "m.joblib",
    "predict lin.joblib d.csv": "new.csv",
}


@pytest.fixture(autouse=True)
def _blank_charts(monkeypatch):
    blank_charts(monkeypatch)
    monkeypatch.setattr(figures, "standalone", lambda exhibit, _: f"<svg>{exhibit.name}</svg>")


@pytest.fixture
def run(project):
    def run(line, status=0):
        done = project.invoke(*line.split())
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def fitted(case, run):
    study = case("export-overwrites")
    run(f"{FIT} -o lin.joblib")
    return study


def append(file, text):
    file.write_bytes(file.read_bytes() + text.encode())


@pytest.mark.parametrize(("command", "name"), WRITERS.items())
def test_in_a_fresh_clone_an_unedited_file_is_replaced_and_an_edited_one_refused(
    project, fitted, run, monkeypatch, tmp_path_factory, command, name
):
    run(f"{command} -o {name}")
    written = (project.folder / name).read_bytes()
    project.folder = shutil.copytree(project.folder, tmp_path_factory.mktemp("new") / "clone")
    become(monkeypatch, tmp_path_factory.mktemp("user"))
    for text in (*project.folder.glob("*.csv"), *project.folder.glob(".evalreport-*")):
        text.write_bytes(text.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
    file = project.folder / name
    inode = file.stat().st_ino

    run(f"{command} -o {name}")
    assert file.read_bytes() == written or file.stat().st_ino != inode

    append(file, "my,row\n")
    said = run(f"{command} -o {name}", 2)
    assert f"{name} exists" in said
    assert "Fits:" not in said
    assert file.read_bytes().endswith(b"my,row\n")


def test_no_command_replaces_what_another_wrote(fitted, run):
    for command in WRITERS.keys() - {FIT}:
        run(f"{command} -o lin.joblib", 2)


def test_no_command_writes_over_its_inputs_even_if_it_wrote_them(project, fitted, run):
    run("export study.toml --predictions -j 1 -o p.csv")
    project.write("common.toml", "")
    project.write("empty.csv", "")
    project.write("data/part.csv", "")
    (project.folder / "link").symlink_to(project.folder)
    study = fitted.read_text()
    project.write("study.toml", f'include = ["common.toml"]\n{study}')
    append(fitted, '\n[models.again]\npredictions = { path = "link/p.csv", model = "lin" }\n')
    assert "is an input" in run("export study.toml --predictions -j 1 -o p.csv", 2)
    append(fitted, '[models.saved]\nfitted = "lin.joblib"\n[models.e]\npredictions = "empty.csv"\n')
    append(fitted, '[models.many]\npredictions = "data/*.csv"\n')
    before = {name: held for name, held in tree(project.folder).items() if name[0] != "."}

    for name in ("d.csv", "common.toml", "link/lin.joblib", "data/../empty.csv", "data/part.csv"):
        for command in (FIT, "export study.toml --splits"):
            assert "is an input" in run(f"{command} -o {name}", 2)
    for name in ("d.csv", "link/lin.joblib"):
        assert "is an input" in run(f"predict lin.joblib d.csv -o {name}", 2)
    assert before.items() <= tree(project.folder).items()


def test_a_build_neither_replaces_nor_deletes_data_that_lies_in_the_site(project, case, run):
    study = case("export-overwrites")
    rows = ",".join(f'{{"x": {row}, "y": {row % 2}}}' for row in range(40))
    for path, status in (("study/rows.json", 0), ("study/results.json", 2)):
        shutil.rmtree(project.folder / "site", ignore_errors=True)
        file = project.write(f"site/{path}", held := stamped(path, f'{{"data": [{rows}]}}'))
        case("export-overwrites", '"d.csv"', f'"site/{path}"')
        said = run(f"build {study.name} -q", status)
        assert ("is an input" if status else f"left as edited or in use: {path}") in said
        assert file.read_bytes() == held


def test_a_name_that_windows_reserves_is_refused_before_any_fit(project, fitted, run):
    before = tree(project.folder)
    for line in (
        *(f"{command} -o {name}" for command in WRITERS for name in ("aux", "NUL.csv")),
        "build study.toml -o con",
        "build study.toml -o out/com1.d/site",
        "export study.toml --tables aux",
        "export study.toml --figures prn/figures",
        "init d.csv --target y -o aux/new.toml",
    ):
        said = run(line, 2)
        assert "Windows reserves the name" in said, line
        assert "Fits:" not in said
    assert tree(project.folder).keys() == before.keys()


@pytest.mark.skipif(os.name == "nt", reason="no such file can exist")
def test_init_gives_data_of_a_reserved_name_a_study_of_another_and_nothing_else(project, case, run):
    case("export-overwrites")
    (project.folder / "d.csv").rename(project.folder / "aux.csv")
    run("init aux.csv --target y")
    assert sorted(os.listdir(project.folder)) == ["aux.csv", "aux_data.toml", "study.toml"]


def test_quiet_hides_no_cache_that_cannot_be_written(project, case, run):
    append(case("export-overwrites"), "\nsearch = { grid = { C = [1, 2] }, folds = 2 }\n")
    project.write("file", "not a folder")
    for line in (
        "build study.toml",
        "export study.toml -j 1 --predictions -o p.csv",
        "export study.toml -j 1 --tables paper",
        f"{FIT} -o m.joblib",
    ):
        (said,) = run(f"{line} -q --cache file").splitlines()
        assert "The cache could not be written" in said


def test_quiet_hides_nothing_that_befell_a_sites_files(project, case, run):
    text = case("export-stale").read_text()
    for name in ("kept", "damaged"):
        project.write(f"{name}.toml", text)
    assert run("build study.toml kept.toml damaged.toml -q") == ""
    assert run("build study.toml -q") == ""
    project.write("site/damaged/results.json", "{")
    append(project.folder / "site/study/d/old.html", "<p>My note" * 100)
    shutil.copytree(project.folder, project.folder / "other", ignore=lambda *_: ["other", "site"])
    project.write("other/study.toml", text.replace("models.old", "models.first"))

    said = run("build other/study.toml --prune -q")

    assert "it has replaced" in said
    assert "Pruned: kept." in said
    assert "Spared, and not in the index: damaged." in said
    assert "left as edited or in use: study/d/old.html." in said
    assert not (project.folder / "site/study/d/old.md").exists()


def test_a_manifest_that_comes_with_a_skops_file_earns_it_no_trust(project, case, run, monkeypatch):
    case("export-overwrites")
    run(f"{FIT} -o m.skops")
    run("predict m.skops d.csv")
    monkeypatch.setattr(
        model_files, "user_cache", lambda: Cache(project.write("file", "no folder"))
    )
    assert "does not trust" in run("predict m.skops d.csv", 2)
    assert "name the types that you trust" in run(f"{FIT} -o m.skops -q")


class TestPaper:
    TABLES = "export study.toml -j 1 -q --all --tables paper"

    @pytest.fixture
    def names(self, project, case, run):
        case("export-stale")
        run(self.TABLES)
        return lambda pattern="[!.]*": {
            file.name for file in project.folder.glob(f"paper/{pattern}")
        }

    @pytest.fixture
    def rename(self, case):
        return lambda: case("export-stale", "models.old", "models.first")

    def test_a_renamed_models_tables_go_but_for_an_edited_one(self, project, run, names, rename):
        edited, *unedited = sorted(names("d_old_*"))
        append(project.folder / "paper" / edited, "% mine")
        project.write("paper/d_old_mine.tex", "mine")
        rename()

        said = run(self.TABLES)

        assert names("d_old_*") == {edited, "d_old_mine.tex"}
        assert names("d_first_*") == {n.replace("d_old", "d_first") for n in (edited, *unedited)}
        assert f"removed what the study no longer has: {unedited[0]}" in said
        assert f"left as edited or in use: {edited}.\n" in said

    @pytest.mark.parametrize("part", ["--dataset d", "--model new", "--format md", "--format csv"])
    def test_an_export_of_a_part_deletes_nothing(self, run, names, rename, part):
        before = names()
        rename()
        assert run(f"{self.TABLES} {part}") == ""
        assert before <= names()
        run(self.TABLES)
        assert not names("d_old_*.tex")

    def test_figures_and_tables_share_a_folder_by_any_spelling(self, project, run, names, rename):
        draw = "export study.toml -j 1 -q --all --figures"
        (project.folder / "link").symlink_to(project.folder / "paper")
        run(f"{draw} link --tables paper --format md --format csv")
        before = names()
        assert {"captions.md", "notes.md", "methods.md", "methods.tex"} <= before
        for line in (f"{draw} paper", self.TABLES, f"{self.TABLES} --format md"):
            assert (run(line), names()) == ("", before)
        assert "differ only by case" in run(f"{draw} NEW --tables new", 2)

    def test_a_refusal_in_one_folder_leaves_the_other_unwritten(self, project, run, names):
        append(project.folder / "paper/methods.tex", "% mine")
        run(f"{self.TABLES} --figures figures", 2)
        assert not (project.folder / "figures").exists()

    @pytest.mark.parametrize("other", ["copy.toml", "other/study.toml"])
    def test_another_studys_files_stay(self, project, run, names, other):
        before, text = names(), (project.folder / "study.toml").read_text()
        project.write("other/data.csv", (project.folder / "data.csv").read_bytes())
        if other == "copy.toml":
            project.write(other, text)
            run(self.TABLES.replace("study.toml", other))
        project.write(other, text.replace("models.old", "models.first"))

        said = run(self.TABLES.replace("study.toml", other))

        assert before < names()
        assert ("same name in another place" in said) is (other != "copy.toml")

    def test_a_folder_that_the_release_exported_is_still_known(self, project, run, names, rename):
        manifest = project.folder / "paper/.evalreport-export-study"
        lines = ["0" * 64 + " methods.tex\n", "0" * 64 + " ../data.csv\n"]
        for name in names():
            file = project.write(f"paper/{name}", f"As the release wrote {name}\n".encode())
            lines.append(f"{hashlib.sha256(file.read_bytes()).hexdigest()} {name}\n")
        manifest.write_bytes("".join(sorted(lines)).encode())
        rename()
        run(self.TABLES)
        assert not names("d_old_*")
        assert b"As the release" not in (project.folder / "paper/methods.tex").read_bytes()


def test_a_paper_keeps_the_baselines_tables_and_those_of_a_model_that_failed(project, case, run):
    study, tables = case("export-overwrites"), "export study.toml -j 1 -q --tables paper"
    run(f"{tables} --model baseline")
    run(tables)
    before = tree(project.folder / "paper").keys()
    assert any(name.startswith("d_baseline_") for name in before)
    study.write_text(study.read_text().replace("LogisticRegression", "KNeighborsClassifier"))
    append(study, "\nparams.n_neighbors = 9999\n")
    run(tables, 1)
    assert before <= tree(project.folder / "paper").keys()


def test_a_file_that_code_only_names_is_replaced(project, case, run):
    case("export-overwrites", 'estimator="LogisticRegression"', 'factory="team.make"')
    project.write(
        "team.py",
        """
        from sklearn.naive_bayes import GaussianNB
        def make():
            return GaussianNB()
        def unused(name):
            return "m.joblib", f"{name}.csv"
        """,
    )
    for _ in range(2):
        run(f"{FIT} -o m.joblib")
        run("export study.toml --splits -o s.csv")
    assert (project.folder / "s.csv").read_text("utf-8").startswith("dataset,split,id,role")


def test_csv_is_not_written_under_another_formats_name(project, fitted, run):
    for command in set(WRITERS) - {FIT}:
        for name in ("p.csv.gz", "p.Parquet"):
            assert "writes plain CSV" in run(f"{command} -o {name}", status=2)
            assert not (project.folder / name).exists()


def test_an_export_does_not_join_its_own_studys_data(project, case, run):
    case("export-overwrites", '"d.csv"', '"d*.csv"')
    assert "The study would read d2.csv" in run("export study.toml --splits -o d2.csv", status=2)
    run("export study.toml --splits -o s.csv")


def test_a_quiet_export_tells_of_a_file_that_changed_as_it_ran(project, case, run):
    case("export-overwrites", 'estimator="LogisticRegression"', 'factory="team.make"')
    project.write("k.txt", "1")
    project.write(
        "team.py",
        """
        import pyarrow
        from sklearn.naive_bayes import GaussianNB
        def make():
            with open("k.txt") as file, pyarrow.OSFile("k.txt", "a") as unseen:
                unseen.write(file.read(1).encode())
            return GaussianNB()
        """,
    )
    assert "k.txt is not as it was" in run("export study.toml --predictions -j 1 -q -o p.csv")
