"""A site that the release built, less its copy of Vega, still opens, compares and is built over."""

import re
import shutil
import tarfile
from pathlib import Path

import pytest

from evalreport import load_results

SMALL = Path(__file__).parent / "format-1" / "small"


@pytest.fixture
def site(project):
    with tarfile.open(SMALL / "site.tar.xz") as archive:
        archive.extractall(project.folder, filter="data")
    for study in SMALL.glob("*.toml"):
        shutil.copy(study, project.folder)
    return project.folder / "site"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


def anchors(page):
    return set(re.findall(r' id="([^"]+)"', page.decode()))


def test_a_build_over_it_keeps_its_other_study_and_every_path_and_anchor(project, site):
    before = files(site)

    done = project.invoke("build", "patients.toml")

    assert done.returncode == 0, done.stderr
    assert "Kept from earlier builds: flowers." in done.stdout
    assert "replaced" not in done.stderr
    after = files(site)
    for path, content in before.items():
        # A study's page had its datasets' anchors too, which their own pages keep.
        pages = [path, *path.parent.glob("*/index.html")] if path.name == "index.html" else [path]
        # The changelog has this too: a baseline's card has no sections.
        kept = {anchor for anchor in anchors(content) if ".card.baseline." not in anchor}
        assert kept <= {a for page in pages for a in anchors(after[page])}, path
        assert path.relative_to(site).parts[0] != "flowers" or after[path] == content
    assert 'href="flowers/index.html"' in after[site / "index.html"].decode()
    assert load_results(site / "flowers").datasets["iris"].primary("stump").value > 0.6

    assert "Pruned: flowers.\n" in project.invoke("build", "patients.toml", "--prune").stdout
    assert not (site / "flowers").exists()


@pytest.mark.frozen
def test_diff_finds_no_score_changed_until_a_model_does(project, site):
    for study, was, now in [
        ("flowers", "max_depth = 1", "max_depth = 3"),
        ("patients", '"Ridge"', '"DummyRegressor"'),
    ]:
        text = (project.folder / f"{study}.toml").read_text()
        for name, source in [("same", text), ("changed", text.replace(was, now))]:
            results = project.results(project.write(f"{study}.toml", source))
            project.write(f"{name}/{study}/results.json", results.to_json())

    same, changed = (project.invoke("diff", "site", name).stdout for name in ("same", "changed"))

    assert "| Old | New |" not in same
    assert "Primary scores: 1 better, 2 worse." in changed
