"""What a build embeds, and what it says of the site."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from evalreport import load_results
from evalreport.analysis.authored import locate
from evalreport.commands.serve.events import read_events
from evalreport.compiler.load import load_study
from evalreport.core import limits
from tests.site.pictures import SVG, address, blank_charts, png

STUDY = """
datasets.iris.builtin = "iris"
evaluation = { split.method = "holdout", learning_curve = false }
models.tree.estimator = "DecisionTreeClassifier"
"""


@pytest.fixture(autouse=True)
def _blank_charts(monkeypatch):
    blank_charts(monkeypatch)


def showing(path):
    return f"card.summary = '![A *flow* chart]({path})'{STUDY}"


def load_reads(events):
    with events.open("rb") as file:
        return read_events(file)[-1].reads


def test_an_image_is_embedded_and_an_edit_gets_past_the_cache_and_to_serve(project):
    project.write("s/s.toml", showing("<my figs/猫.png>"))
    reads, site = project.folder / "reads", project.folder / "site/s"
    assert project.invoke("build", "s", "--events", reads).returncode == 2
    for content in (png(3), png(4)):
        project.write("s/my figs/猫.png", content)
        assert any(read.stamp() != was for read, was in load_reads(reads).items())
        done = project.invoke("build", "s", "--events", reads, "--strict")
        assert done.returncode == 0, done.stderr
        assert all(read.stamp() == was for read, was in load_reads(reads).items())
        for page in ("report.html", "iris/tree.html"):
            assert f'<img src="{address(content)}" alt="A flow chart"' in (site / page).read_text()
    assert "Fits: 0 ran" in done.stderr
    card = (site / "iris/tree.md").read_text()
    assert "Image: A flow chart (`my figs/猫.png`)" in card
    assert "base64" not in card


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent.png", "is no file in"),
        ("figs", "is no file in"),
        ("../out.png", "leads outside the study's folder"),
        ("%2e%2e/out.png", "leads outside the study's folder"),
        ("linked.png", "leads outside the study's folder"),
        ("/out.png", "has an absolute path"),
        ("C:/out.png", "has an absolute path"),
        ("text.png", "is not PNG"),
        ("bare.svg", "SVG with its xmlns"),
        ("{big}.png", "has 2,000,001 bytes, past the limit of 2,000,000"),
        ("", "has no file name"),
    ],
)
def test_an_image_that_cannot_be_embedded_is_refused_before_any_fit(project, path, cause):
    project.write("s/figs/a.png", png())
    project.write("s/text.png", "version https://git-lfs.github.com/spec/v1")
    project.write("s/bare.svg", "<svg></svg>")
    project.write("s/{big}.png", png(size=limits.IMAGE_BYTES + 1))
    (project.folder / "s/linked.png").symlink_to(project.write("out.png", png()))
    (problem,) = project.problems(study := project.write("s/s.toml", showing(path)))
    assert problem.startswith("card.summary: ")
    assert cause in problem
    assert load_study(study), "fit and export need no image"


def test_a_shared_image_counts_for_each_card_that_shows_it(project):
    project.write("a.png", png(size=limits.IMAGE_BYTES))
    study = showing("a.png") + "".join(f'models.m{i}.estimator = "SVC"\n' for i in range(5))
    (problem,) = project.problems(study)
    assert "12,000,000 bytes of images, past the limit of 10,000,000" in problem
    assert project.prepare(study + 'models.m0.card.summary = "Its own"')


def test_an_included_files_image_leads_from_that_file(project):
    project.write("parts/card.toml", "card.ethics = '![a](a.svg) `![code](no.png)`'")
    project.write("parts/a.svg", SVG)
    study = 'include = ["parts/card.toml"]' + STUDY
    assert project.prepare(study)[0].study.images == {"a.svg": address(SVG, "svg+xml")}
    project.write("a.svg", png())
    (problem,) = project.problems("description = '![b](a.svg)'\n" + study)
    assert "names another image" in problem


def test_only_the_links_that_will_be_dead_get_a_warning(project):
    dead = ["notes.pdf", "iris/tree.html", "/wiki", "#nowhere"]
    alive = ["https://example.org", "mailto:a@example.org", "#provenance", "#iris.card.tree"]
    links = " ".join(f"[x]({each})" for each in dead + alive)
    project.write("s.toml", f"description = '{links} ![w](https://example.org/w.png)'{STUDY}")
    done = project.invoke("build", "s.toml")
    assert done.returncode == 0
    assert re.findall(r'warning: s.toml: description: the link "(.*?)"', done.stderr) == dead
    assert 'the image "https://example.org/w.png" is shown as a link' in done.stderr
    again = project.invoke("build", "s.toml", "--strict", "-q")
    assert (again.returncode, again.stderr.count("will be dead in report.html")) == (1, len(dead))


def test_a_study_from_another_file_warns_and_an_edited_or_moved_one_does_not(project):
    def warnings(path, title):
        project.write(path, f'title = "{title}"{STUDY}')
        return re.findall("warning: .*", project.invoke("build", path).stderr)

    assert warnings("a/s.toml", "First") == []
    assert warnings(project.folder / "a/s.toml", "Edited") == []
    assert warnings("moved/s.toml", "Edited") == []
    (warning,) = warnings("b/s.toml", "Other")
    assert warning.startswith('warning: b/s.toml: it has replaced "Edited"')
    assert "moved/s.toml" in warning
    assert warnings("b/s.toml", "Other") == []


def test_the_pages_commands_run_where_the_build_ran_and_hold_no_absolute_path(project):
    study = project.write("my studies/s.toml", STUDY)
    assert project.invoke("build", study).returncode == 0
    site = project.folder / "site"
    for file in site.rglob("*.*"):
        assert project.folder.name not in file.read_text(), file
    results = load_results(site / "s")
    shutil.rmtree(site)
    for command in (results.provenance.command, results.datasets["iris"].models["tree"].command):
        assert project.invoke(*shlex.split(command)[1:]).returncode == 0, command
    assert (site / "s/index.html").exists()
    assert (project.folder / "tree.joblib").exists()


@pytest.mark.parametrize(
    ("here", "given", "shown"),
    [
        ("home/me/p", "{}/home/me/p/a/s.toml", "a/s.toml"),
        ("home/me/p", "{}/home/me/q/s.toml", "../q/s.toml"),
        ("home/me/p", "../s.toml", "../s.toml"),
        ("home/me/p", "-a/s.toml", "./-a/s.toml"),
        ("work", "{}/home/me/p/s.toml", "s.toml"),
        ("work", "/elsewhere/p/s.toml", "s.toml"),
        ("/", "{}/work/s.toml", "s.toml"),
    ],
)
def test_a_command_names_neither_the_root_nor_the_home(tmp_path, monkeypatch, here, given, shown):
    (tmp_path / here).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(tmp_path / here)
    monkeypatch.setenv("HOME", str(tmp_path / "home/me"))
    assert locate(Path(given.format(tmp_path)), Path("site")).path == shown


def test_a_study_is_known_from_any_folder_and_in_any_copy_of_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fingerprint = locate(Path("a/s.toml"), Path("site")).fingerprint
    assert locate(tmp_path / "copy/a/s.toml", Path("copy/site")).fingerprint == fingerprint
    assert locate(Path("b/s.toml"), Path("site")).fingerprint != fingerprint
